//! How one source is compiled, and which flags all the sources of a program share.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use hotloop_offload::command_line::Flag;
use hotloop_runner::{paths, users_build};
use hotloop_source::enables_openmp;
use hotloop_source::lex::included_names;

use crate::place::utf8;
use crate::{Place, Result};

/// Flags whose value is a folder of headers, or one header.
const HEADER_FLAGS: [&str; 6] = ["-I", "-iquote", "-idirafter", "-isystem", "-include", "-imacros"];
/// The starts of flags that write more files, or that only dress the compiler's messages.
const IDLE: &[&str] = &[
    "-M",
    "-Wp,-M",
    "-save-temps",
    "-fdiagnostics-",
    "-fcolor-diagnostics",
    "-Winvalid-pch",
    "-fpch-",
    "-include-pch",
    "-frandom-seed",
    "-gsplit-dwarf",
    "-dump",
];
/// They only define more behaviour. A rewrite may move code between sources, so all get those that any has.
const LENIENT: [&str; 3] = ["-fwrapv", "-fno-strict-aliasing", "-fno-strict-overflow"];

#[derive(Clone, Debug)]
pub struct Compilation {
    pub compiler: PathBuf,
    /// Where the compiler runs.
    pub folder: PathBuf,
    /// Absolute.
    pub source: PathBuf,
    pub is_cpp: bool,
    pub flags: Vec<Flag>,
}

/// Each flag with its value.
pub type Flags = Vec<Vec<String>>;

pub fn is_idle(flag: &Flag) -> bool {
    flag.starts_with(IDLE) || flag.0[0] == "-v"
}

/// `flags` with the headers that CMake precompiles included one by one, as its own file makes system headers of them.
pub fn without_precompilation(flags: &[Flag], folder: &Path) -> Vec<Flag> {
    let (mut plain, mut rest) = (Vec::new(), flags.iter());
    while let Some(flag) = rest.next() {
        let header = match flag.value("-Xclang").and_then(|word| word.to_str()) {
            Some("-include") => rest.next().and_then(|next| next.value("-Xclang")),
            Some("-include-pch") => {
                rest.next();
                continue;
            }
            _ => flag.value("-include").filter(|_| !is_idle(flag)),
        };
        let include = |header: &Path| Flag(vec!["-include".into(), header.into()]);
        match header.map(Path::new) {
            Some(header) if header.file_stem().is_some_and(|stem| stem == "cmake_pch") => {
                let text = std::fs::read(folder.join(header)).unwrap_or_default();
                plain.extend(included_names(&text).map(|(name, _)| include(name)));
            }
            Some(header) => plain.push(include(header)),
            None => plain.push(flag.clone()),
        }
    }
    plain
}

impl Compilation {
    fn header_flag(&self, flag: &Flag) -> Option<(&'static str, PathBuf)> {
        let (name, value) = HEADER_FLAGS.into_iter().find_map(|name| Some((name, flag.value(name)?)))?;
        let path = paths::resolve(&self.folder, Path::new(value));
        // A header that is not there is found on the search path.
        (path.exists() || !matches!(name, "-include" | "-imacros")).then_some((name, path))
    }

    /// The folders and headers that its flags name.
    pub fn header_paths(&self) -> Vec<PathBuf> {
        self.flags.iter().filter_map(|flag| Some(self.header_flag(flag)?.1)).collect()
    }

    /// Compiles it afresh, for its symbols alone.
    pub fn object(&self) -> Option<Vec<u8>> {
        let flags = self.flags.iter().filter(|flag| !is_idle(flag) && !flag.is_for_linking());
        let last = ["-w", "-O0", "-g0", "-fno-lto", "-x", if self.is_cpp { "c++" } else { "c" }].map(Into::into);
        let arguments = flags.flat_map(|flag| flag.0.clone()).chain(last).chain([self.source.clone().into()]);
        users_build::object(&self.compiler, &self.folder, arguments).ok()
    }

    /// Its flags for a compiler that runs at the top of `place`.
    pub fn flags_from(&self, place: &Place) -> Result<Flags> {
        let mut flags = Flags::new();
        let has_c_ending = self.source.extension().is_some_and(|ending| ending == "c");
        let has_cpp_ending =
            self.source.extension().is_some_and(|it| ["cc", "cpp", "cxx"].iter().any(|own| it == *own));
        if !if self.is_cpp { has_cpp_ending } else { has_c_ending } {
            flags.push(vec![if self.is_cpp { "-xc++" } else { "-xc" }.into()]);
        }
        for flag in self.flags.iter().filter(|flag| !is_idle(flag) && !flag.is_for_linking()) {
            let words: Vec<String> = match self.header_flag(flag).map(|(name, path)| (name, place.inward(&path))) {
                // A design's folder has no copy of the system's headers.
                Some(("-isystem", path)) if place.is_lasting(&path) => {
                    vec!["-isystem".into(), utf8(place.outward(&path).as_os_str())?]
                }
                Some(("-I" | "-isystem", path)) => vec![format!("-I{}", utf8(place.shortened(&path).as_os_str())?)],
                Some((name, path)) => vec![name.into(), utf8(place.shortened(&path).as_os_str())?],
                None => flag.0.iter().map(|word| place.outward_text(word)).collect::<Result<_>>()?,
            };
            let is_macro = matches!(words[0].as_str(), "-D" | "-U");
            // The C driver only warns of a standard that is for the other language.
            if words[0].strip_prefix("-std=").is_none_or(|name| name.contains("++") == self.is_cpp) {
                flags.push(if is_macro { vec![words.concat()] } else { words });
            }
        }
        Ok(flags)
    }
}

/// Flags of different families mean the same in any order.
fn family(flag: &[String]) -> String {
    let name = flag[0].split(['=', '(']).next().unwrap_or_default();
    match name.get(..2).unwrap_or(name) {
        "-D" | "-U" => format!("-D{}", &name[2..]),
        "-I" | "-i" => "-I".into(),
        "-O" | "-g" | "-W" | "-x" => name[..2].into(),
        _ if name.contains("math") => "math".into(),
        _ if name.eq_ignore_ascii_case("-fpic") || name.eq_ignore_ascii_case("-fpie") => "-fpic".into(),
        _ => name.replacen("no-", "", 1),
    }
}

/// The flags that all of `lists` share, and what each has before those.
pub fn divide(lists: &[Flags]) -> (Vec<String>, Vec<Vec<String>>) {
    let by_family = |list: &Flags| {
        let mut families: BTreeMap<String, Flags> = BTreeMap::new();
        list.iter().for_each(|flag| families.entry(family(flag)).or_default().push(flag.clone()));
        families
    };
    let sorted: Vec<_> = lists.iter().map(by_family).collect();
    let is_shared = |flag: &&Vec<String>| {
        let family = family(flag);
        // The link would take its objects for sources.
        family != "-x" && sorted.iter().all(|families| families.get(&family) == sorted[0].get(&family))
    };
    let mut shared: Vec<String> = lists.iter().take(1).flatten().filter(is_shared).flatten().cloned().collect();
    let mut own: Vec<Vec<String>> =
        lists.iter().map(|list| list.iter().filter(|flag| !is_shared(flag)).flatten().cloned().collect()).collect();
    shared.extend(LENIENT.into_iter().map(String::from).filter(|flag| own.iter().any(|list| list.contains(flag))));
    // A design gives -fopenmp to every source, which must not let in code that the analysis has not seen.
    let has_openmp = |list: &Vec<String>| list.iter().any(|flag| enables_openmp(flag));
    if own.iter().any(has_openmp) {
        own.iter_mut().filter(|list| !has_openmp(list)).for_each(|list| list.push("-U_OPENMP".into()));
    }
    (shared, own)
}

#[test]
fn flags_that_override_each_other_stay_together() {
    let check = |lists: [&str; 2], shared: &str, own: [&str; 2]| {
        let found = divide(&lists.map(|list| list.split(' ').map(|flag| vec![flag.to_owned()]).collect()));
        assert_eq!(
            (found.0.join(" "), Vec::from_iter(found.1.iter().map(|it| it.join(" ")))),
            (shared.into(), own.map(String::from).into())
        );
    };
    check(["-fPIC -O2 -DA -Ia", "-O2 -DA -DB -Ia"], "-O2 -DA -Ia", ["-fPIC", "-DB"]);
    check(["-O2 -O0 -DA -UA -Ia -Ib", "-O2 -DA -Ib"], "", ["-O2 -O0 -DA -UA -Ia -Ib", "-O2 -DA -Ib"]);
    check(["-fopenmp -fwrapv -xc++", "-xc++"], "-fwrapv", ["-fopenmp -fwrapv -xc++", "-xc++ -U_OPENMP"]);
}
