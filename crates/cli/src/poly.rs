//! `hotloop poly`

use std::io::Write;
use std::path::PathBuf;

use hotloop_flow::{Request, rewrite_nests};

use crate::Failure;
use crate::sources::{Flags, Fp};

#[derive(clap::Args)]
pub struct Args {
    /// The C or C++ file
    source: PathBuf,
    /// The function whose nests to rewrite
    #[arg(long, value_name = "NAME")]
    function: String,
    /// What the loops are written for
    #[arg(long, value_enum, default_value = "cpu")]
    style: Style,
    /// Tile sizes, outermost loop first; loops beyond the list are not tiled
    #[arg(long, value_name = "SIZES", value_delimiter = ',', value_parser = clap::value_parser!(u32).range(1..=65536))]
    tile: Option<Vec<u32>>,
    #[command(flatten)]
    fp: Fp,
    /// Where to write the whole file
    #[arg(short = 'o', value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    flags: Flags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Style {
    /// Threads, vectors and this machine's caches
    Cpu,
}

pub fn run(args: Args) -> Result<(), Failure> {
    let Args { source, function, style: Style::Cpu, tile, fp, output, flags } = &args;
    let flags = &flags.for_compiling();
    let rewritten = rewrite_nests(&Request { source, flags, function, fp: fp.mode, tile_sizes: tile.as_deref() })?;
    if rewritten.inputs.iter().any(|input| same_file::is_same_file(input, output).unwrap_or(false)) {
        return Err(format!("-o: {} is one of the sources, which hotloop never writes to", output.display()).into());
    }
    std::fs::write(output, &rewritten.text).map_err(|cause| format!("cannot write {}: {cause}", output.display()))?;
    for (place, outcome) in rewritten.nests {
        let words = outcome.map_or_else(|why| format!("left alone, as {why}"), |steps| steps.join("; "));
        let _ = writeln!(std::io::stderr(), "{place}: {words}");
    }
    Ok(())
}
