/* Bits, selection, exact products and rounding. */

typedef __UINT64_TYPE__ hl_word;

typedef __UINT32_TYPE__ hl_wordf;

#define HL_FRACTION_BITS 52

#define HL_FRACTION_BITS_F 23

#define HL_INFINITY ((double)__builtin_inf())

#define HL_NAN ((double)__builtin_nan(""))

HL_INLINE hl_word hl_bits(double hl_x) {
    hl_word hl_result;
    __builtin_memcpy(&hl_result, &hl_x, sizeof hl_x);
    return hl_result;
}

HL_INLINE double hl_from_bits(hl_word hl_x) {
    double hl_result;
    __builtin_memcpy(&hl_result, &hl_x, sizeof hl_x);
    return hl_result;
}

/* With ?: GCC would copy the code that follows into both arms. */
HL_INLINE double hl_pick(int hl_condition, double hl_a, double hl_b) {
#ifdef __clang__
    return hl_condition ? hl_a : hl_b;
#else
    hl_word hl_mask = -(hl_word)hl_condition;
    return hl_from_bits((hl_bits(hl_a) & hl_mask) | (hl_bits(hl_b) & ~hl_mask));
#endif
}

/* NaN stays NaN. */
HL_INLINE double hl_at_most(double hl_x, double hl_limit) { return hl_pick(hl_limit < hl_x, hl_limit, hl_x); }

/* NaN stays NaN. */
HL_INLINE double hl_clamp(double hl_x, double hl_limit) {
    return hl_pick(__builtin_fabs(hl_x) > hl_limit, __builtin_copysign(hl_limit, hl_x), hl_x);
}

/* a b + c, fused where the hardware can. */
HL_INLINE double hl_mad(double hl_a, double hl_b, double hl_c) {
#if HL_HAS_FMA
    return __builtin_fma(hl_a, hl_b, hl_c);
#else
    return hl_a * hl_b + hl_c;
#endif
}

/* a b - near, where near is so close to the product that a plain subtraction would give only rounding error. */
HL_INLINE double hl_excess(double hl_a, double hl_b, double hl_near) {
#if HL_HAS_FMA
    return __builtin_fma(hl_a, hl_b, -hl_near);
#else
    hl_word hl_upper_half = ~(hl_word)0 << (HL_FRACTION_BITS / 2 + 1);
    double hl_a1 = hl_from_bits(hl_bits(hl_a) & hl_upper_half), hl_a2 = hl_a - hl_a1;
    double hl_b1 = hl_from_bits(hl_bits(hl_b) & hl_upper_half), hl_b2 = hl_b - hl_b1;
    return hl_a1 * hl_b1 - hl_near + hl_a1 * hl_b2 + hl_a2 * hl_b1 + hl_a2 * hl_b2;
#endif
}

HL_INLINE double hl_fmin(double hl_x, double hl_y) {
#ifdef __x86_64__
    return hl_pick((hl_x < hl_y) | (hl_y != hl_y), hl_x, hl_y);
#else
    return __builtin_fmin(hl_x, hl_y);
#endif
}

HL_INLINE double hl_fmax(double hl_x, double hl_y) {
#ifdef __x86_64__
    return hl_pick((hl_x > hl_y) | (hl_y != hl_y), hl_x, hl_y);
#else
    return __builtin_fmax(hl_x, hl_y);
#endif
}

HL_INLINE double hl_round(double hl_x) { return __builtin_trunc(hl_x + __builtin_copysign(HL_BELOW_HALF, hl_x)); }

/* Scales by a power of two where the squares would overflow or underflow. */
HL_INLINE double hl_hypot(double hl_x, double hl_y) {
    double hl_a = __builtin_fabs(hl_x), hl_b = __builtin_fabs(hl_y), hl_sum = hl_a + hl_b;
    int hl_large = hl_sum > HL_HYPOT_LIMIT, hl_small = hl_sum < 1.0 / HL_HYPOT_LIMIT;
    int hl_infinite = (hl_a == HL_INFINITY) | (hl_b == HL_INFINITY);
    double hl_factor = hl_pick(hl_large, 1.0 / HL_HYPOT_SCALE, hl_pick(hl_small, HL_HYPOT_SCALE, 1.0));
    double hl_inverse = hl_from_bits(2 * hl_bits(1.0) - hl_bits(hl_factor));
    hl_a *= hl_factor;
    hl_b *= hl_factor;
    return hl_pick(hl_infinite, HL_INFINITY, __builtin_sqrt(hl_mad(hl_a, hl_a, hl_b * hl_b)) * hl_inverse);
}
