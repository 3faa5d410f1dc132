use hotloop_observe::trip_counts;

use crate::Project;

pub fn project() -> Project {
    Project::new("loops.c", include_str!("programs/loops.c"), &["-O2", "-fopenmp", "-pthread"])
}

#[test]
fn counts_are_exact() {
    for project in [project(), project().with_other_compiler()] {
        let mut targets = ["tree", "nest", "jumps"].map(|name| project.function(name)).to_vec();
        targets.push(project.loop_at("/* threads */"));
        let counts = trip_counts(&project.bench(), &targets).unwrap();
        let of = |mark: &str| counts.iter().find(|count| count.node == project.loop_at(mark)).unwrap();
        for (mark, entries, total, least, most, constant) in [
            ("recursive", 8, 7, 0, 3, None),
            ("/* threads", 10000, 30000, 3, 3, None),
            ("collapsing", 2, 5, 0, 5, None),
            ("collapsed", 5, 20, 4, 4, Some(4)),
            ("shared", 2, 5, 0, 5, None),
            ("triangle", 5, 15, 1, 5, None),
            ("break", 1, 3, 3, 3, None),
            ("goto", 1, 5, 5, 5, None),
            ("/* do", 1, 2, 2, 2, None),
            ("exit", 1, 7, 7, 7, None),
        ] {
            let count = of(mark);
            let found = (count.entries, count.total, count.least, count.most, count.constant);
            assert_eq!(found, (entries, total, Some(least), Some(most), constant), "{mark}");
        }
        assert_eq!(of("triangle").mean, Some(3.0));
        assert_eq!(of("CLEAR").uncounted.as_deref(), Some("it is written inside a macro"));
        assert_eq!(of("entered").uncounted.as_deref(), Some("a `goto` or a `case` leads into it"));
    }
}

#[test]
fn a_constant_count_needs_a_counter_that_meets_its_bound() {
    let text = "const int N = 6; int main(int argc, char **argv) { if (argc > 5) {
        for (int i = N; i >= 0; i -= 2) {}
        for (int i = 0; i != 2 * N; i += 3) {}
        for (unsigned i = N; i >= 0; i--) {}
        for (unsigned char i = 0; i <= 255; i++) {}
        for (int i = 0; i < N; i++) i += argc; } }";
    let project = Project::new("a.c", text, &[]);
    let counts = trip_counts(&project.bench(), &[project.function("main")]).unwrap();
    assert_eq!(counts.iter().map(|count| count.constant).collect::<Vec<_>>(), [Some(4), Some(4), None, None, None]);
    assert_eq!((counts[0].entries, counts[0].mean), (0, None));
}
