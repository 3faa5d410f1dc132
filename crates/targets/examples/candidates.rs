//! Prints the candidates for a loop: `cargo run -p hotloop-targets --example candidates LINE SOURCES...`

use std::path::PathBuf;

use hotloop_analysis::{Analyzer, FpMode};
use hotloop_targets::cpu::{Guidance, Knobs, candidates};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut args = std::env::args().skip(1);
    let line: u32 = args.next().ok_or("a line number must come first")?.parse()?;
    let sources: Vec<PathBuf> = args.map(PathBuf::from).collect();
    let program = hotloop_ir::lower(&hotloop_source::Model::parse(&sources, &[])?);
    let analyzer = Analyzer::new(&program, FpMode::Reorder);
    let guidance = Guidance { fp: FpMode::Reorder, vector_bytes: 64, trip_count: None, seconds_per_entry: None };
    for site in program.loop_ids().filter(|site| program.files.position(program[*site].span).line == line) {
        for candidate in candidates(&analyzer, site, &analyzer.analyze(site), &guidance)? {
            println!("// {}\n{}\n", candidate.name, candidate.render(&Knobs::default()).text);
        }
    }
    Ok(())
}
