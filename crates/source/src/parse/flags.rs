//! Which of a compiler's flags Clang's parser is given.

use std::path::Path;

use crate::{Language, enables_openmp, is_opencl};

/// Flags with a value, which is joined to them or is the next argument.
const WITH_VALUE: &[&str] =
    &["-I", "-D", "-U", "-include", "-imacros", "-isystem", "-iquote", "-idirafter", "-isysroot", "--sysroot"];

/// The starts of flags that change a predefined macro, the grammar or the layout of types.
const MEANINGFUL: &[&str] = &[
    "-O",
    "--target=",
    "-m32",
    "-march=",
    "-mavx2",
    "-mavx512f",
    "-mfma",
    "-msse",
    "-pthread",
    "-nostdinc",
    "-stdlib=",
    "-trigraphs",
    "-fsigned-char",
    "-funsigned-char",
    "-fbracket-depth=",
    "-fshort-enums",
    "-fshort-wchar",
    "-fpack-struct",
    "-ffast-math",
    "-fno-exceptions",
    "-fno-rtti",
    "-fms-extensions",
    "-fgnu89-inline",
    "-fsingle-precision-constant",
];

/// The language of `source`, and the arguments to parse it with.
pub fn for_source(source: &Path, flags: &[String]) -> (Language, Vec<String>) {
    let has_c_ending = source.extension().is_some_and(|ending| ending == "c" || ending == "i")
        || (source.extension().is_some_and(|ending| ending == "h") && !flags.iter().any(|flag| flag.contains("++")));
    let is_c = flags.iter().rfind(|flag| *flag == "-xc" || *flag == "-xc++").map_or(has_c_ending, |it| it == "-xc");
    let (name, mut standard) = match is_c {
        true => ("c", "gnu17"),
        false if is_opencl(source) => ("cl", "cl1.2"),
        false => ("c++", "gnu++17"),
    };
    // Without warnings, Clang accepts the old C and the narrowing that GCC only warns of.
    let mut arguments: Vec<String> =
        ["-x", name, "-Wno-everything", "-ferror-limit=5", "-fbracket-depth=1024"].map(String::from).into();
    let mut flags = flags.iter();
    while let Some(flag) = flags.next() {
        if let Some(named) = flag.strip_prefix("-std=").or(flag.strip_prefix("--std=")) {
            standard = if name != "cl" && named.contains("++") != is_c { named } else { standard };
        } else if let Some(named) = flag.strip_prefix("-cl-std=") {
            standard = if name == "cl" { named } else { standard };
        } else if flag == "-ansi" && name != "cl" {
            standard = if is_c { "c89" } else { "c++98" };
        } else if enables_openmp(flag) {
            // With the flag itself, libclang hides the bodies of OpenMP regions. Any `-U` overrides the macro.
            arguments.insert(0, "-D_OPENMP=201511".into());
        } else if flag == "-mavx" || WITH_VALUE.iter().chain(MEANINGFUL).any(|start| flag.starts_with(start)) {
            arguments.push(flag.clone());
            if WITH_VALUE.contains(&flag.as_str()) {
                arguments.extend(flags.next().cloned());
            }
        }
    }
    arguments.push(format!("-std={standard}"));
    let language = match name {
        "c" => Language::C(year_of(standard)),
        "cl" => Language::C(1999),
        _ => Language::Cpp(year_of(standard)),
    };
    (language, arguments)
}

fn year_of(standard: &str) -> u16 {
    match standard.get(standard.len().saturating_sub(2)..).unwrap_or_default() {
        "89" | "90" | "09" => 1989,
        "98" | "03" => 1998,
        "99" | "9x" => 1999,
        "11" | "0x" | "1x" => 2011,
        "14" | "1y" => 2014,
        "17" | "18" | "1z" => 2017,
        "20" | "2a" => 2020,
        _ => 2023,
    }
}
