/* Logarithms and powers. */

/* The f and k of x = (1 + f) 2^k, where 1 + f is between the square roots of 1/2 and 2. */
HL_INLINE double hl_split(double hl_x, double *hl_k) {
    int hl_subnormal = hl_x < HL_SMALLEST_NORMAL;
    hl_word hl_normal = hl_bits(hl_pick(hl_subnormal, hl_x / HL_EPSILON, hl_x));
    hl_word hl_exponent = (hl_normal + (hl_bits(1.0) - hl_bits(HL_SQRT_HALF))) >> HL_FRACTION_BITS;
    double hl_offset = hl_pick(hl_subnormal, HL_ROUNDER + HL_BIAS + HL_FRACTION_BITS, HL_ROUNDER + HL_BIAS);
    *hl_k = hl_from_bits(hl_bits(HL_ROUNDER) + hl_exponent) - hl_offset;
    return hl_from_bits(hl_normal + hl_bits(1.0) - (hl_exponent << HL_FRACTION_BITS)) - 1.0;
}

/* log(1 + f) = 2 atanh(u / 2), where u = 2 f / (2 + f) = f - u f / 2. */
HL_INLINE double hl_small_log1p(double hl_f) {
    double hl_u = hl_f / hl_mad(hl_f, 0.5, 1.0), hl_square = hl_u * hl_u;
    return hl_mad(hl_u, hl_mad(hl_square, hl_log_series(hl_square), -0.5 * hl_f), hl_f);
}

/* The logarithm of x in any base, given its value if x is positive and finite. */
HL_INLINE double hl_log_or_special(double hl_x, double hl_value) {
    double hl_special = hl_pick(hl_x < 0.0, HL_NAN, hl_pick(hl_x == 0.0, -HL_INFINITY, hl_x));
    return hl_pick((hl_x > 0.0) & (hl_x < HL_INFINITY), hl_value, hl_special);
}

HL_INLINE double hl_log(double hl_x) {
    double hl_k, hl_f = hl_split(hl_x, &hl_k);
    return hl_mad(hl_log_or_special(hl_x, hl_k), HL_LN2, hl_small_log1p(hl_f));
}

HL_INLINE double hl_log2(double hl_x) {
    double hl_k, hl_f = hl_split(hl_x, &hl_k);
    return hl_mad(hl_small_log1p(hl_f), HL_LOG2_E, hl_log_or_special(hl_x, hl_k));
}

HL_INLINE double hl_log1p(double hl_x) {
    double hl_sum = 1.0 + hl_x, hl_k, hl_f = hl_split(hl_sum, &hl_k);
    double hl_value = hl_mad(hl_k, HL_LN2, hl_small_log1p(hl_f) + (hl_x - (hl_sum - 1.0)) / hl_sum);
    return hl_log_or_special(hl_sum, __builtin_copysign(hl_value, hl_x));
}

/* log(x) as the result plus a tail, to a dozen more bits than one number has: k log(2) + u + u^3 / 12 + ..., with
 * the rounding error of each of these terms and of each sum. For a positive, finite x. */
HL_INLINE double hl_long_log(double hl_x, double *hl_tail) {
    double hl_k, hl_f = hl_split(hl_x, &hl_k);
    double hl_inverse = 1.0 / hl_mad(hl_f, 0.5, 1.0), hl_u = hl_f * hl_inverse;
    double hl_u_excess = hl_excess(hl_u, 0.5 * hl_f, hl_f - hl_u) * hl_inverse;
    double hl_square = hl_u * hl_u, hl_cube = hl_square * hl_u, hl_term = hl_cube * HL_TWELFTH;
    double hl_cube_low = hl_mad(hl_excess(hl_u, hl_u, hl_square), hl_u, hl_excess(hl_square, hl_u, hl_cube));
    double hl_term_low = hl_mad(hl_cube_low, HL_TWELFTH, hl_excess(hl_cube, HL_TWELFTH, hl_term));
    double hl_whole = hl_k * HL_LN2_HIGH, hl_sum1 = hl_whole + hl_u, hl_sum2 = hl_sum1 + hl_term, hl_sum3;
    double hl_low = (hl_whole - hl_sum1 + hl_u) + (hl_sum1 - hl_sum2 + hl_term);
    hl_low += hl_mad(hl_u_excess, hl_mad(hl_square, -0.255, -1.0), hl_mad(hl_k, HL_LN2_LOW, hl_term_low));
    hl_low = hl_mad(hl_cube, hl_mad(hl_square, hl_long_log_series(hl_square), HL_TWELFTH_LOW), hl_low);
    hl_sum3 = hl_sum2 + hl_low;
    *hl_tail = hl_sum2 - hl_sum3 + hl_low;
    return hl_sum3;
}

/* Exact at powers of ten, as programs count digits with it. */
HL_INLINE double hl_log10(double hl_x) {
    double hl_tail, hl_high = hl_long_log(hl_x, &hl_tail), hl_value = hl_high * HL_LOG10_E;
    double hl_low = hl_mad(hl_tail, HL_LOG10_E, hl_high * HL_LOG10_E_LOW) + hl_excess(hl_high, HL_LOG10_E, hl_value);
    return hl_log_or_special(hl_x, hl_value + hl_low);
}

/* Beyond HL_POW_LIMIT all exponents act alike, infinity too. */
HL_INLINE double hl_any_pow(double hl_x, double hl_y) {
    double hl_a = __builtin_fabs(hl_x), hl_b = hl_clamp(hl_y, HL_POW_LIMIT), hl_half = 0.5 * hl_b;
    int hl_whole = __builtin_trunc(hl_b) == hl_b, hl_odd = hl_whole & (__builtin_trunc(hl_half) != hl_half);
    int hl_undefined = (hl_x < 0.0) & (hl_a < HL_INFINITY) & (__builtin_trunc(hl_b) != hl_b);
    double hl_sign = hl_pick(hl_undefined, HL_NAN, hl_pick(hl_odd, __builtin_copysign(1.0, hl_x), 1.0));
    double hl_low, hl_high = hl_long_log(hl_a, &hl_low), hl_product, hl_tail;
    hl_high = hl_pick(hl_a == 0.0, -HL_INFINITY, hl_pick(hl_a < HL_INFINITY, hl_high, hl_a));
    hl_product = hl_b * hl_high;
    hl_tail = hl_mad(hl_b, hl_low, hl_excess(hl_b, hl_high, hl_product));
    hl_tail = hl_pick(__builtin_fabs(hl_product) > HL_EXP_LIMIT, 0.0, hl_tail);
    hl_product = hl_clamp(hl_product, HL_EXP_LIMIT);
    return hl_pick((hl_x == 1.0) | (hl_y == 0.0), 1.0, hl_long_exp(hl_sign, hl_product, hl_tail));
}

/* The compiler decides these branches. */
HL_INLINE double hl_pow(double hl_x, double hl_y) {
    hl_word hl_exponent = hl_bits(hl_y);
    if (__builtin_constant_p(hl_exponent)) {
        if (hl_y == 2.0)
            return hl_x * hl_x;
        if (hl_y == 3.0)
            return hl_x * hl_x * hl_x;
        if (hl_y == 4.0)
            return (hl_x * hl_x) * (hl_x * hl_x);
        if (hl_y == -1.0)
            return 1.0 / hl_x;
        if (hl_y == -2.0)
            return 1.0 / hl_x / hl_x;
        if (hl_y == 0.5 || hl_y == -0.5 || hl_y == 1.5 || hl_y == -1.5) {
            double hl_a = hl_pick(hl_x == -HL_INFINITY, HL_INFINITY, hl_x + 0.0), hl_root = __builtin_sqrt(hl_a);
            return hl_y == 0.5 ? hl_root : hl_y == 1.5 ? hl_a * hl_root : 1.0 / hl_root / (hl_y == -1.5 ? hl_a : 1.0);
        }
    }
    return hl_any_pow(hl_x, hl_y);
}
