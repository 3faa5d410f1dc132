use hotloop_observe::{Number, value_ranges};

use crate::Project;

const TEXT: &str = "
    struct point { float x; short tags[2]; };
    static int half(int whole) { return whole / 2; }
    void f(unsigned long huge, long tiny, double *ratios, struct point *points, unsigned char n) {
        const struct point first = {1.5f, {-3, 4}};
        for (int i = -2; i < 2; i++) ratios[i + 2] = 1e-3 / half(i);
        ratios[0] = ratios[1] * 0;
        points[0] = first;
        points[1].x = -2;
        while (n--) {}
    }
    int main(void) {
        double ratios[4];
        struct point points[2];
        f(18446744073709551615ul, -9223372036854775807l - 1, ratios, points, 3);
        return 0;
    }";

#[test]
fn ranges_are_exact() {
    for project in [Project::new("a.c", TEXT, &["-O2"]), Project::new("a.cpp", TEXT, &[]).with_other_compiler()] {
        let found = value_ranges(&project.bench(), project.function("f")).unwrap();
        let of = |name: &str| found.ranges.iter().find(|range| range.name == name).expect(name);
        for (name, least, greatest, bits) in [
            ("huge", Number::Unsigned(u64::MAX), Number::Unsigned(u64::MAX), Some(64)),
            ("tiny", Number::Signed(i64::MIN), Number::Signed(i64::MIN), Some(64)),
            ("i", Number::Signed(-2), Number::Signed(2), Some(3)),
            ("whole", Number::Signed(-2), Number::Signed(1), Some(2)),
            ("n", Number::Unsigned(0), Number::Unsigned(255), Some(8)),
            ("ratios", Number::Float(-1e-3), Number::Float(-1e-3), None),
            ("points.x", Number::Float(-2.0), Number::Float(1.5), None),
            ("points.tags", Number::Signed(-3), Number::Signed(4), Some(4)),
        ] {
            assert_eq!(
                (of(name).least, of(name).greatest, of(name).bits),
                (Some(least), Some(greatest), bits),
                "{name}"
            );
        }
        let ratios = of("ratios");
        assert_eq!((ratios.smallest_magnitude, ratios.has_nan, ratios.has_infinity), (Some(1e-3), true, true));
        assert_eq!(
            (of("whole").callee.as_deref(), of("huge").is_written, of("i").is_written),
            (Some("half"), false, true)
        );
    }
}
