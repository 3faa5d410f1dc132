//! Prints the candidates for a loop, or for line 0 the names of every nest's schedules and the time to find them:
//! `cargo run -p hotloop-targets --example candidates LINE SOURCES... FLAGS...`

use std::path::PathBuf;
use std::time::Instant;

use hotloop_analysis::{Analyzer, FpMode};
use hotloop_targets::cpu::{Guidance, Knobs, Machine, candidates, schedules};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut args = std::env::args().skip(1);
    let line: u32 = args.next().ok_or("a line number must come first")?.parse()?;
    let (flags, sources): (Vec<String>, Vec<String>) = args.partition(|word| word.starts_with('-'));
    let sources: Vec<PathBuf> = sources.into_iter().map(PathBuf::from).collect();
    let program = hotloop_ir::lower(&hotloop_source::Model::parse(&sources, &flags)?);
    let analyzer = Analyzer::new(&program, FpMode::Reorder);
    let (machine, trip_counts) = (Machine::new(2, 64, [48 << 10, 1280 << 10]), &Default::default());
    let guidance = Guidance { fp: FpMode::Reorder, machine, trip_count: None, trip_counts, seconds_per_entry: None };
    for site in program.loop_ids() {
        let span = program[site].span;
        if line == 0 && !program.loops.iter().any(|outer| outer.span != span && outer.span.contains(span)) {
            let start = Instant::now();
            let names = schedules(&analyzer, site, &guidance, false)
                .map(|all| Vec::from_iter(all.into_iter().map(|it| it.name)));
            println!("{} in {:.2?}: {names:?}", program.files.describe(span), start.elapsed());
        } else if program.files.position(span).line == line {
            let all = [
                schedules(&analyzer, site, &guidance, false),
                candidates(&analyzer, site, &analyzer.analyze(site), &guidance),
            ];
            for found in all {
                for candidate in found.inspect_err(|why| println!("// {why}")).unwrap_or_default() {
                    println!("// {}\n{}\n", candidate.name, candidate.render(&Knobs::default()).text);
                }
            }
        }
    }
    Ok(())
}
