//! `hotloop analyze`

use hotloop_analysis::Analyzer;
use hotloop_ir::{Function, FunctionKind, LoopId, Program};
use hotloop_report::{LoopVerdict, diagnostics, verdicts_json};

use crate::sources::{Fp, Sources};
use crate::{Failure, print};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    pub sources: Sources,
    /// Only the loops of this function; may be repeated
    #[arg(long = "function", value_name = "NAME")]
    functions: Vec<String>,
    #[command(flatten)]
    fp: Fp,
    /// Print {"loops": [...]}
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<(), Failure> {
    let program = args.sources.read(hotloop_flow::lower)?;
    if let Some(name) = args.functions.iter().find(|name| !program.functions.iter().any(|f| is_named(f, name))) {
        return Err(format!("the sources define no function `{name}`; leave --function out to see every loop").into());
    }
    let analyzer = Analyzer::new(&program, args.fp.mode);
    let chosen =
        |id: &LoopId| args.functions.is_empty() || args.functions.iter().any(|name| is_in(&program, *id, name));
    let verdicts: Vec<LoopVerdict> =
        program.loop_ids().filter(chosen).map(|id| LoopVerdict::new(&program, id, analyzer.analyze(id))).collect();
    let render = if args.json { verdicts_json } else { diagnostics };
    print(&render(&program.files, &verdicts))
}

fn is_named(function: &Function, name: &str) -> bool {
    name.strip_suffix(&function.name).is_some_and(|qualifier| function.qualifier.ends_with(qualifier))
}

fn is_in(program: &Program, site: LoopId, name: &str) -> bool {
    let around = |function: &&Function| match function.kind {
        FunctionKind::Lambda(outer) => Some(&program[outer]),
        _ => None,
    };
    let mut functions =
        program[site].functions.iter().flat_map(|id| std::iter::successors(Some(&program[*id]), around));
    functions.any(|function| is_named(function, name))
}
