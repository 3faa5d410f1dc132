use hotloop_runner::{Compiler, Error, Recipe, Workload};
use hotloop_source::Edit;

use crate::{Project, compilers};

#[test]
fn a_mixed_program_in_several_folders_builds_from_its_copy() {
    let main = r#"#include <cstdio>
        #include <limit.h>
        #include "../common/root.h"
        #ifndef __clang__
        #include "only_gcc.h"
        #endif
        int main() { std::printf("%g %s", root(LIMIT), __FILE__); }"#;
    // ccache ignores the flag that sets `__FILE__`, and would answer with an earlier run's folder.
    let main = format!("{main} // {:?}", std::time::SystemTime::now());
    let files = [
        ("app/main.cpp", main.as_str()),
        ("app/only_gcc.h", ""),
        ("common/root.h", r#"extern "C" double root(double);"#),
        ("common/root.c", "#include <math.h>\ndouble root(double class) { return cbrt(class); }"),
        ("my headers/limit.h", "#define LIMIT 27"),
    ];
    let project = Project::new(&files, &["-I", "HOME/my headers", "-std=c99", "-std=c++11"]);
    assert_eq!(project.tree.flags[0], "-Imy headers");
    std::fs::remove_dir_all(&project.home).unwrap();
    for compiler in compilers() {
        let outcome = project.run(&Recipe::new(&compiler, &project.tree), Workload::default()).unwrap();
        assert_eq!(outcome.stdout, format!("3 {}/app/main.cpp", project.home.display()));
    }
}

#[test]
fn an_edit_to_a_header_reaches_the_build_and_not_the_user() {
    let project =
        Project::new(&[("a.c", "#include \"n.h\"\nint main(void) { return N; }"), ("n.h", "#define N 1")], &[]);
    let (header, _) = project.program.files.iter().find(|(_, file)| file.path.ends_with("n.h")).unwrap();
    let edited =
        project.tree.edited(&[Edit::new(hotloop_source::Span { file: header, start: 10, end: 11 }, "7")]).unwrap();
    let compiler = &compilers()[0];
    let ending = |tree| project.run(&Recipe::new(compiler, tree), Workload::default()).unwrap().ending.to_string();
    assert_eq!([ending(&project.tree), ending(&edited)], ["exit status 1", "exit status 7"]);
    assert_eq!(project.read("n.h"), "#define N 1");
}

#[test]
fn remarks_tell_which_loop_was_vectorised_after_lines_have_moved() {
    let text = "void f(float *restrict a, int n) {
        for (int i = 0; i < n; i++) a[i] *= 2;
        for (int i = 1; i < n; i++) a[i] = a[i] / a[i - 1];
    }
    int main(void) { return 0; }";
    let project = Project::new(&[("a.c", text)], &["-O3"]);
    let [first, second] = [0, 1].map(|index| project.program.loops[index].span);
    let tree = project.tree.edited(&[Edit::new(first.before(), "\n\n\n")]).unwrap();
    for compiler in compilers() {
        let executable = project.builder.build(&Recipe::new(&compiler, &tree)).unwrap();
        assert_eq!([first, second].map(|span| executable.vectorised_in(&tree, span)), [true, false], "{compiler:?}");
    }
}

#[test]
fn a_failed_link_shows_the_linkers_words() {
    let project = Project::new(&[("a.c", "int absent(void);\nint main(void) { return absent(); }")], &[]);
    let error = project.builder.build(&Recipe::new(&compilers()[0], &project.tree)).unwrap_err();
    assert!(error.to_string().contains("absent"), "{error}");
}

#[test]
fn only_a_compiler_is_taken_for_one() {
    for name in ["no-such-compiler", "true", ""] {
        assert!(matches!(Compiler::choose(name), Err(Error::UnknownCompiler(_))), "{name}");
    }
}
