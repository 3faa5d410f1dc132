//! The pragmas for high-level synthesis. Their macros are expanded here, as a printed kernel has none of the user's.

use bstr::ByteSlice;
use hotloop_source::lex::tokens;
use hotloop_source::{Model, Pragma};

/// What Intel's FPGA compilers take before a loop.
const INTEL: [&str; 11] = [
    "unroll",
    "nounroll",
    "ii",
    "ivdep",
    "loop_coalesce",
    "max_concurrency",
    "max_interleaving",
    "speculated_iterations",
    "disable_loop_pipelining",
    "nofusion",
    "loop_fuse",
];
const DEEPEST_MACRO: u32 = 8;

pub(super) fn of(model: &Model) -> Vec<Pragma> {
    let is_for_hls =
        |it: &&Pragma| it.words().next().is_some_and(|word| word.eq_ignore_ascii_case("hls") || INTEL.contains(&word));
    let with_values = |it: &Pragma| Pragma { text: expanded(model, it, &it.text, DEEPEST_MACRO), ..it.clone() };
    model.pragmas().iter().filter(is_for_hls).map(with_values).collect()
}

fn expanded(model: &Model, pragma: &Pragma, text: &str, depth: u32) -> String {
    let (mut result, mut end) = (String::new(), 0);
    for token in tokens(text.as_bytes(), 0) {
        // Neither the pragma's name nor an option's is a macro.
        let is_name = (end == 0 && depth == DEEPEST_MACRO) || text[token.range.end..].trim_start().starts_with('=');
        let word = token.text.to_str_lossy();
        result += &text[end..token.range.start];
        match (!is_name && depth > 0).then(|| replacement(model, pragma, &word)).flatten() {
            Some(value) => result += &expanded(model, pragma, &value, depth - 1),
            None => result += &word,
        }
        end = token.range.end;
    }
    result
}

fn replacement(model: &Model, pragma: &Pragma, name: &str) -> Option<String> {
    model.macro_value(model.units().iter().find(|unit| unit.files.contains(&pragma.span.file))?, name)
}
