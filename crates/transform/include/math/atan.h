/* Inverse trigonometric functions. */

/* For u from 0 to 1. */
HL_INLINE double hl_small_atan(double hl_u) {
    double hl_square = hl_u * hl_u;
    return hl_mad(hl_u * hl_square, hl_atan_series(hl_square), hl_u);
}

HL_INLINE double hl_atan(double hl_x) {
    double hl_a = __builtin_fabs(hl_x), hl_angle = hl_small_atan(hl_pick(hl_a > 1.0, 1.0 / hl_a, hl_a));
    return __builtin_copysign(hl_pick(hl_a > 1.0, 0.5 * HL_PI - hl_angle, hl_angle), hl_x);
}

HL_INLINE double hl_atan2(double hl_y, double hl_x) {
    double hl_a = __builtin_fabs(hl_x), hl_b = __builtin_fabs(hl_y);
    double hl_ratio = hl_pick(hl_b > hl_a, hl_a, hl_b) / hl_pick(hl_b > hl_a, hl_b, hl_a);
    double hl_diagonal = hl_pick(hl_a == 0.0, 0.0, 0.25 * HL_PI);
    double hl_angle = hl_pick(hl_a == hl_b, hl_diagonal, hl_small_atan(hl_ratio));
    hl_angle = hl_pick(hl_b > hl_a, 0.5 * HL_PI - hl_angle, hl_angle);
    return __builtin_copysign(hl_pick(__builtin_copysign(1.0, hl_x) < 0.0, HL_PI - hl_angle, hl_angle), hl_y);
}

/* The cosine of an angle whose sine is x. */
HL_INLINE double hl_other_leg(double hl_x) { return __builtin_sqrt((1.0 - hl_x) * (1.0 + hl_x)); }

HL_INLINE double hl_asin(double hl_x) { return hl_atan2(hl_x, hl_other_leg(hl_x)); }

HL_INLINE double hl_acos(double hl_x) { return hl_atan2(hl_other_leg(hl_x), hl_x); }
