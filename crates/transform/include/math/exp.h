/* Exponentials, and the functions made from them. */

/* x 2^k, where rounded = k + HL_ROUNDER, whose low bits are k plus twice the exponent's bias.
 * Two factors reach infinity and the subnormal numbers. */
HL_INLINE double hl_scale(double hl_x, double hl_rounded) {
    hl_word hl_all = hl_bits(hl_rounded), hl_half = hl_all >> 1;
    return hl_x * hl_from_bits(hl_half << HL_FRACTION_BITS) * hl_from_bits((hl_all - hl_half) << HL_FRACTION_BITS);
}

/* e^r - 1, for |r| up to log(2) / 2. */
HL_INLINE double hl_small_expm1(double hl_r) { return hl_mad(hl_r * hl_r, hl_exp_series(hl_r), hl_r); }

/* x - k log(2) */
HL_INLINE double hl_reduce(double hl_x, double hl_k) {
    return hl_mad(hl_k, -HL_LN2_LOW, hl_mad(hl_k, -HL_LN2_HIGH, hl_x));
}

HL_INLINE double hl_exp(double hl_x) {
    double hl_a = hl_clamp(hl_x, HL_EXP_LIMIT), hl_rounded = hl_mad(hl_a, HL_LOG2_E, HL_ROUNDER);
    return hl_scale(1.0 + hl_small_expm1(hl_reduce(hl_a, hl_rounded - HL_ROUNDER)), hl_rounded);
}

HL_INLINE double hl_exp2(double hl_x) {
    double hl_a = hl_clamp(hl_x, 1.5 * HL_EXP_LIMIT), hl_rounded = hl_a + HL_ROUNDER;
    return hl_scale(1.0 + hl_small_expm1((hl_a - (hl_rounded - HL_ROUNDER)) * HL_LN2), hl_rounded);
}

/* factor e^(x + tail), for |x| up to about HL_EXP_LIMIT and a tiny tail, with little more than one rounding. */
HL_INLINE double hl_long_exp(double hl_factor, double hl_x, double hl_tail) {
    double hl_rounded = hl_mad(hl_x, HL_LOG2_E, HL_ROUNDER), hl_k = hl_rounded - HL_ROUNDER;
    double hl_r1 = hl_mad(hl_k, -HL_LN2_HIGH, hl_x), hl_r2 = hl_mad(hl_k, -HL_LN2_LOW, hl_tail), hl_r = hl_r1 + hl_r2;
    double hl_high = 1.0 + hl_r1, hl_low = hl_mad(hl_r * hl_r, hl_exp_series(hl_r), 1.0 - hl_high + hl_r1 + hl_r2);
    return hl_scale(hl_mad(hl_factor, hl_high, hl_factor * hl_low), hl_rounded);
}

/* e^x - 1, where e^x is neither near overflow nor near underflow. */
HL_INLINE double hl_moderate_expm1(double hl_x) {
    double hl_rounded = hl_mad(hl_x, HL_LOG2_E, HL_ROUNDER - HL_BIAS);
    double hl_power = hl_from_bits(hl_bits(hl_rounded) << HL_FRACTION_BITS);
    double hl_r = hl_reduce(hl_x, hl_rounded - (HL_ROUNDER - HL_BIAS));
    return hl_mad(hl_power, hl_small_expm1(hl_r), hl_power - 1.0);
}

/* Works out half of the result, as 2^k may overflow where the result does not. */
HL_INLINE double hl_expm1(double hl_x) {
    double hl_a = hl_at_most(hl_pick(hl_x < -2.0 * HL_TANH_LIMIT, -2.0 * HL_TANH_LIMIT, hl_x), HL_EXPM1_LIMIT);
    double hl_rounded = hl_mad(hl_a, HL_LOG2_E, HL_ROUNDER - HL_BIAS - 1.0);
    double hl_half_power = hl_from_bits(hl_bits(hl_rounded) << HL_FRACTION_BITS);
    double hl_r = hl_reduce(hl_a, hl_rounded - (HL_ROUNDER - HL_BIAS - 1.0));
    double hl_half = hl_mad(hl_half_power, hl_small_expm1(hl_r), hl_half_power - 0.5);
    return hl_pick(__builtin_fabs(hl_x) < HL_EPSILON, hl_x, hl_half + hl_half);
}

HL_INLINE double hl_tanh(double hl_x) {
    double hl_e = hl_moderate_expm1(2.0 * hl_at_most(__builtin_fabs(hl_x), HL_TANH_LIMIT));
    return __builtin_copysign(hl_e / (hl_e + 2.0), hl_x);
}

HL_INLINE double hl_cosh(double hl_x) {
    double hl_half = hl_long_exp(0.5, hl_at_most(__builtin_fabs(hl_x), HL_EXP_LIMIT), 0.0);
    return hl_half + 0.25 / hl_half;
}

HL_INLINE double hl_sinh(double hl_x) {
    double hl_a = hl_at_most(__builtin_fabs(hl_x), HL_EXP_LIMIT), hl_e = hl_moderate_expm1(hl_a);
    double hl_moderate = 0.5 * (hl_e + hl_e / (hl_e + 1.0));
    return __builtin_copysign(hl_pick(hl_a < HL_TANH_LIMIT, hl_moderate, hl_long_exp(0.5, hl_a, 0.0)), hl_x);
}

/* 1 - e^log(erfc(x)): one polynomial serves for every x, as its errors fade with erfc. */
HL_INLINE double hl_erf(double hl_x) {
    double hl_a = hl_at_most(__builtin_fabs(hl_x), HL_ERF_LIMIT);
    return __builtin_copysign(hl_moderate_expm1(-hl_mad(hl_a, hl_erf_series(hl_a), hl_a)), hl_x);
}

/* The exponent's tail makes up for the rounding of the square and of t, which moves the result 1 + 1.25 t times
 * as much as it moves t. */
HL_INLINE double hl_erfc(double hl_x) {
    double hl_a = hl_at_most(__builtin_fabs(hl_x), HL_ERFC_LIMIT), hl_square = hl_a * hl_a;
    double hl_t = 2.0 / (hl_a + 2.0), hl_t_error = hl_excess(hl_t, hl_a, 2.0 - (hl_t + hl_t));
    double hl_tail = hl_mad(hl_t_error, hl_mad(hl_t, -0.625, -0.5), -hl_excess(hl_a, hl_a, hl_square));
    double hl_result = hl_long_exp(hl_t * hl_erfc_series(hl_t - 0.25), -hl_square, hl_tail);
    return hl_pick(hl_a < 0.25 * HL_EPSILON, 1.0, hl_pick(hl_x < 0.0, 2.0 - hl_result, hl_result));
}
