//! `-p`

use serde_json::{Value, json};

use crate::{Folder, assert_mentions, skip};

fn verdicts(folder: &Folder, line: &str) -> Vec<String> {
    let all: Value = serde_json::from_str(&folder.hotloop(&format!("analyze --json {line}")).result()).unwrap();
    let describe = |it: &Value| format!("{} {}", it["file"].as_str().unwrap(), it["verdict"].as_str().unwrap());
    let mut found: Vec<String> = all["loops"].as_array().unwrap().iter().map(describe).collect();
    found.sort();
    found
}

#[test]
fn each_entry_has_its_own_flags_and_folder() {
    let shifted = "int a[99];\nvoid NAME() { for (int i = 0; i < 90; i++) a[i + SHIFT] = a[i] + 1; }\n";
    let folder = Folder::with(&[
        ("src/one.c", format!("#include <shift.h>\nstatic {shifted}").as_bytes()),
        ("src/two.c", format!("namespace {{ {shifted} }}\nint main() {{}}").as_bytes()),
        ("my include/shift.h", b"#define SHIFT 1\n"),
        ("build/flags.rsp", b"\"-DSHIFT=(1 - 1)\"\r\n-DNAME=second"),
    ]);
    let entries = json!([
        {"directory": folder.0.path().join("src"), "file": "one.c",
         "command": "ccache /usr/bin/cc -I \"../my include\" -DNAME=first -MD -MF one.d -c one.c"},
        {"directory": ".", "file": "../src/two.c", "arguments": ["g++", "@flags.rsp", "-c", "../src/two.c"]},
    ]);
    folder.write("build/compile_commands.json", format!("\u{feff}{entries}"));
    assert_eq!(verdicts(&folder, "-p build"), ["src/one.c serial", "src/two.c parallel"]);
    assert_eq!(verdicts(&folder, "-p build/compile_commands.json src/one.c"), ["src/one.c serial"]);
    assert_mentions(&folder.hotloop("query f:FnDef -p build").result(), &["first", "second"]);

    assert_mentions(&folder.hotloop("analyze -p src").refusal(), &["CMAKE_EXPORT_COMPILE_COMMANDS", "--build"]);
    folder.write("src/compile_commands.json", "[{\"directory\": 1}]");
    assert_mentions(&folder.hotloop("analyze -p src").refusal(), &["is no compilation database", "line 1"]);
}

#[test]
fn a_template_that_another_program_has_otherwise_is_left_alone() {
    let header = "template <class T, int N> void halve(T *a) { for (int i = 0; i < N; i++) a[i] /= 2; }\n";
    let main = |n| format!("#include \"halve.h\"\nint a[64];\nint main() {{ halve<int, {n}>(a); }}\n");
    let folder = Folder::with(&[("halve.h", header.as_bytes())]);
    let sources = [("app.cpp", 64), ("like.cpp", 64), ("other.cpp", 32)];
    sources.iter().for_each(|&(name, n)| folder.write(name, main(n)));
    let entries = sources.map(|(name, _)| json!({"directory": ".", "arguments": ["g++", "-O2", "-c", name]}));
    folder.write("compile_commands.json", json!(entries).to_string());
    let summary = folder.hotloop("optimize -p . --program app --function halve -o out").result();
    assert_mentions(&summary, &["left alone: other.cpp may use this template with other arguments", "-l and -L"]);
}

#[test]
fn cmakes_links_are_followed_and_a_library_is_proved_for_any_caller() {
    let lists = "cmake_minimum_required(VERSION 3.16)\nproject(demo C)\nadd_library(work STATIC work.c)\n\
                 add_executable(apart apart.c)\nadd_executable(overlap overlap.c)\n\
                 target_link_libraries(apart work m)\ntarget_link_libraries(overlap work)\n\
                 target_precompile_headers(work PRIVATE <stddef.h> step.h)\n";
    let main = |call: &str| format!("void add(int *, int *, int);\nint a[99], b[99];\nint main(void) {{ {call}; }}\n");
    let folder = Folder::with(&[
        ("CMakeLists.txt", lists.as_bytes()),
        ("work.c", b"void add(int *to, int *from, int n) { for (int i = 0; i < n; i += STEP) to[i] += from[i]; }\n"),
        ("step.h", b"#define STEP 1\n"),
        ("apart.c", main("add(a, b, 90)").as_bytes()),
        ("overlap.c", main("add(a + 1, a, 90)").as_bytes()),
    ]);
    assert_eq!(verdicts(&folder, "apart.c work.c -DSTEP=1"), ["work.c parallel"]);
    for (generator, tool) in [("Unix Makefiles", "make"), ("Ninja", "ninja")] {
        if which::which("cmake").and(which::which(tool)).is_err() {
            skip(&format!("CMake or {tool} is not installed"));
            continue;
        }
        let quick = "-DCMAKE_C_COMPILER_WORKS=1 -DCMAKE_C_ABI_COMPILED=1";
        folder.shell(&format!("cmake -B {tool} -G '{generator}' -DCMAKE_EXPORT_COMPILE_COMMANDS=ON {quick}")).result();
        let before = folder.contents();
        let names = [format!("{tool}/apart\n"), format!("{tool}/overlap")];
        assert_mentions(
            &folder.hotloop(&format!("optimize -p {tool}")).refusal(),
            &["--program", &names[0], &names[1]],
        );
        assert_eq!(verdicts(&folder, &format!("-p {tool} --program apart")), ["work.c guarded"]);
        assert_eq!(verdicts(&folder, &format!("-p {tool}")), ["work.c guarded"]);
        assert!(folder.contents() == before, "the build folder was written to");
    }
}
