/* Written by scripts/math_constants.py. */

#define HL_SMALLEST_NORMAL 2.2250738585072014e-308

#define HL_EPSILON 2.220446049250313e-16

#define HL_BIAS 1023.0

#define HL_ROUNDER 6755399441057790.0

#define HL_BELOW_HALF 0.49999999999999994

#define HL_SQRT_HALF 0.7071067811865476

#define HL_PI 3.141592653589793

#define HL_LOG2_E 1.4426950408889634

#define HL_LOG10_E 0.4342944819032518

#define HL_LOG10_E_LOW 1.098319650216765e-17

#define HL_LN2 0.6931471805599453

#define HL_LN2_HIGH 0.6931471805598903

#define HL_LN2_LOW 5.497923018708371e-14

#define HL_TWELFTH 0.08333333333333333

#define HL_TWELFTH_LOW 4.625929269271485e-18

#define HL_EXP_LIMIT 747.0

#define HL_EXPM1_LIMIT 710.0

#define HL_TANH_LIMIT 20.0

#define HL_POW_LIMIT 3.6893488147419103e+19

#define HL_HYPOT_SCALE 1.552518092300709e+231

#define HL_HYPOT_LIMIT 2.13598703592091e+96

#define HL_ERF_LIMIT 6.0

#define HL_ERFC_LIMIT 27.5

/* (e^x - 1 - x) / x^2, on [-0.347, 0.347]. The fit costs 2^-55.5. */
HL_INLINE double hl_exp_series(double hl_x) {
    double hl_x2 = hl_x * hl_x;
    double hl_sum0 = 2.7625369123186325e-07;
    double hl_sum1 = 2.5113521338418745e-08;
    hl_sum0 = hl_mad(hl_sum0, hl_x2, 2.4801507344399133e-05);
    hl_sum0 = hl_mad(hl_sum0, hl_x2, 0.0013888888929347331);
    hl_sum0 = hl_mad(hl_sum0, hl_x2, 0.04166666666658619);
    hl_sum0 = hl_mad(hl_sum0, hl_x2, 0.5000000000000004);
    hl_sum1 = hl_mad(hl_sum1, hl_x2, 2.7557231088400345e-06);
    hl_sum1 = hl_mad(hl_sum1, hl_x2, 0.0001984126989934141);
    hl_sum1 = hl_mad(hl_sum1, hl_x2, 0.008333333333316414);
    hl_sum1 = hl_mad(hl_sum1, hl_x2, 0.16666666666666682);
    return hl_mad(hl_sum1, hl_x, hl_sum0);
}

/* (2 atanh(u / 2) - u) / u^3, where x = u^2, on [0, 0.118]. The fit costs 2^-59.5. */
HL_INLINE double hl_log_series(double hl_x) {
    double hl_x2 = hl_x * hl_x;
    double hl_sum0 = 4.51584204059269e-06;
    double hl_sum1 = 1.8693729065428843e-05;
    hl_sum0 = hl_mad(hl_sum0, hl_x2, 8.878696170624335e-05);
    hl_sum0 = hl_mad(hl_sum0, hl_x2, 0.002232142870567735);
    hl_sum0 = hl_mad(hl_sum0, hl_x2, 0.08333333333333419);
    hl_sum1 = hl_mad(hl_sum1, hl_x2, 0.0004340273139765388);
    hl_sum1 = hl_mad(hl_sum1, hl_x2, 0.012499999999815959);
    return hl_mad(hl_sum1, hl_x, hl_sum0);
}

/* (2 atanh(u / 2) - u - u^3 / 12) / u^5, where x = u^2, on [0, 0.118]. The fit costs 2^-66.3. */
HL_INLINE double hl_long_log_series(double hl_x) {
    double hl_x2 = hl_x * hl_x;
    double hl_sum0 = 1.0069027591785338e-06;
    double hl_sum1 = 4.045617331524685e-06;
    hl_sum0 = hl_mad(hl_sum0, hl_x2, 1.8782669670208773e-05);
    hl_sum0 = hl_mad(hl_sum0, hl_x2, 0.00043402778361619285);
    hl_sum0 = hl_mad(hl_sum0, hl_x2, 0.012500000000000708);
    hl_sum1 = hl_mad(hl_sum1, hl_x2, 8.877824341580799e-05);
    hl_sum1 = hl_mad(hl_sum1, hl_x2, 0.002232142857038538);
    return hl_mad(hl_sum1, hl_x, hl_sum0);
}

/* -log(erfc(x)) / x - 1, on [0, 6]. The fit costs 2^-55.0. */
HL_INLINE double hl_erf_series(double hl_x) {
    double hl_x2 = hl_x * hl_x, hl_x4 = hl_x2 * hl_x2;
    double hl_sum0 = -2.9452077978814876e-15;
    double hl_sum1 = 3.71730071437436e-11;
    double hl_sum2 = -2.862922501186422e-12;
    double hl_sum3 = 1.3502224246848814e-13;
    hl_sum0 = hl_mad(hl_sum0, hl_x4, -3.291174905807913e-10);
    hl_sum0 = hl_mad(hl_sum0, hl_x4, -5.4196337517246416e-08);
    hl_sum0 = hl_mad(hl_sum0, hl_x4, 3.1955440882537274e-06);
    hl_sum0 = hl_mad(hl_sum0, hl_x4, 2.5911346035661493e-05);
    hl_sum0 = hl_mad(hl_sum0, hl_x4, -0.019128446989318572);
    hl_sum1 = hl_mad(hl_sum1, hl_x4, 3.033649588284048e-08);
    hl_sum1 = hl_mad(hl_sum1, hl_x4, -2.0951232690089833e-06);
    hl_sum1 = hl_mad(hl_sum1, hl_x4, 6.440254241895738e-05);
    hl_sum1 = hl_mad(hl_sum1, hl_x4, -0.00020919490210237124);
    hl_sum2 = hl_mad(hl_sum2, hl_x4, -9.543552060446062e-09);
    hl_sum2 = hl_mad(hl_sum2, hl_x4, 6.131568468934098e-07);
    hl_sum2 = hl_mad(hl_sum2, hl_x4, -2.9540396278895466e-05);
    hl_sum2 = hl_mad(hl_sum2, hl_x4, 0.0016962080425517098);
    hl_sum3 = hl_mad(hl_sum3, hl_x4, 2.084536603473421e-09);
    hl_sum3 = hl_mad(hl_sum3, hl_x4, -3.654121153497544e-08);
    hl_sum3 = hl_mad(hl_sum3, hl_x4, 3.116440669353253e-06);
    hl_sum3 = hl_mad(hl_sum3, hl_x4, -0.0005901343379161202);
    hl_sum2 = hl_mad(hl_sum3, hl_x, hl_sum2);
    hl_sum1 = hl_mad(hl_sum2, hl_x, hl_sum1);
    hl_sum0 = hl_mad(hl_sum1, hl_x, hl_sum0);
    hl_sum0 = hl_mad(hl_sum0, hl_x, 0.10277260330116038);
    hl_sum0 = hl_mad(hl_sum0, hl_x, 0.6366197723675935);
    return hl_mad(hl_sum0, hl_x, 0.12837916709551253);
}

/* erfc(a) e^(a^2) / t, where t = 2 / (a + 2) = x + 1/4, on [-0.182, 0.75]. The fit costs 2^-57.3. */
HL_INLINE double hl_erfc_series(double hl_x) {
    double hl_x2 = hl_x * hl_x, hl_x4 = hl_x2 * hl_x2;
    double hl_sum0 = 0.8194330646791682;
    double hl_sum1 = -0.1931860871010339;
    double hl_sum2 = 0.020324679283067398;
    double hl_sum3 = -2.039716250238005;
    hl_sum0 = hl_mad(hl_sum0, hl_x4, 1.9665563902288512);
    hl_sum0 = hl_mad(hl_sum0, hl_x4, 0.23969493568802402);
    hl_sum0 = hl_mad(hl_sum0, hl_x4, 0.06897360721489997);
    hl_sum0 = hl_mad(hl_sum0, hl_x4, 0.07576385745842651);
    hl_sum0 = hl_mad(hl_sum0, hl_x4, 0.23336785677478644);
    hl_sum1 = hl_mad(hl_sum1, hl_x4, -3.355052305774209);
    hl_sum1 = hl_mad(hl_sum1, hl_x4, 0.2523006952942562);
    hl_sum1 = hl_mad(hl_sum1, hl_x4, 0.14035079653113147);
    hl_sum1 = hl_mad(hl_sum1, hl_x4, 0.08956778109657092);
    hl_sum1 = hl_mad(hl_sum1, hl_x4, 0.002784132603238052);
    hl_sum2 = hl_mad(hl_sum2, hl_x4, 3.25841964611523);
    hl_sum2 = hl_mad(hl_sum2, hl_x4, -0.6011624802081131);
    hl_sum2 = hl_mad(hl_sum2, hl_x4, -0.11701939025515853);
    hl_sum2 = hl_mad(hl_sum2, hl_x4, -0.05868252554044796);
    hl_sum2 = hl_mad(hl_sum2, hl_x4, -0.1306092391570398);
    hl_sum3 = hl_mad(hl_sum3, hl_x4, -0.18372779884812263);
    hl_sum3 = hl_mad(hl_sum3, hl_x4, -0.1874452056529443);
    hl_sum3 = hl_mad(hl_sum3, hl_x4, -0.10859459626880447);
    hl_sum3 = hl_mad(hl_sum3, hl_x4, -0.07123366662046637);
    hl_sum2 = hl_mad(hl_sum3, hl_x, hl_sum2);
    hl_sum1 = hl_mad(hl_sum2, hl_x, hl_sum1);
    hl_sum0 = hl_mad(hl_sum1, hl_x, hl_sum0);
    hl_sum0 = hl_mad(hl_sum0, hl_x, 0.4054727305001363);
    hl_sum0 = hl_mad(hl_sum0, hl_x, 0.4433001617900834);
    return hl_mad(hl_sum0, hl_x, 0.3711062712021534);
}

/* (atan(u) - u) / u^3, where x = u^2, on [0, 1]. The fit costs 2^-57.7. */
HL_INLINE double hl_atan_series(double hl_x) {
    double hl_x2 = hl_x * hl_x, hl_x4 = hl_x2 * hl_x2;
    double hl_sum0 = 1.3489797083073135e-05;
    double hl_sum1 = -0.002919407349310434;
    double hl_sum2 = 0.0008435078888520735;
    double hl_sum3 = -0.00015480215450259477;
    hl_sum0 = hl_mad(hl_sum0, hl_x4, 0.00726348476261514);
    hl_sum0 = hl_mad(hl_sum0, hl_x4, 0.03669363811183238);
    hl_sum0 = hl_mad(hl_sum0, hl_x4, 0.05880592714349796);
    hl_sum0 = hl_mad(hl_sum0, hl_x4, 0.11111111013673099);
    hl_sum1 = hl_mad(hl_sum1, hl_x4, -0.029985738528138833);
    hl_sum1 = hl_mad(hl_sum1, hl_x4, -0.0525380623450118);
    hl_sum1 = hl_mad(hl_sum1, hl_x4, -0.09090907119609286);
    hl_sum2 = hl_mad(hl_sum2, hl_x4, 0.022085348995117944);
    hl_sum2 = hl_mad(hl_sum2, hl_x4, 0.04723295594809725);
    hl_sum2 = hl_mad(hl_sum2, hl_x4, 0.07692281190522042);
    hl_sum3 = hl_mad(hl_sum3, hl_x4, -0.013995168498373534);
    hl_sum3 = hl_mad(hl_sum3, hl_x4, -0.042217234798688295);
    hl_sum3 = hl_mad(hl_sum3, hl_x4, -0.06666415025967334);
    hl_sum2 = hl_mad(hl_sum3, hl_x, hl_sum2);
    hl_sum1 = hl_mad(hl_sum2, hl_x, hl_sum1);
    hl_sum0 = hl_mad(hl_sum1, hl_x, hl_sum0);
    hl_sum0 = hl_mad(hl_sum0, hl_x, -0.14285714282803083);
    hl_sum0 = hl_mad(hl_sum0, hl_x, 0.19999999999955453);
    return hl_mad(hl_sum0, hl_x, -0.33333333333333093);
}
