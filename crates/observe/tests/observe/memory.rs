use hotloop_observe::{ASSUMED_TRIPS, DataMovement, aliasing, data_movement, intensity, static_intensity};

use crate::Project;

fn in_c() -> Project {
    Project::new("memory.c", include_str!("programs/memory.c"), &["-O1", "-std=c89", "-pedantic-errors"])
}

/// Each array as `name in out`.
fn listed(moved: &DataMovement) -> Vec<String> {
    moved.arrays.iter().map(|array| format!("{} {} {}", array.name, array.bytes_in, array.bytes_out)).collect()
}

#[test]
fn only_bytes_that_two_names_access_overlap() {
    let project = in_c();
    let found = aliasing(&project.bench(), project.function("pairs")).unwrap();
    let overlaps: Vec<_> =
        found.overlaps.iter().map(|it| (&*it.first, &*it.second, it.is_written, it.entries)).collect();
    assert_eq!(overlaps, [("shifted", "base", true, 1), ("left", "right", false, 2)]);
    assert_eq!(found.entries, 2);

    let moved = data_movement(&project.bench(), project.function("pairs")).unwrap();
    let even = moved.arrays.iter().find(|array| array.name == "even").unwrap();
    assert_eq!((even.bytes_in, even.bytes_out, even.largest_in), (48, 48, 32));
    // Four arrays and `total`, with each byte once.
    assert_eq!((moved.largest_in, moved.largest_out), (4 * 64 + 8, 2 * 64 + 56 + 8));
}

#[test]
fn names_follow_swaps_and_recursion() {
    let project = in_c().with_other_compiler();
    for (function, arrays) in [("relax", ["u", "v"]), ("sort", ["a", "b"])] {
        let found = aliasing(&project.bench(), project.function(function)).unwrap();
        assert_eq!((found.entries, found.arrays, found.overlaps), (1, arrays.map(String::from).into(), vec![]));
    }
    assert_eq!(aliasing(&project.bench(), project.function("unused")).unwrap().entries, 0);
}

#[test]
fn data_moves_through_rows_members_indices_and_macros() {
    let project = in_c();
    let moved = data_movement(&project.bench(), project.function("mixed")).unwrap();
    let expected = ["table 32 0", "rows 48 0", "s 8 0", "s.particles 16 0", "index 16 0", "grid 32 64", "out 0 40"];
    assert_eq!(listed(&moved), expected);
    assert_eq!(moved.unseen.iter().map(|unseen| &*unseen.what).collect::<Vec<_>>(), ["elsewhere"]);
    assert_eq!(listed(&data_movement(&project.bench(), project.function("grown")).unwrap()), ["v 0 40"]);
}

#[test]
fn data_moves_through_classes_templates_and_lambdas() {
    let project = Project::new("memory.cpp", include_str!("programs/memory.cpp"), &[]);
    let step = project.function("step");
    let moved = data_movement(&project.bench(), step).unwrap();
    let expected = [
        "copies 0 32",
        "counts 12 0",
        "jagged 24 0",
        "points 32 0",
        "this 0 8",
        "m 4 0",
        "m.cells 0 16",
        "samples 16 0",
    ];
    assert_eq!(listed(&moved), expected);
    assert_eq!(moved.unseen.iter().map(|unseen| &*unseen.what).collect::<Vec<_>>(), ["std::rotate"]);
    let project = project.with_other_compiler();
    assert_eq!(intensity(&project.bench(), step).unwrap().flops, 8 + 3 + 2);
}

#[test]
fn names_follow_algorithms_and_exchanged_buffers() {
    let project = Project::new("memory.cpp", include_str!("programs/memory.cpp"), &[]);
    let moved = data_movement(&project.bench(), project.function("exchange")).unwrap();
    assert_eq!(listed(&moved), ["u 24 16", "v 8 16", "buffers 16 16", "buffers.next 0 8", "buffers.now 8 8"]);
    assert_eq!(moved.unseen, []);
}

#[test]
fn a_constexpr_function_that_the_compiler_needs_is_reported() {
    let text = "constexpr int twice(int n) { return 2 * n; }\nint a[twice(2)];\n\
        int main() { for (int i = 0; i < 2; i++) a[twice(i)] = 1; }";
    let project = Project::new("a.cpp", text, &[]);
    let moved = data_movement(&project.bench(), project.loop_at("for")).unwrap();
    assert_eq!((moved.bytes_out, &*moved.unseen[0].what), (8, "the constexpr function twice"));
    let refusal = data_movement(&project.bench(), project.function("twice")).unwrap_err().to_string();
    assert!(refusal.ends_with("a.cpp:1: cannot measure this: the compiler has to evaluate its `constexpr` function"));
}

#[test]
fn the_estimate_of_straight_code_is_what_is_measured() {
    let project = in_c();
    let inner = project.loop_at("/* relax */");
    let measured = intensity(&project.bench(), inner).unwrap();
    assert_eq!((measured.entries, measured.flops, measured.math_calls), (3, 24 * 4, 24 * 2));
    assert_eq!((measured.bytes_accessed, measured.bytes_moved, measured.intensity), (24 * 24, 3 * 128, Some(0.25)));
    let estimate = static_intensity(&project.model, &project.program, inner, ASSUMED_TRIPS).unwrap();
    assert_eq!((estimate.flops, estimate.math_calls, estimate.bytes), (4.0, 2.0, 24.0));
}

#[test]
fn the_estimate_weighs_loops_branches_and_callees() {
    let text = "const int N = 8; void unknown(float *);
        static void add(float &sum, float x) { sum += x; }
        void f(float *a, int *index, int n) {
            for (int i = 0; i < n; i++) { // outer
                float sum = 0, own[2];
                for (int j = 0; j < N; j++) add(sum, a[j]);
                for (int j = 0; j < n; j++) a[index[j]] *= 2 * 3.0f;
                if (i % 2) own[0] = sum / a[i];
                unknown(a);
            }
        }";
    let Project { model, program, .. } = &Project::new("a.cpp", text, &[]);
    let outer = model.node_ids().find(|&node| model[node].kind.is_loop()).unwrap();
    let estimate = static_intensity(model, program, outer, 10).unwrap();
    assert_eq!((estimate.flops, estimate.bytes), (8.0 + 10.0 + 0.5, 32.0 + 10.0 * 12.0 + 2.0));
    assert_eq!((estimate.assumed_loops.len(), estimate.unseen), (1, vec!["unknown".into()]));
    let function = model.ancestors(outer).nth(1).unwrap();
    assert_eq!(static_intensity(model, program, function, 10).unwrap().flops, 185.0);
}
