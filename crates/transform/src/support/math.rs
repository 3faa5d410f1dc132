//! `hotloop_math.h`, cut down to the functions that a design calls.

use std::collections::BTreeSet;

/// The C names of the math functions that have a vector version, `hl_NAME`.
pub const VECTOR_MATH: &[&str] = &[];

/// Those of [`VECTOR_MATH`] whose results are the C library's, bit for bit.
pub const EXACT_VECTOR_MATH: &[&str] = &[];

/// Paragraphs, each after those that it uses. The first line of one that is not a comment names what it defines.
const LIBRARY: &[&str] = &[];

const FRAME: &str = include_str!("../../include/hotloop_math.h");

/// The text of a `hotloop_math.h` that defines `hl_NAME` for each of `names`.
pub fn math_header<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let mut wanted: BTreeSet<String> = names.into_iter().map(|name| format!("hl_{name}")).collect();
    let mut kept = Vec::new();
    for paragraph in LIBRARY.iter().rev().flat_map(|file| file.trim_end().rsplit("\n\n")) {
        if defined_name(paragraph).is_some_and(|name| wanted.contains(name)) {
            wanted.extend(words(paragraph).map(str::to_owned));
            kept.push(paragraph);
        }
    }
    kept.reverse();
    FRAME.replace("/* FUNCTIONS */", &kept.join("\n\n"))
}

fn defined_name(paragraph: &str) -> Option<&str> {
    let code = paragraph.strip_prefix("/*").and_then(|rest| rest.split_once("*/")).map_or(paragraph, |(_, code)| code);
    let (head, _) = code.split_once('(')?;
    words(head).last()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}
