use hotloop_observe::{Error, data_movement, kernel_time, trip_counts};
use hotloop_source::NodeKind;

use crate::Project;

#[test]
fn a_header_with_a_bom_crlf_and_latin_1_serves_c_and_cpp() {
    let header = b"\xef\xbb\xbf/* caf\xe9 */\r\n#define AT(i) v[ \\\r\n i]\r\nstatic void clear(int *v, int n) {\r\n\
        #pragma GCC unroll 2\r\n  for (int i = 0; i < n; i++) AT(i /* \xe9 */\r\n) = AT(0) * 0; // \xe9\r\n}\r\n";
    let other = b"#include \"clear.h\"\nextern \"C\" void other(int *v) { clear(v, 2); }";
    let main = b"#include \"clear.h\"\nvoid other(int *);\nint main(void) { int v[3] = {0}; clear(v, 3); other(v); }";
    let project = Project::of_files(&[("main.c", main), ("other.cpp", other), ("clear.h", header)], &[]);
    let target = project.loop_at("for");
    let moved = data_movement(&project.bench(), target).unwrap();
    assert_eq!((moved.entries, moved.bytes_in, moved.bytes_out, moved.unseen), (2, 8, 20, vec![]));
    assert!(moved.arrays[0].place.as_ref().unwrap().ends_with("clear.h:4"));
    assert_eq!(trip_counts(&project.bench(), &[target]).unwrap()[0].total, 5);
}

#[test]
fn what_cannot_be_measured_is_refused_with_its_place() {
    let text =
        "#define DEFINE(name) void name(void) {}\nDEFINE(made)\nvoid declared(void);\nint main(void) { return 0; }";
    let project = Project::new("a.c", text, &[]);
    let model = &project.model;
    let find =
        |kind, name| model.node_ids().find(|&node| model[node].kind == kind && model[node].name == name).unwrap();
    for (node, expected) in [
        (project.function("made"), "a.c:2: cannot measure this: it is written inside a macro"),
        (
            find(NodeKind::Function, "declared"),
            "a.c:3: cannot measure this: it declares a function without defining it",
        ),
        (find(NodeKind::Return, ""), "a.c:4: cannot measure this: it is neither a loop nor a function's definition"),
    ] {
        let refusal = kernel_time(&project.bench(), node).unwrap_err().to_string();
        assert!(refusal.ends_with(expected), "{refusal}");
    }
}

#[test]
fn a_run_that_tells_nothing_is_an_error() {
    let measure = |main: &str| {
        let project =
            Project::new("a.c", format!("#include <unistd.h>\nvoid f(void) {{}}\nint main(void) {{ {main} }}"), &[]);
        kernel_time(&project.bench(), project.function("f"))
    };
    assert!(matches!(measure("f(); _exit(0);"), Err(Error::NoReport)));
    assert!(matches!(measure("return 2;"), Err(Error::Runner(hotloop_runner::Error::Failed { status: 2, .. }))));
}
