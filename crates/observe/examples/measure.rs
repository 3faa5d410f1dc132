//! Prints the measurements of a function, or of the loop on a line: `measure NAME|LINE SOURCES... FLAGS... -- ARGS...`

use std::time::{Duration, Instant};

use hotloop_observe::*;
use hotloop_runner::{Bench, Builder, Compiler, Recipe, Sandbox, Tree, Workload};
use hotloop_source::{Model, NodeId, NodeKind};

fn main() -> std::result::Result<(), Box<dyn std::error::Error>> {
    let mut words = std::env::args().skip(1);
    let wanted = words.next().ok_or("name a function or a line")?;
    let (given, sources): (Vec<String>, Vec<String>) =
        words.by_ref().take_while(|word| word != "--").partition(|word| word.starts_with('-'));
    let flags = [vec!["-O3".into(), "-march=native".into()], given].concat();
    let model = Model::parse(&sources.iter().map(Into::into).collect::<Vec<_>>(), &flags)?;
    let is_wanted = |&node: &NodeId| match model[node].span.filter(|_| model.body(node).is_some()) {
        Some(_) if model[node].kind == NodeKind::Function => model[node].name == wanted,
        span => span.is_some_and(|span| model.files().position(span).line.to_string() == wanted),
    };
    let target = model.node_ids().find(is_wanted).ok_or("there is no such function or loop")?;

    let scratch = tempfile::tempdir()?;
    let program = hotloop_ir::lower(&model);
    let (compiler, tree) =
        (Compiler::choose(&std::env::var("CC").unwrap_or("gcc".into()))?, Tree::new(&program, &flags, &[])?);
    let workload = Workload { args: words.map(Into::into).collect(), ..Workload::default() };
    let bench = Bench {
        model: &model,
        program: &program,
        recipe: Recipe::new(&compiler, &tree),
        builder: &Builder::new(&scratch.path().join("builds"))?,
        sandbox: &Sandbox::new(&scratch.path().join("runs"), &workload)?,
        limit: Duration::from_secs(60),
    };
    show(|| static_intensity(&model, &program, target, ASSUMED_TRIPS));
    show(|| kernel_time(&bench, target));
    show(|| trip_counts(&bench, &[target]));
    show(|| aliasing(&bench, target));
    show(|| data_movement(&bench, target));
    show(|| intensity(&bench, target));
    show(|| value_ranges(&bench, target));
    Ok(())
}

fn show<T: std::fmt::Debug>(measure: impl FnOnce() -> Result<T>) {
    let start = Instant::now();
    match measure() {
        Ok(figures) => println!("{:.1?} {figures:?}", start.elapsed()),
        Err(error) => println!("error: {error}"),
    }
}
