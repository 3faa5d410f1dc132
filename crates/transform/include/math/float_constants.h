/* Written by scripts/math_constants.py. */

#define HL_SMALLEST_NORMAL_F 1.1754944e-38f

#define HL_EPSILON_F 1.1920929e-07f

#define HL_BIAS_F 127.0f

#define HL_ROUNDER_F 12583166.0f

#define HL_BELOW_HALF_F 0.49999997f

#define HL_SQRT_HALF_F 0.70710677f

#define HL_PI_F 3.1415927f

#define HL_LOG2_E_F 1.442695f

#define HL_LOG10_E_F 0.4342945f

#define HL_LOG10_E_LOW_F -1.010305e-08f

#define HL_LN2_F 0.6931472f

#define HL_LN2_HIGH_F 0.69314575f

#define HL_LN2_LOW_F 1.4286068e-06f

#define HL_TWELFTH_F 0.083333336f

#define HL_TWELFTH_LOW_F -2.483527e-09f

#define HL_EXP_LIMIT_F 106.0f

#define HL_EXPM1_LIMIT_F 89.0f

#define HL_TANH_LIMIT_F 10.0f

#define HL_POW_LIMIT_F 68719480000.0f

#define HL_HYPOT_SCALE_F 7.9228163e+28f

#define HL_HYPOT_LIMIT_F 1099511600000.0f

#define HL_ERF_LIMIT_F 4.0f

#define HL_ERFC_LIMIT_F 10.25f

/* (e^x - 1 - x) / x^2, on [-0.347, 0.347]. The fit costs 2^-26.2. */
HL_INLINE float hl_exp_seriesf(float hl_x) {
    float hl_sum0 = 0.0013946521f;
    hl_sum0 = hl_madf(hl_sum0, hl_x, 0.008366642f);
    hl_sum0 = hl_madf(hl_sum0, hl_x, 0.04166628f);
    hl_sum0 = hl_madf(hl_sum0, hl_x, 0.16666542f);
    return hl_madf(hl_sum0, hl_x, 0.5f);
}

/* (2 atanh(u / 2) - u) / u^3, where x = u^2, on [0, 0.118]. The fit costs 2^-30.2. */
HL_INLINE float hl_log_seriesf(float hl_x) {
    float hl_sum0 = 0.0023338364f;
    hl_sum0 = hl_madf(hl_sum0, hl_x, 0.012492967f);
    return hl_madf(hl_sum0, hl_x, 0.08333347f);
}

/* (2 atanh(u / 2) - u - u^3 / 12) / u^5, where x = u^2, on [0, 0.118]. The fit costs 2^-36.8. */
HL_INLINE float hl_long_log_seriesf(float hl_x) {
    float hl_sum0 = 0.00045741626f;
    hl_sum0 = hl_madf(hl_sum0, hl_x, 0.0022302414f);
    return hl_madf(hl_sum0, hl_x, 0.012500048f);
}

/* -log(erfc(x)) / x - 1, on [0, 4]. The fit costs 2^-27.4. */
HL_INLINE float hl_erf_seriesf(float hl_x) {
    float hl_x2 = hl_x * hl_x;
    float hl_sum0 = -8.623673e-06f;
    float hl_sum1 = 0.000112622976f;
    hl_sum0 = hl_madf(hl_sum0, hl_x2, -0.000617145f);
    hl_sum0 = hl_madf(hl_sum0, hl_x2, -0.00013953022f);
    hl_sum0 = hl_madf(hl_sum0, hl_x2, 0.102779746f);
    hl_sum0 = hl_madf(hl_sum0, hl_x2, 0.12837917f);
    hl_sum1 = hl_madf(hl_sum1, hl_x2, 0.0016422898f);
    hl_sum1 = hl_madf(hl_sum1, hl_x2, -0.019162267f);
    hl_sum1 = hl_madf(hl_sum1, hl_x2, 0.6366192f);
    return hl_madf(hl_sum1, hl_x, hl_sum0);
}

/* erfc(a) e^(a^2) / t, where t = 2 / (a + 2) = x + 1/4, on [-0.0867, 0.75]. The fit costs 2^-28.1. */
HL_INLINE float hl_erfc_seriesf(float hl_x) {
    float hl_x2 = hl_x * hl_x;
    float hl_sum0 = -0.101943165f;
    float hl_sum1 = 0.03586254f;
    hl_sum0 = hl_madf(hl_sum0, hl_x2, 0.11013048f);
    hl_sum0 = hl_madf(hl_sum0, hl_x2, -0.12914088f);
    hl_sum0 = hl_madf(hl_sum0, hl_x2, 0.2333495f);
    hl_sum1 = hl_madf(hl_sum1, hl_x2, 0.05265611f);
    hl_sum1 = hl_madf(hl_sum1, hl_x2, -0.08249901f);
    hl_sum1 = hl_madf(hl_sum1, hl_x2, 0.0028031964f);
    hl_sum0 = hl_madf(hl_sum1, hl_x, hl_sum0);
    hl_sum0 = hl_madf(hl_sum0, hl_x, 0.4054733f);
    hl_sum0 = hl_madf(hl_sum0, hl_x, 0.44330022f);
    return hl_madf(hl_sum0, hl_x, 0.37110627f);
}

/* (atan(u) - u) / u^3, where x = u^2, on [0, 1]. The fit costs 2^-28.7. */
HL_INLINE float hl_atan_seriesf(float hl_x) {
    float hl_x2 = hl_x * hl_x;
    float hl_sum0 = -0.00182721f;
    float hl_sum1 = 0.011064435f;
    hl_sum0 = hl_madf(hl_sum0, hl_x2, -0.03145571f);
    hl_sum0 = hl_madf(hl_sum0, hl_x2, -0.08419463f);
    hl_sum0 = hl_madf(hl_sum0, hl_x2, -0.14265247f);
    hl_sum0 = hl_madf(hl_sum0, hl_x2, -0.33333302f);
    hl_sum1 = hl_madf(hl_sum1, hl_x2, 0.058234584f);
    hl_sum1 = hl_madf(hl_sum1, hl_x2, 0.109575786f);
    hl_sum1 = hl_madf(hl_sum1, hl_x2, 0.19998638f);
    return hl_madf(hl_sum1, hl_x, hl_sum0);
}
