//! `loop_to_function`, `parallelize` and the single-precision rewrites, held against the original program.
//!
//! A source marks a loop on its first line: `/*= text */` if the rewrite must add that text, and `/*! words */` if it
//! must be refused with those words. All its rewrites are made together.

mod examples;
mod precision;

use std::path::Path;

use bstr::{BString, ByteSlice};
use hotloop_analysis::{Analyzer, FpMode};
use hotloop_source::query::Outline;
use hotloop_source::{Edit, Model, NodeId, apply_edits};
use hotloop_transform::rewrite::{Refusal, Rewritten, Subject, loop_to_function, parallelize};

use crate::scratch::Scratch;

/// A program in a folder.
struct Project {
    scratch: Scratch,
    sources: Vec<String>,
    flags: &'static str,
    fp: FpMode,
}

impl Project {
    fn new(files: &[(&str, &[u8])], flags: &'static str) -> Project {
        let scratch = Scratch::with(&[]);
        files.iter().for_each(|(name, text)| scratch.write(name, text));
        let sources = files.iter().map(|(name, _)| name.to_string()).filter(|name| !name.ends_with(".h")).collect();
        Project { scratch, sources, flags, fp: FpMode::Reorder }
    }

    fn from_files(names: &[&str], flags: &'static str) -> Project {
        Project::from_folder("tests/transform/functions", names, flags)
    }

    fn from_folder(folder: &str, names: &[&str], flags: &'static str) -> Project {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
        let texts: Vec<Vec<u8>> = names.iter().map(|name| std::fs::read(folder.join(name)).unwrap()).collect();
        Project::new(&names.iter().copied().zip(texts.iter().map(Vec::as_slice)).collect::<Vec<_>>(), flags)
    }

    fn output(&self, arguments: &str) -> String {
        let compiler = if self.sources[0].ends_with(".c") { "gcc" } else { "g++" };
        let (flags, sources) = (self.flags, self.sources.join(" "));
        self.scratch.run(&format!("{compiler} -fopenmp {flags} {sources} -lm && OMP_NUM_THREADS=2 ./a.out {arguments}"))
    }

    /// Makes the edits, identical ones once, and returns the text of the files that they change.
    fn edit(&self, make: impl FnOnce(Subject) -> Vec<Edit>) -> BString {
        let flags: Vec<String> = self.flags.split_whitespace().chain(["-fopenmp"]).map(String::from).collect();
        let sources: Vec<_> = self.sources.iter().map(|name| self.scratch.path(name)).collect();
        let model = Model::parse(&sources, &flags).unwrap();
        let program = hotloop_ir::lower(&model);
        let mut edits = Vec::new();
        for edit in make(Subject { model: &model, analyzer: &Analyzer::new(&program, self.fp), fp: self.fp }) {
            if !edits.contains(&edit) {
                edits.push(edit);
            }
        }
        let files = apply_edits(model.files(), &edits).unwrap();
        files.iter().for_each(|(&file, text)| std::fs::write(&model.files()[file].path, text).unwrap());
        files.into_values().collect()
    }

    /// `rewrite` gets each marked loop, and a name for it.
    fn check(&self, rewrite: impl Fn(Subject, NodeId, &str) -> Rewritten) -> BString {
        let (expected, mut failures) = (self.output(""), Vec::new());
        let text = self.edit(|subject| {
            let mut edits = Vec::new();
            for (node, line, is_refused, words) in marked_loops(subject.model) {
                let outcome = rewrite(subject, node, &format!("loop{line}"));
                let text = match &outcome {
                    Ok(edits) => edits.iter().map(|edit| edit.text.to_string()).collect(),
                    Err(why) => why.to_string(),
                };
                // The marks are in the moved text too.
                let text = text.replace(&format!("/*= {words} */"), "");
                if outcome.is_err() != is_refused || !text.contains(&words) {
                    failures.push(format!("line {line} should have `{words}`:\n{text}"));
                }
                edits.extend(outcome.unwrap_or_default());
            }
            edits
        });
        assert!(failures.is_empty(), "{}", failures.join("\n\n"));
        self.edit(|_| Vec::new());
        assert_eq!(self.output(""), expected, "{text}");
        text
    }
}

fn loops(model: &Model) -> Vec<NodeId> {
    let outline = Outline::new(model);
    outline.ids().filter_map(|id| outline[id].node).filter(|&node| model[node].kind.is_loop()).collect()
}

fn marked_loops(model: &Model) -> Vec<(NodeId, u32, bool, String)> {
    let mark = |node: NodeId| {
        let span = model[node].span?;
        let line = model.files()[span.file].bytes()[span.start as usize..].lines().next()?.to_str_lossy();
        let (kind, words) = line.rsplit_once("/*")?.1.split_once(" */")?.0.split_once(' ')?;
        matches!(kind, "=" | "!").then(|| (node, model.files().position(span).line, kind == "!", words.to_string()))
    };
    let mut marked: Vec<_> = loops(model).into_iter().filter_map(mark).collect();
    marked.dedup_by_key(|(_, line, ..)| *line);
    assert!(!marked.is_empty());
    marked
}

#[test]
fn moves_loops_of_c() {
    Project::from_files(&["moved.c"], "").check(loop_to_function);
}

#[test]
fn moves_loops_of_c89_without_new_warnings() {
    Project::from_files(&["moved89.c"], "-std=c89 -Wall -Wextra -pedantic -Werror").check(loop_to_function);
}

#[test]
fn moves_loops_of_cpp() {
    Project::from_files(&["moved.cpp", "grid.h"], "-std=c++20").check(loop_to_function);
}

#[test]
fn moves_loops_that_use_the_standard_library() {
    Project::from_files(&["library.cpp"], "").check(loop_to_function);
}

#[test]
fn keeps_line_ends_comments_and_encoding() {
    let source =
        b"int printf(const char *, ...);\r\n\r\n// caf\xe9\r\nint main(void) {\r\n\tint s = 0;\r\n\tif (1)\r\n\
        \t\tfor (int i = 0; i < 9; i++) /*= s */\r\n\t\t\ts += i; // \xfc\r\n\tprintf(\"%d\", s);\r\n}\r\n";
    let expected = b"int printf(const char *, ...);\r\n\r\n/* hotloop: a loop from main. */\r\n\
        static int loop7(int s) {\r\n\tfor (int i = 0; i < 9; i++) /*= s */\r\n\t\ts += i;\r\n\treturn s;\r\n}\r\n\r\n\
        // caf\xe9\r\nint main(void) {\r\n\tint s = 0;\r\n\tif (1)\r\n\t\ts = loop7(s); // \xfc\r\n\
        \tprintf(\"%d\", s);\r\n}\r\n";
    assert_eq!(Project::new(&[("a.c", source)], "").check(loop_to_function), expected.as_bstr());
}

#[test]
fn refuses_bad_arguments() {
    let source = b"#include <stdlib.h>\n#define M 1\nint g;\nvoid f(int *a) { for (int i = 0; i < 9; i++) a[i] = i; }";
    Project::new(&[("a.c", source)], "").edit(|subject| {
        let the_loop = loops(subject.model)[0];
        let refused = |outcome: Rewritten, words: &str| match outcome {
            Err(Refusal::Unsuitable(why)) => assert!(why.contains("a.c") && why.contains(words), "{why}"),
            other => panic!("{other:?} should have `{words}`"),
        };
        for name in ["", "2x", "a b", "int", "__x"] {
            refused(loop_to_function(subject, the_loop, name), "not a valid");
        }
        for name in ["M", "g", "f", "a", "i"] {
            refused(loop_to_function(subject, the_loop, name), "is taken");
        }
        refused(loop_to_function(subject, the_loop, "qsort"), "would not compile");
        refused(parallelize(subject, the_loop, Some(0), None), "number of threads");
        for schedule in ["fast", "dynamic,0", "auto,2", "static,1) x("] {
            refused(parallelize(subject, the_loop, None, Some(schedule)), "is not a schedule");
        }
        for node in subject.model.node_ids().filter(|&node| node != the_loop) {
            refused(loop_to_function(subject, node, "k"), "not a loop");
            refused(parallelize(subject, node, None, None), "not a loop");
        }
        Vec::new()
    });
}

#[test]
fn shares_loops_among_threads() {
    // More threads than the environment allows, which the copies of a histogram must have room for.
    let project = Project::from_files(&["threads.c"], "-fsanitize=address");
    project.check(|subject, node, _| parallelize(subject, node, Some(5), Some("dynamic, 16")));
}

#[test]
fn a_simple_loop_gains_one_line() {
    let source = "int a[9];\nint main(void) {\n  for (int i = 0; i < 9; i++) /*= omp */\n    a[i] = i;\n}\n";
    let text = Project::new(&[("a.c", source.as_bytes())], "")
        .check(|subject, node, _| parallelize(subject, node, None, None));
    assert_eq!(text, source.replace("  for", "  #pragma omp parallel for schedule(static)\n  for"));
}

#[test]
fn support_code_comes_once_over_several_versions() {
    let project = Project::from_files(&["twice.cpp"], "");
    let (expected, mut text) = (project.output(""), BString::default());
    for name in ["first", "second"] {
        text = project.edit(|subject| {
            let model = subject.model;
            let node = loops(model).into_iter().find(|&it| model.ancestors(it).any(|outer| model[outer].name == name));
            parallelize(subject, node.unwrap(), None, None).unwrap()
        });
    }
    assert_eq!(["#define HL_GUARD_H", "&hl_data()", "hl2_"].map(|it| text.find_iter(it).count()), [1, 2, 0], "{text}");
    assert_eq!(project.output(""), expected);
}

#[test]
fn exact_arithmetic_forbids_a_reordered_sum() {
    let source = b"double a[9], s;\nint main(void) {\nfor (int i = 0; i < 9; i++) s += a[i]; /*! `s` */\n}";
    let project = Project { fp: FpMode::Exact, ..Project::new(&[("a.c", source)], "") };
    project.check(|subject, node, _| parallelize(subject, node, None, None));
}
