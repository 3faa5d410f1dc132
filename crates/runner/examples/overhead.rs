//! Prints a program's profile with each compiler, and how much the profiler slows it.
//!
//! `cargo run -p hotloop-runner --example overhead SOURCES... [FLAGS] -- ARGS`

use std::time::Duration;

use hotloop_runner::{Builder, Compiler, Recipe, Sandbox, Tree, Workload, profile};

const ROUNDS: usize = 5;
const LIMIT: Duration = Duration::from_secs(600);

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut words = std::env::args().skip(1);
    let (given, sources): (Vec<_>, Vec<_>) =
        words.by_ref().take_while(|word| word != "--").partition(|word| word.starts_with('-'));
    let flags = [vec!["-O3".into(), "-march=native".into()], given].concat();
    let sources: Vec<_> = sources.into_iter().map(Into::into).collect();
    let program = hotloop_ir::lower(&hotloop_source::Model::parse(&sources, &flags)?);
    let tree = Tree::new(&program, &flags, &[])?;
    let scratch = tempfile::tempdir()?;
    let builder = Builder::new(&scratch.path().join("builds"))?;
    let workload = Workload { args: words.map(Into::into).collect(), ..Workload::default() };
    let sandbox = Sandbox::new(&scratch.path().join("runs"), &workload)?;
    for compiler in Compiler::find_all()? {
        let executable = builder.build(&Recipe::new(&compiler, &tree).pinned())?;
        let (mut plain, mut profiled, mut last) = (LIMIT, LIMIT, Default::default());
        for _ in 0..ROUNDS {
            plain = plain.min(sandbox.time(&executable, &[], LIMIT)?);
            last = profile(&program, &tree, &compiler, &builder, &sandbox, LIMIT)?;
            profiled = profiled.min(last.elapsed);
        }
        let overhead = (profiled.div_duration_f64(plain) - 1.0) * 100.0;
        println!("{}: {plain:.2?} plain, {profiled:.2?} profiled, overhead {overhead:+.1}%", compiler.name);
        for (id, found) in last.loops.iter().filter(|(_, found)| found.share >= 0.05) {
            let place = program.files.describe(program[*id].span);
            println!("  {place} {:.0}% {:?} x {:.1?}", found.share * 100.0, found.entries, found.trip_count);
        }
    }
    Ok(())
}
