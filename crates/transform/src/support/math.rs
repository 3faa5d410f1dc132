//! `hotloop_math.h`, made of the functions that a design calls.
//!
//! Each paragraph of the files in `include/math` defines one name. Functions are written once, for `double`: the
//! `float` version `hl_NAMEf` is the same text with `float` types, literals and callees, unless a paragraph defines it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use minijinja::{Environment, context};

macro_rules! both_precisions {
    ($($name:literal)*) => { &[$($name, concat!($name, "f")),*] };
}

/// The C names of the math functions that have a vector version, `hl_NAME`. Compilers vectorise `sqrt`, `fabs`,
/// `copysign`, `fma`, `floor`, `ceil`, `trunc` and `rint` themselves.
pub const VECTOR_MATH: &[&str] = both_precisions!(
    "fmin" "fmax" "round" "hypot" "exp" "exp2" "expm1" "log" "log2" "log10" "log1p" "pow" "erf" "erfc"
    "sinh" "cosh" "tanh" "asin" "acos" "atan" "atan2" "sin" "cos" "tan" "cbrt" "asinh" "acosh" "atanh"
);

/// Those of [`VECTOR_MATH`] whose results are the C library's, bit for bit.
pub const EXACT_VECTOR_MATH: &[&str] = both_precisions!("fmin" "fmax" "round");

/// The functions taken from libmvec, each with the version of glibc 2 that first has it. The trigonometric ones need a
/// slow path for huge arguments, which code without branches would take every time. For `erf` and `erfc`, libmvec's
/// tables beat the inline versions, which serve where it is out of reach.
const LIBMVEC: &[(u32, &[&str])] = &[
    (22, both_precisions!("sin" "cos")),
    (35, both_precisions!("tan" "cbrt" "asinh" "acosh" "atanh")),
    (35, &["erf", "erfc"]),
];

const TEMPLATE: &str = include_str!("../../include/hotloop_math.h.jinja");

static PARAGRAPHS: LazyLock<BTreeMap<&str, &str>> = LazyLock::new(|| {
    let files = [
        include_str!("../../include/math/atan.h"),
        include_str!("../../include/math/basic.h"),
        include_str!("../../include/math/double_constants.h"),
        include_str!("../../include/math/exp.h"),
        include_str!("../../include/math/float_constants.h"),
        include_str!("../../include/math/log.h"),
    ];
    let paragraphs = files.into_iter().flat_map(|file| file.trim_end().split("\n\n"));
    paragraphs.filter_map(|paragraph| Some((defined_name(paragraph)?, paragraph))).collect()
});

/// The text of a `hotloop_math.h` that defines `hl_NAME` for each of `names`, which are from [`VECTOR_MATH`].
pub fn math_header<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let (mut library, mut inline, mut definitions, mut seen) = (Vec::new(), Vec::new(), Vec::new(), BTreeSet::new());
    for name in BTreeSet::from_iter(names) {
        if let Some((glibc, _)) = LIBMVEC.iter().find(|(_, names)| names.contains(&name)) {
            let is_float = name.strip_suffix('f').is_some_and(|stem| VECTOR_MATH.contains(&stem));
            library.push(context! { name, glibc, type => if is_float { "float" } else { "double" } });
        }
        let function = format!("hl_{name}");
        if definition(&function).is_some() {
            inline.push(name);
            define(&function, &mut seen, &mut definitions);
        }
    }
    let mut environment = Environment::new();
    environment.set_trim_blocks(true);
    environment.set_keep_trailing_newline(true);
    environment.render_str(TEMPLATE, context! { library, inline, definitions }).expect("the template is valid")
}

/// Adds the definition of `name`, if it has one, after those of the names that it uses.
fn define(name: &str, seen: &mut BTreeSet<String>, definitions: &mut Vec<String>) {
    if seen.insert(name.to_owned())
        && let Some(text) = definition(name)
    {
        tokens(split_comment(&text).1).for_each(|token| define(token, seen, definitions));
        definitions.push(text);
    }
}

fn definition(name: &str) -> Option<String> {
    let as_float = || Some(to_float(PARAGRAPHS.get(name.strip_suffix('f').or(name.strip_suffix("_F"))?)?));
    PARAGRAPHS.get(name).map(|text| text.to_string()).or_else(as_float)
}

fn to_float(paragraph: &str) -> String {
    let convert = |token: &str| match token {
        "double" => "float".to_owned(),
        "__builtin_memcpy" | "__builtin_constant_p" => token.to_owned(),
        _ if token.starts_with("HL_") && PARAGRAPHS.contains_key(token) => format!("{token}_F"),
        _ if token.starts_with("__builtin_") || token.contains('.') || PARAGRAPHS.contains_key(token) => {
            format!("{token}f")
        }
        _ => token.to_owned(),
    };
    let (comment, code) = split_comment(paragraph);
    comment.to_owned() + &tokens(code).map(convert).collect::<String>()
}

fn defined_name(paragraph: &str) -> Option<&str> {
    tokens(split_comment(paragraph).1)
        .take_while(|token| *token != "(")
        .filter(|token| token.starts_with("hl_") || token.starts_with("HL_"))
        .last()
}

/// A paragraph's leading comment, and its code.
fn split_comment(paragraph: &str) -> (&str, &str) {
    paragraph.split_at(paragraph.find("*/").map_or(0, |at| at + 2))
}

/// Identifiers, numbers, and each other character alone.
fn tokens(mut code: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let word = code.find(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '.').unwrap_or(code.len());
        let token;
        (token, code) = code.split_at(word.max(code.chars().next()?.len_utf8()));
        Some(token)
    })
}
