//! A Makefile in which users' paths and flags stay text, to `make` and to the shell.

use std::path::{Path, PathBuf};

use hotloop_source::OwnFlags;
use minijinja::context;

/// A compiler, and the sources in its language.
pub struct Tool {
    pub command: String,
    pub flags: Vec<String>,
    pub sources: Vec<PathBuf>,
}

/// It has at least one of the two tools.
pub struct Build {
    pub c: Option<Tool>,
    pub cpp: Option<Tool>,
    pub own_flags: OwnFlags,
    pub link_flags: Vec<String>,
}

impl Build {
    /// The flags that only `source` has, as words of a recipe that each follow a blank.
    pub fn own_words(&self, source: &Path) -> String {
        self.own_flags.get(source).into_iter().flatten().map(|flag| format!(" {}", word(flag))).collect()
    }
}

/// `files` are the sources and headers, a change to any of which needs a new build.
pub fn makefile(build: &Build, files: &[&Path]) -> String {
    let tools = [(&build.c, "CC", "CFLAGS"), (&build.cpp, "CXX", "CXXFLAGS")];
    let tools: Vec<_> = tools.iter().filter_map(|(tool, name, flags)| Some((tool.as_ref()?, name, flags))).collect();
    let (mut variables, mut objects, mut linked, mut link) = (Vec::new(), Vec::new(), Vec::new(), String::new());
    for (index, &(tool, name, flags)) in tools.iter().enumerate() {
        variables.push((*name, value(std::slice::from_ref(&tool.command))));
        variables.push((*flags, value(&tool.flags)));
        link = format!("$({name}) $({flags})");
        // The last tool compiles its plain sources as it links.
        for (source, own) in tool.sources.iter().map(|source| (source_word(source), build.own_words(source))) {
            if index + 1 == tools.len() && own.is_empty() {
                linked.push(source);
            } else {
                linked.push(format!("program-{}.o", objects.len() + 1));
                objects.push(context!(compile => format!("$({name}){own} $({flags})"), source, name => linked.last()));
            }
        }
    }
    variables.push(("LDLIBS", value(&build.link_flags)));

    let names: Vec<_> = files.iter().map(|file| file.to_string_lossy()).collect();
    let is_plain = |name: &str| name.chars().all(|c| c.is_alphanumeric() || "._-+/".contains(c));
    let inputs = if names.iter().all(|name| is_plain(name)) { names.join(" ") + " Makefile" } else { String::new() };
    minijinja::render!(include_str!("Makefile.j2"), variables, inputs, objects, link, linked => linked.join(" ")) + "\n"
}

pub fn source_word(path: &Path) -> String {
    let name = path.to_string_lossy();
    word(&if name.starts_with(['-', '@']) { format!("./{name}") } else { name.into() })
}

/// One word of a recipe.
fn word(text: &str) -> String {
    if !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "._-+/=,:".contains(c)) {
        return text.into();
    }
    format!("'{}'", text.replace('\'', r"'\''").replace('$', "$$").replace('\n', " "))
}

/// The words of a variable, where `#` would start a comment. The empty quotes part it from a backslash of the user's.
pub fn value(words: &[String]) -> String {
    words.iter().map(|text| word(text).replace('#', r"''\#")).collect::<Vec<_>>().join(" ")
}
