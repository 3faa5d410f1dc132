//! A program as one list of sources, with the build's own libraries taken apart, and the flags that link it.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use hotloop_offload::command_line::Flag;
use hotloop_runner::paths::{self, real};

use crate::compilation::{Compilation, Flags, is_idle};
use crate::graph::{Graph, Link, Part, Product};
use crate::members::{Member, needed};
use crate::place::utf8;
use crate::{Error, Place, Result};

/// What a shared library's link has that the program needs in its place.
const INHERITED: &[&str] = &["-l", "-L", "-pthread", "-fopenmp", "-Wl,-rpath"];
/// They would write to the build's folders.
const REPORTING: &[&str] = &["-Wl,--dependency-file", "-Wl,-Map", "-Wl,--Map", "-Wl,--out-implib"];
/// The sources' own flags come to the link anyway.
const FOR_COMPILING: &[&str] = &["-O", "-g", "-W", "-std=", "-pedantic", "-ansi"];

pub struct Linked<'g> {
    pub compilations: Vec<&'g Compilation>,
    /// Those of them that are in a library.
    pub of_libraries: Vec<&'g Compilation>,
    pub flags: Flags,
}

/// How the linker treats an object.
#[derive(Clone, Copy, Default)]
struct Standing {
    is_optional: bool,
    is_in_library: bool,
}

struct Walk<'g, 'p> {
    graph: &'g Graph,
    place: &'p Place,
    members: Vec<Member<'g>>,
    flags: Flags,
    seen: BTreeSet<PathBuf>,
    is_cpp: bool,
}

impl<'g> Linked<'g> {
    pub fn of(program: &'g Link, graph: &'g Graph, place: &Place) -> Result<Linked<'g>> {
        let Walk { members, mut flags, is_cpp, .. } = Walk::through(program, graph, place)?;
        let (mut compilations, mut of_libraries, mut known) = (Vec::new(), Vec::new(), BTreeMap::new());
        let mut objects = Vec::new();
        for member in needed(members) {
            let Some(compilation) = member.compilation else {
                objects.push(vec![file_word(&member.object, place)?]);
                continue;
            };
            let name = place.shortened(&compilation.source);
            if !compilation.source.is_file() {
                return Err(Error::Refused(format!(
                    "there is no {}; if it is generated, build once first",
                    name.display()
                )));
            }
            let mut macros = compilation.flags_from(place)?;
            macros.retain(|flag| flag[0].starts_with("-D") && !flag[0].ends_with("_EXPORTS") && flag[0] != "-DPIC");
            match known.insert(real(&compilation.source), macros.clone()) {
                None => compilations.push(compilation),
                Some(other) if other == macros => {}
                Some(_) => {
                    let why = "is compiled twice into the program, with different macros, which hotloop can't follow";
                    return Err(Error::Refused(format!("{} {why}", name.display())));
                }
            }
            of_libraries.extend(member.is_in_library.then_some(compilation));
        }
        if compilations.is_empty() {
            let name = place.shortened(&program.output);
            return Err(Error::Refused(format!("the build compiles no C or C++ source of {}", name.display())));
        }
        flags.splice(..0, objects);
        flags.extend((is_cpp && compilations.iter().all(|it| !it.is_cpp)).then(|| vec!["-lstdc++".into()]));
        Ok(Linked { compilations, of_libraries, flags })
    }
}

fn is_openmp_library(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| ["libgomp.", "libomp."].iter().any(|it| name.as_encoded_bytes().starts_with(it.as_bytes())))
}

/// A relative path has the file copied into each design's folder.
fn file_word(path: &Path, place: &Place) -> Result<String> {
    if !path.exists() {
        let name = place.shortened(path);
        return Err(Error::Refused(format!("the link needs {}, which is missing; build once first", name.display())));
    }
    let is_copied =
        !place.is_lasting(path) || (place.is_generated(path) && path.extension().is_some_and(|it| it == "o"));
    let path = if is_copied { Path::new(".").join(place.shortened(path)) } else { place.outward(path) };
    utf8(path.as_os_str())
}

impl<'g, 'p> Walk<'g, 'p> {
    fn through(program: &'g Link, graph: &'g Graph, place: &'p Place) -> Result<Self> {
        let (members, flags, seen, is_cpp) = Default::default();
        let mut walk = Walk { graph, place, members, flags, seen, is_cpp };
        walk.link(program, Standing::default()).map(|()| walk)
    }

    fn link(&mut self, link: &'g Link, standing: Standing) -> Result<()> {
        self.is_cpp |= link.is_cpp;
        let mut takes_all = false;
        for part in &link.parts {
            match part {
                Part::Source(compilation) => self.add(PathBuf::new(), Some(compilation), standing),
                Part::File(path) => self.file(path, link.step, standing, takes_all)?,
                Part::Flag(flag) => match self.library(flag, link) {
                    Some(path) => self.file(&path, link.step, standing, takes_all)?,
                    None if flag.0[0] == "-Wl,--whole-archive" || flag.0[0] == "-Wl,--no-whole-archive" => {
                        takes_all = flag.0[0] == "-Wl,--whole-archive";
                        self.flag(flag, link)?;
                    }
                    None if standing.is_in_library && !flag.starts_with(INHERITED) => {}
                    None => self.flag(flag, link)?,
                },
            }
        }
        Ok(())
    }

    /// The file that a `-l` means, if the build makes it.
    fn library(&self, flag: &Flag, link: &Link) -> Option<PathBuf> {
        let name = flag.value("-l")?.to_str()?;
        let names =
            name.strip_prefix(':').map_or(vec![format!("lib{name}.so"), format!("lib{name}.a")], |it| vec![it.into()]);
        let folders =
            link.parts.iter().filter_map(|part| if let Part::Flag(flag) = part { flag.value("-L") } else { None });
        let mut paths =
            folders.flat_map(|folder| names.iter().map(move |name| real(&link.folder.join(folder).join(name))));
        let is_made =
            |path: &Path| self.graph.product(path, link.step).is_some() || self.graph.original_of(path).is_some();
        let found = paths.find(|path| path.exists() || is_made(path));
        found.filter(|path| is_made(path) || !self.place.is_lasting(path))
    }

    fn add(&mut self, object: PathBuf, compilation: Option<&'g Compilation>, standing: Standing) {
        let Standing { is_optional, is_in_library } = standing;
        self.members.push(Member { object, compilation, is_optional, is_in_library });
    }

    fn file(&mut self, path: &Path, step: usize, standing: Standing, takes_all: bool) -> Result<()> {
        let graph = self.graph;
        let product = graph.product(path, step).or_else(|| graph.product(graph.original_of(path)?, step));
        let is_object = path.extension().is_some_and(|ending| ending == "o");
        if (product.is_some() || is_object) && !self.seen.insert(path.into()) {
            return Ok(());
        }
        match product {
            Some(Product::Object(compilation)) => self.add(path.into(), Some(compilation), standing),
            Some(Product::Archive(members)) => {
                let standing = Standing { is_optional: !takes_all, is_in_library: true };
                members.iter().try_for_each(|(member, added)| self.file(member, *added, standing, takes_all))?;
            }
            Some(Product::Library(link)) => self.link(link, Standing { is_optional: false, is_in_library: true })?,
            None if is_object => self.add(path.into(), None, standing),
            // Another compiler has another library.
            None if is_openmp_library(path) => self.flags.push(vec!["-fopenmp".into()]),
            None => self.flags.push(vec![file_word(path, self.place)?]),
        }
        Ok(())
    }

    fn flag(&mut self, flag: &Flag, link: &Link) -> Result<()> {
        let is_for_compiling =
            flag.is_for_preprocessing() || (flag.starts_with(FOR_COMPILING) && !flag.is_for_linking());
        if is_idle(flag) || is_for_compiling || flag.starts_with(REPORTING) {
            return Ok(());
        }
        let absolute = |path: &OsStr| paths::resolve(&link.folder, path.as_ref()).into_os_string();
        let words: Vec<OsString> = match (flag.value("-L"), flag.value("-T"), flag.value("-l")) {
            (Some(folder), ..) => vec![OsString::from_iter(["-L".into(), absolute(folder)])],
            (_, Some(script), _) if link.folder.join(script).is_file() => vec!["-T".into(), absolute(script)],
            (.., Some(name)) => vec![OsString::from_iter(["-l".as_ref(), name])],
            // Any of the linker's own arguments may be a file, such as a list of symbols.
            _ if flag.starts_with(&["-Wl,"]) => {
                let located = |piece: &str| {
                    let name = piece.trim_end_matches([',', '=']);
                    let path = if link.folder.join(name).is_file() { absolute(name.as_ref()) } else { name.into() };
                    OsString::from_iter([path, piece[name.len()..].into()])
                };
                vec![utf8(&flag.0[0])?.split_inclusive([',', '=']).map(located).collect()]
            }
            _ => flag.0.clone(),
        };
        self.flags.push(words.iter().map(|word| self.place.outward_text(word)).collect::<Result<_>>()?);
        Ok(())
    }
}
