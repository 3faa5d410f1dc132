//! What a build's commands make, and of what.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use hotloop_offload::command_line::{CommandLine, Flag, Stage};
use hotloop_runner::paths::{self, folder_of, real};
use hotloop_runner::users_build::Step;
use hotloop_source::lex::code_tokens;

use crate::compilation::{Compilation, without_precompilation};
use crate::{Error, Place, Result, shell};

const LAUNCHERS: [&str; 7] = ["ccache", "sccache", "buildcache", "distcc", "icecc", "env", "time"];
const DRIVER_ENDINGS: [&str; 7] = ["cc", "CC", "++", "cxx", "clang", "icx", "icpx"];
/// Where build systems try out the compiler.
const PROBING_FOLDERS: [&str; 2] = ["CMakeFiles", "meson-private"];

#[derive(Clone, Debug)]
pub enum Part {
    /// Compiled by the command that links it.
    Source(Compilation),
    File(PathBuf),
    Flag(Flag),
}

#[derive(Clone, Debug)]
pub struct Link {
    /// The number of its command.
    pub step: usize,
    pub folder: PathBuf,
    pub output: PathBuf,
    pub parts: Vec<Part>,
    pub is_cpp: bool,
    pub is_guessed: bool,
}

#[derive(Clone, Debug)]
pub enum Product {
    Object(Compilation),
    /// Each member with the command that added it.
    Archive(Vec<(PathBuf, usize)>),
    Library(Link),
}

#[derive(Default)]
pub struct Graph {
    /// By their real paths. A build may write one path several times.
    products: BTreeMap<PathBuf, Vec<(usize, Product)>>,
    pub programs: Vec<Link>,
}

/// Without its folder, and any version such as `-12`.
fn tool_name(word: &OsString) -> &str {
    let name = Path::new(word).file_name().and_then(|name| name.to_str()).unwrap_or_default();
    name.trim_end_matches(|letter: char| letter.is_ascii_digit() || "-.".contains(letter))
}

fn is_probe(path: &Path) -> bool {
    let is_target = |folder: &Path| folder.extension().is_some_and(|ending| ending == "dir");
    path.iter().any(|name| PROBING_FOLDERS.iter().any(|it| name == *it)) && !path.ancestors().any(is_target)
}

impl Graph {
    pub fn new(steps: &[Step]) -> Result<Graph> {
        let mut graph = Graph::default();
        for (number, step) in steps.iter().enumerate() {
            let is_tool = |word: &OsString| !LAUNCHERS.contains(&tool_name(word)) && shell::assignment(word).is_none();
            let Some(at) = step.words.iter().position(is_tool) else { continue };
            let (name, arguments) = (tool_name(&step.words[at]), &step.words[at + 1..]);
            let read =
                |path: &Path| step.responses.get(path).cloned().or_else(|| std::fs::read(step.folder.join(path)).ok());
            let line = || CommandLine::parse(arguments.into(), read).map_err(Error::Refused);
            if name == "ar" || name.ends_with("-ar") {
                graph.add_archive(number, &step.folder, &line()?.arguments);
            } else if DRIVER_ENDINGS.iter().any(|ending| name.ends_with(ending))
                && arguments.first().is_some_and(|first| !first.as_encoded_bytes().starts_with(b"-cc1"))
            {
                graph.add_compiler(number, &step.folder, &step.words[at], &line()?);
            }
        }
        Ok(graph)
    }

    fn add(&mut self, path: &Path, step: usize, product: Product) {
        self.products.entry(real(path)).or_default().push((step, product));
    }

    /// `ar [--plugin NAME] MODE ARCHIVE MEMBER...`
    fn add_archive(&mut self, step: usize, folder: &Path, arguments: &[OsString]) {
        let arguments =
            if arguments.first().is_some_and(|it| it == "--plugin") { arguments.get(2..) } else { Some(arguments) };
        let is_mode = |at: usize, word: &OsString| at == 0 || word.as_encoded_bytes().starts_with(b"-");
        let (modes, files): (Vec<_>, Vec<_>) =
            arguments.into_iter().flatten().enumerate().partition(|&(at, it)| is_mode(at, it));
        let adds = modes
            .iter()
            .any(|(_, mode)| mode.to_str().is_some_and(|it| !it.starts_with("--") && it.contains(['r', 'q'])));
        let mut files = files.into_iter().map(|(_, file)| real(&folder.join(file)));
        let Some(archive) = files.next().filter(|_| adds) else { return };
        let mut members: Vec<_> = files.map(|file| (file, step)).collect();
        if let Some(Product::Archive(earlier)) = self.product(&archive, step) {
            let kept = Vec::from_iter(earlier.iter().filter(|old| members.iter().all(|new| new.0 != old.0)).cloned());
            members.splice(..0, kept);
        }
        self.add(&archive, step, Product::Archive(members));
    }

    fn add_compiler(&mut self, step: usize, folder: &Path, command: &OsString, line: &CommandLine) {
        let is_cpp = ["++", "cxx", "CC", "icpx"].iter().any(|ending| tool_name(command).ends_with(ending));
        let has_folder = command.as_encoded_bytes().contains(&b'/');
        let compiler = if has_folder { paths::resolve(folder, command.as_ref()) } else { command.into() };
        let (mut parts, mut flags) = (Vec::new(), line.flags.iter().cloned().map(Part::Flag).enumerate().peekable());
        for input in &line.inputs {
            parts.extend(std::iter::from_fn(|| Some(flags.next_if(|(at, _)| *at < input.position)?.1)));
            let path = folder.join(&input.path);
            // A source keeps its own name if it is a link, since its headers are looked for beside that.
            let source = real(folder_of(&path)).join(path.file_name().unwrap_or_default());
            let Some((is_cpp, _)) = input.source_kind(is_cpp).filter(|_| !is_probe(&source)) else {
                parts.push(Part::File(real(&path)));
                continue;
            };
            let (compiler, flags) = (compiler.clone(), without_precompilation(&line.flags, folder));
            let compilation = Compilation { compiler, folder: folder.into(), source, is_cpp, flags };
            match line.stage {
                Stage::Object => self.add(&folder.join(line.output_of(input)), step, Product::Object(compilation)),
                _ => parts.push(Part::Source(compilation)),
            }
        }
        parts.extend(flags.map(|(_, flag)| flag));
        let output = real(&folder.join(line.output.as_deref().unwrap_or("a.out".as_ref())));
        if line.stage != Stage::Link || is_probe(&output) {
            return;
        }
        let link = Link { step, folder: folder.into(), output: output.clone(), parts, is_cpp, is_guessed: false };
        if line.flags.iter().any(|flag| flag.0[0] == "-shared" || flag.0[0] == "-r") {
            self.add(&output, step, Product::Library(link));
        } else {
            self.programs.retain(|earlier| earlier.output != output);
            self.programs.push(link);
        }
    }

    /// Without those that a `configure` script made and removed. One that was only moved keeps its sources.
    pub fn without_vanished_programs(mut self) -> Graph {
        let exists = |part: &Part| match part {
            Part::Source(compilation) => compilation.source.exists(),
            Part::File(path) => path.exists(),
            Part::Flag(_) => true,
        };
        let has_input = |link: &Link| link.parts.iter().any(|part| !matches!(part, Part::Flag(_)));
        self.programs.retain(|link| link.output.exists() || (has_input(link) && link.parts.iter().all(exists)));
        self
    }

    /// What `path` was when command `step` ran. A configured folder does not list its commands in order.
    pub fn product(&self, path: &Path, step: usize) -> Option<&Product> {
        let versions = self.products.get(path)?;
        versions.iter().rfind(|(made, _)| *made < step).or(versions.last()).map(|(_, product)| product)
    }

    /// The product that the build has copied to `path`.
    pub fn original_of(&self, path: &Path) -> Option<&Path> {
        let is_same = |other: &&PathBuf| {
            other.file_name() == path.file_name()
                && std::fs::read(path).is_ok_and(|own| std::fs::read(other).ok().is_none_or(|text| text == own))
        };
        self.products.keys().find(is_same).map(|other| &**other)
    }

    fn all_products(&self) -> impl Iterator<Item = (&PathBuf, &Product)> {
        self.products.iter().flat_map(|(path, versions)| versions.iter().map(move |(_, product)| (path, product)))
    }

    pub fn has_libraries(&self) -> bool {
        self.all_products().any(|(_, product)| !matches!(product, Product::Object(_)))
    }

    /// Those whose sources exist.
    pub fn compilations(&self) -> impl Iterator<Item = &Compilation> {
        let (mut found, mut links) = (Vec::new(), Vec::from_iter(&self.programs));
        for (_, product) in self.all_products() {
            match product {
                Product::Object(compilation) => found.push(compilation),
                Product::Library(link) => links.push(link),
                Product::Archive(_) => {}
            }
        }
        let parts = links.into_iter().flat_map(|link| &link.parts);
        found.extend(parts.filter_map(|part| if let Part::Source(it) = part { Some(it) } else { None }));
        found.into_iter().filter(|compilation| compilation.source.is_file())
    }

    /// Where no link is known: a program for each source with a `main`, which draws on all that have none.
    pub fn guess_programs(&mut self) {
        let mut seen = BTreeSet::new();
        let objects = self.all_products().filter_map(|(path, product)| match product {
            Product::Object(it) if it.source.is_file() && seen.insert(&it.source) => {
                Some((path.clone(), it.source.clone()))
            }
            _ => None,
        });
        let (mains, rest): (Vec<_>, Vec<_>) = objects.partition(|(_, source)| defines_main(source));
        let (step, mut others) = (usize::MAX, Vec::from_iter(rest.into_iter().map(|(object, _)| object)));
        if mains.len() > 1 {
            let archive = PathBuf::from("the sources without `main`");
            let members = std::mem::replace(&mut others, vec![archive.clone()]).into_iter().map(|it| (it, step));
            self.products.insert(archive, vec![(0, Product::Archive(members.collect()))]);
        }
        for (object, source) in mains {
            let parts = [object].into_iter().chain(others.clone()).map(Part::File).collect();
            let folder = folder_of(&source).into();
            self.programs.push(Link { step, folder, output: source, parts, is_cpp: false, is_guessed: true });
        }
    }

    pub fn choose(&self, name: Option<&Path>, place: &Place) -> Result<&Link> {
        let Some(name) = name else {
            return match &self.programs[..] {
                [only] => Ok(only),
                [] => Err(Error::Refused("the build links no program, and hotloop needs one to run".into())),
                all => Err(refusal("the build makes several programs", all.iter(), place)),
            };
        };
        let path = real(&place.inward(name));
        let bytes = std::fs::read(&path).ok();
        let tests: [&dyn Fn(&Link) -> bool; 4] = [
            &|link| link.output == path,
            &|link| bytes.is_some() && std::fs::read(&link.output).ok() == bytes,
            &|link| link.output.file_name() == name.file_name(),
            &|link| link.is_guessed && (self.programs.len() == 1 || link.output.file_stem() == name.file_stem()),
        ];
        let matches = tests.iter().map(|test| Vec::from_iter(self.programs.iter().filter(|link| test(link))));
        match matches.into_iter().find(|found| !found.is_empty()).as_deref() {
            Some(&[only]) => Ok(only),
            Some(several) => {
                Err(refusal(&format!("several programs are called {}", name.display()), several.iter().copied(), place))
            }
            None if self.programs.is_empty() => self.choose(None, place),
            None => {
                Err(refusal(&format!("the build makes no program {}", name.display()), self.programs.iter(), place))
            }
        }
    }
}

fn refusal<'l>(why: &str, programs: impl Iterator<Item = &'l Link>, place: &Place) -> Error {
    let names: BTreeSet<String> = programs.map(|it| format!("\n  {}", place.shortened(&it.output).display())).collect();
    Error::Refused(format!("{why}; name one of these with --program:{}", String::from_iter(names)))
}

fn defines_main(source: &Path) -> bool {
    let text = std::fs::read(source).unwrap_or_default();
    let words: Vec<&[u8]> = code_tokens(&text, 0).map(|token| token.text).collect();
    words.windows(3).any(|it| matches!(it, [b"int" | b"void" | b"auto" | b"}" | b";", b"main", b"("]))
}
