//! The arguments that say how the program is compiled, which every command shares.

use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::error::ErrorKind;
use hotloop_analysis::FpMode;
use hotloop_flow::is_for_linking;
use hotloop_project::config::{self, Config, Usage};
use hotloop_project::{Build, Origin};
use hotloop_source::Model;
use hotloop_source::versions::Settings;

use crate::Failure;

const NO_SOURCES: &str = "name the program's SOURCES, or give -p BUILD_DIR or --build COMMAND, or write a hotloop.toml";
const HEADER_ENDINGS: [&str; 9] = ["h", "hh", "hpp", "hxx", "h++", "H", "inl", "ipp", "tpp"];
const USUAL_FLAGS: [&str; 2] = ["-O3", "-march=native"];

#[derive(clap::Args)]
pub struct Sources {
    /// The program's C and C++ files; without any, hotloop.toml is read
    #[arg(value_name = "SOURCES")]
    pub paths: Vec<PathBuf>,
    /// Take the sources and flags from this folder's compile_commands.json
    #[arg(short = 'p', value_name = "BUILD_DIR", conflicts_with = "build")]
    build_dir: Option<PathBuf>,
    /// Learn them from this command, which is run in a copy of the working folder
    #[arg(long, value_name = "COMMAND")]
    build: Option<String>,
    /// Which of the build's programs to take
    #[arg(long, value_name = "NAME")]
    program: Option<PathBuf>,
    /// Read this file in the place of hotloop.toml
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(flatten)]
    flags: Flags,
}

impl Sources {
    pub fn has_build(&self) -> bool {
        self.build.is_some() || self.build_dir.is_some()
    }

    fn config_file(&self) -> Option<&Path> {
        let usual = Path::new(config::NAME);
        self.config.as_deref().or((self.paths.is_empty() && usual.exists()).then_some(usual))
    }

    pub fn check_usage(&self) -> Result<(), clap::Error> {
        match self.paths.is_empty() && !self.has_build() && self.config_file().is_none() {
            true => Err(clap::Error::raw(ErrorKind::MissingRequiredArgument, format!("{NO_SOURCES}\n"))),
            false => Ok(()),
        }
    }

    /// What the file says, under what the arguments do.
    pub fn config(&self) -> Result<Config, Failure> {
        let mut config = self.config_file().map(Config::read).transpose()?.unwrap_or_default();
        if self.has_build() || !self.paths.is_empty() {
            config.sources.clone_from(&self.paths);
            config.origin = self.build.clone().map(Origin::Command).or(self.build_dir.clone().map(Origin::Database));
        }
        config.program = self.program.clone().or(config.program);
        if config.sources.is_empty() && config.origin.is_none() {
            return Err(format!("{NO_SOURCES}, with `sources`, `build_dir` or `build`").into());
        }
        Ok(config)
    }

    /// For compiling and for linking, after those of any build.
    pub fn flags(&self, config: &Config) -> (Vec<String>, Vec<String>) {
        let usual = if config.origin.is_some() { Vec::new() } else { USUAL_FLAGS.map(String::from).into() };
        self.flags.all(config.cflags.clone().unwrap_or(usual)).partition(|flag| !is_for_linking(flag))
    }

    /// Gives `work` the parsed sources, for a command that runs no program.
    pub fn read<T>(&self, work: impl FnOnce(&Model, &Settings) -> T) -> Result<T, Failure> {
        let config = self.config()?;
        let flags = self.flags(&config).0;
        let Some(origin) = &config.origin else {
            return Ok(work(&Model::parse(&config.sources, &flags)?, &Settings::default()));
        };
        if matches!(origin, Origin::Command(_)) {
            crate::optimize::catch_interrupts()?;
        }
        let build = Build::learn(origin)?;
        let named = config.program.or(config.workloads.iter().chain([&config.common]).find_map(Usage::program));
        let mut project = match named.filter(|_| config.sources.is_empty()) {
            Some(name) => build.program(Some(&name))?,
            None => build.sources(&config.sources)?,
        };
        project.settings.flags.extend(flags);
        Ok(work(&Model::parse_by(&project.sources, &project.settings)?, &project.settings))
    }
}

/// A pattern such as `src/*` names headers too, which can't be linked.
pub fn without_headers(mut paths: Vec<PathBuf>) -> Vec<PathBuf> {
    let is_header = |path: &PathBuf| path.extension().is_some_and(|own| HEADER_ENDINGS.iter().any(|it| own == *it));
    if !paths.iter().all(is_header) {
        paths.retain(|path| !is_header(path));
    }
    paths
}

#[derive(clap::Args)]
pub struct Flags {
    /// Look for headers in this folder
    #[arg(short = 'I', value_name = "DIR")]
    include: Vec<String>,
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    define: Vec<String>,
    /// Look for libraries in this folder
    #[arg(short = 'L', value_name = "DIR")]
    library_folders: Vec<String>,
    /// Link a library; -lm is implied
    #[arg(short = 'l', value_name = "NAME")]
    libraries: Vec<String>,
    /// The language standard, also spelled -std=c99; give one each for C and C++
    #[arg(long, value_name = "STANDARD")]
    std: Vec<String>,
    /// Compiler flags, after those of a build [default without one: -O3 -march=native]
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true, value_parser = words)]
    cflags: Vec<Words>,
    // Flags that people paste from a compiler's command line. They follow --cflags.
    #[arg(short = 'O', hide = true)]
    level: Vec<String>,
    #[arg(short = 'f', hide = true)]
    features: Vec<String>,
    #[arg(short = 'm', hide = true)]
    machine: Vec<String>,
    #[arg(short = 'U', hide = true)]
    undefine: Vec<String>,
    #[arg(short = 'W', hide = true)]
    warnings: Vec<String>,
    #[arg(long = "compiler-flag", hide = true)]
    others: Vec<String>,
}

#[derive(Clone)]
struct Words(Vec<String>);

fn words(text: &str) -> Result<Words, &'static str> {
    shlex::split(text).map(Words).ok_or("a quote is not closed")
}

fn prefixed(lists: &[(&str, &Vec<String>)]) -> Vec<String> {
    lists.iter().flat_map(|(prefix, values)| values.iter().map(move |value| format!("{prefix}{value}"))).collect()
}

impl Flags {
    /// `usual` stand in for `--cflags`.
    fn all(&self, usual: Vec<String>) -> impl Iterator<Item = String> {
        let given = self.cflags.iter().flat_map(|words| words.0.clone()).collect();
        if self.cflags.is_empty() { usual } else { given }.into_iter().chain(prefixed(&[
            ("-O", &self.level),
            ("-f", &self.features),
            ("-m", &self.machine),
            ("-W", &self.warnings),
            ("", &self.others),
            ("-I", &self.include),
            ("-D", &self.define),
            ("-U", &self.undefine),
            ("-std=", &self.std),
            ("-L", &self.library_folders),
            ("-l", &self.libraries),
        ]))
    }

    pub fn for_compiling(&self) -> Vec<String> {
        self.all(USUAL_FLAGS.map(String::from).into()).filter(|flag| !is_for_linking(flag)).collect()
    }
}

#[derive(clap::Args)]
pub struct Fp {
    /// How far floating-point results may move: not at all, by reordering, or also by approximation
    #[arg(long = "fp", value_name = "MODE", default_value = "reorder", value_parser = fp_mode())]
    pub mode: FpMode,
}

fn fp_mode() -> impl TypedValueParser<Value = FpMode> {
    PossibleValuesParser::new(FpMode::NAMES).try_map(|name| name.parse())
}
