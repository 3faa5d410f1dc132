//! The arguments that say how the program is compiled, which every command shares.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use hotloop_analysis::FpMode;
use hotloop_flow::is_for_linking;
use hotloop_source::{Model, ParseError};

#[derive(clap::Args)]
pub struct Sources {
    /// The program's C and C++ files
    #[arg(required = true, value_name = "SOURCES")]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub flags: Flags,
}

impl Sources {
    pub fn parse(&self) -> Result<Model, ParseError> {
        Model::parse(&self.paths, &self.flags.for_compiling())
    }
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
    /// Compiler flags, in the place of the default
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true, value_parser = words, default_value = "-O3 -march=native")]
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
    fn all(&self) -> impl Iterator<Item = String> {
        self.cflags.iter().flat_map(|words| words.0.clone()).chain(prefixed(&[
            ("-O", &self.level),
            ("-f", &self.features),
            ("-m", &self.machine),
            ("-W", &self.warnings),
            ("-I", &self.include),
            ("-D", &self.define),
            ("-U", &self.undefine),
            ("-std=", &self.std),
            ("-L", &self.library_folders),
            ("-l", &self.libraries),
        ]))
    }

    pub fn for_compiling(&self) -> Vec<String> {
        self.all().filter(|flag| !is_for_linking(flag)).collect()
    }

    pub fn for_linking(&self) -> Vec<String> {
        self.all().filter(|flag| is_for_linking(flag)).collect()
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
