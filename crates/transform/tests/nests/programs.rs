//! Rewrites a kernel step by step, and runs many kernels beside their originals in one build.

use bstr::{BString, ByteSlice};
use hotloop_analysis::{Analyzer, FpMode};
use hotloop_source::{Model, NodeId, NodeKind, apply_edits};
use hotloop_transform::rewrite::{self, Refusal, Subject};

use crate::scratch::Scratch;

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    C89,
    C99,
    Cpp,
}

impl Dialect {
    fn file_and_standard(self) -> (&'static str, &'static str) {
        match self {
            Dialect::C89 => ("k.c", "-std=c89"),
            Dialect::C99 => ("k.c", "-std=c99"),
            Dialect::Cpp => ("k.cpp", "-std=c++17"),
        }
    }
}

pub fn program(body: impl AsRef<[u8]>) -> BString {
    include_bytes!("program.c").replace("BODY", body).into()
}

/// Calls `work` with the loops of the functions whose names start with `kernel`, in the order of their text.
pub fn with_loops<T>(text: &[u8], dialect: Dialect, fp: FpMode, work: impl FnOnce(Subject, &[NodeId]) -> T) -> T {
    let (file, standard) = dialect.file_and_standard();
    let model =
        Model::parse_text(file, text, &[standard.into()]).unwrap_or_else(|why| panic!("{why}\n{}", text.as_bstr()));
    let program = hotloop_ir::lower(&model);
    let is_kernel = |&node: &NodeId| model[node].kind == NodeKind::Function && model[node].name.starts_with("kernel");
    let kernels = model.descendants(model.units()[0].root).filter(is_kernel);
    let loops: Vec<_> =
        kernels.flat_map(|it| model.descendants(it)).filter(|&node| model[node].kind.is_loop()).collect();
    work(Subject { model: &model, analyzer: &Analyzer::new(&program, fp), fp }, &loops)
}

/// A step is a rewrite's name, the number of a loop, and the rewrite's other arguments. `exact` may come first.
pub fn rewritten(text: &[u8], dialect: Dialect, step: &str) -> Result<BString, Refusal> {
    let (fp, step) = step.strip_prefix("exact ").map_or((FpMode::Reorder, step), |rest| (FpMode::Exact, rest));
    let (name, numbers) = step.split_once(' ').unwrap();
    let numbers: Vec<u32> = numbers.split(' ').map(|number| number.parse().unwrap()).collect();
    with_loops(text, dialect, fp, |subject, loops| {
        let (model, node, extra) = (subject.model, loops[numbers[0] as usize % loops.len()], numbers.get(1).copied());
        let other_loop = extra.map(|number| loops[number as usize % loops.len()]);
        let statement = |number: u32| model[model.body(node).unwrap()].children[number as usize];
        let edits = match name {
            "unroll" => rewrite::unroll(subject, node, extra),
            "tile" => rewrite::tile(subject, node, &numbers[1..]),
            "interchange" => rewrite::interchange(subject, node, other_loop),
            "fuse" => rewrite::fuse(subject, node, other_loop),
            "distribute" => rewrite::distribute(subject, node, extra.map(statement)),
            "accumulate" => rewrite::remove_array_accumulation(subject, node),
            _ => panic!("unknown step `{step}`"),
        }?;
        Ok(apply_edits(model.files(), &edits).unwrap().into_values().next().unwrap_or(text.into()))
    })
}

pub fn kernel_of(text: &[u8]) -> &bstr::BStr {
    text[text.find("`m` is odd").unwrap()..text.rfind("int main").unwrap()].as_bstr()
}

/// Each pair is a program before and after.
pub fn assert_same_output(dialect: Dialect, pairs: &[(BString, BString)]) {
    let scratch = Scratch::with(&[]);
    let (mut includes, mut calls) = (String::new(), String::new());
    for (number, text) in pairs.iter().flat_map(|(before, after)| [before, after]).enumerate() {
        scratch.write(&format!("{number}.h"), text.replace("kernel", format!("kernel{number}")));
        includes += &format!("#define main main{number}\n#include \"{number}.h\"\n#undef main\n");
        calls += &format!("main{number}(), printf(\"@\");\n");
    }
    let (file, standard) = dialect.file_and_standard();
    scratch.write(file, format!("{includes}int main(void) {{\n{calls}return 0;\n}}\n"));
    let compiler = if dialect == Dialect::Cpp { "g++" } else { "gcc" };
    let checks = "-pedantic-errors -fsanitize=signed-integer-overflow,bounds,null -fsanitize-undefined-trap-on-error";
    let output = scratch.run(&format!("{compiler} {standard} {checks} {file} -o all && timeout 60 ./all"));
    let outputs: Vec<_> = output.split_terminator('@').collect();
    assert_eq!(outputs.len(), 2 * pairs.len(), "{output}");
    for ((before, after), outputs) in pairs.iter().zip(outputs.chunks(2)) {
        assert!(outputs[0] == outputs[1], "the output changed:\n{}\n{}", kernel_of(before), kernel_of(after));
    }
}
