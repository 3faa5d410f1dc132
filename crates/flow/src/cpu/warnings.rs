//! Keeps generated code from failing a build in which warnings are errors.

use bstr::{BString, ByteSlice};
use hotloop_runner::Tree;
use hotloop_source::lex::code_tokens;
use hotloop_source::{File, Files, Span};

/// Where OpenMP is off, a variable that only a directive reads is unused.
const UNUSED: &str = "unused-variable";
/// Warnings of style, which generated code makes no effort to avoid.
const OF_STYLE: [&str; 12] = [
    "cast-align",
    "cast-qual",
    "conversion",
    "declaration-after-statement",
    "double-promotion",
    "float-equal",
    "old-style-cast",
    "shadow",
    "sign-conversion",
    "useless-cast",
    "vla",
    "zero-as-null-pointer-constant",
];

pub fn are_errors(tree: &Tree) -> bool {
    tree.all_flags().any(|flag| ["-Werror", "-Werror=all", "-Werror=unknown-pragmas"].contains(&flag.as_str()))
}

/// Those of [`OF_STYLE`] that the flags make errors of.
fn of_style(tree: &Tree) -> Vec<&'static str> {
    let has = |flag: String| tree.all_flags().any(|own| *own == flag);
    let is_error = |name: &str| has(format!("-Werror={name}")) || (has("-Werror".into()) && has(format!("-W{name}")));
    // In C, -Wconversion turns on -Wsign-conversion too.
    OF_STYLE
        .into_iter()
        .filter(|name| is_error(name) || (*name == "sign-conversion" && is_error("conversion")))
        .collect()
}

/// `text` between the lines that turn off `warnings` and restore them. `line` is what stands between two lines.
fn silenced(text: &[u8], warnings: &[&str], line: &[u8]) -> Vec<u8> {
    let ignored = warnings.iter().map(|name| format!("#pragma GCC diagnostic ignored \"-W{name}\"").into_bytes());
    let (push, pop) = (b"#pragma GCC diagnostic push".to_vec(), b"#pragma GCC diagnostic pop".to_vec());
    bstr::join(line, [push].into_iter().chain(ignored).chain([text.trim_ascii().to_vec(), pop]))
}

/// `text` is for the place of the loop at `span`.
pub fn quiet_loop(tree: &Tree, files: &Files, span: Span, text: BString) -> BString {
    let (original, mut warnings) = (files.text(span), of_style(tree));
    warnings.extend(are_errors(tree).then_some(UNUSED));
    let [new, old] = [&text[..], original].map(|text| Vec::from_iter(code_tokens(text, 0).map(|token| token.text)));
    if warnings.is_empty() || new == old {
        return text;
    }
    let file = &files[span.file];
    let line = &[file.newline().as_bytes(), file.indentation(span.start)].concat();
    let block = bstr::join(line, [&b"{"[..], &silenced(&text, &warnings, line), b"}"]);
    if new.windows(old.len()).any(|window| window == old) {
        return block.into();
    }
    let comment = b"} else { /* What only the original uses must not become unused. */";
    let choice = [b"if (1) ", block.strip_suffix(b"}").unwrap_or(&block), comment].concat();
    bstr::join(line, [&b"{"[..], &choice, original, b"}", b"}"]).into()
}

/// One of hotloop's headers, whose first comment stays first.
pub fn quiet_header(tree: &Tree, beside: &File, text: BString) -> BString {
    let (warnings, line) = (of_style(tree), beside.newline().as_bytes());
    match text.find("*/").filter(|_| !warnings.is_empty()).map(|at| text.split_at(at + 2)) {
        Some((comment, code)) => [comment, line, &silenced(code, &warnings, line), line].concat().into(),
        None => text,
    }
}
