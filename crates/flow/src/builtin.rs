//! The flow of `hotloop optimize`.
//!
//! Each task first does whatever it needs of those before it that has not been done for the path's program. So a task
//! between them may edit the program, and no change to the flow lets a design go unchecked.

use crate::context::{Context, Making};
use crate::engine::Flow;
use crate::{Error, Target, choice, cpu, fpga, gpu, proposal};

/// The branch point whose paths give designs their target.
pub const TARGET: &str = "target";
pub const EDITED_LINES: &str = "The loops' lines are those of the program as the flow's earlier tasks left it.";

pub fn builtin_flow() -> Flow<Context> {
    let cpu = Flow::default()
        .only_if(|context: &mut Context| {
            choice::takes(context, Target::Cpu, context.options.target.allows(Target::Cpu))
        })
        .task("choose", |context| context.with_session(|session| session.ensure_chosen()))
        .task("tune", |context| context.with_session(|session| session.ensure_tuned()))
        .task("time", keep_tuned_design);
    Flow::default()
        .task("run", |context: &mut Context| context.with_session(|session| session.ensure_run()))
        .task("profile", |context| context.with_session(|session| session.ensure_profiled()))
        .branch(TARGET, vec![("cpu".into(), cpu), ("gpu".into(), gpu::flow()), ("fpga".into(), fpga::flow())], None)
}

/// Records the tuned design, and has the path go on with it if it is faster.
fn keep_tuned_design(context: &mut Context) -> Result<(), Error> {
    let (name, is_original) = (context.design_name(Some(cpu::OPENMP)), context.is_original());
    let found = context.with_session(|session| session.ensure_timed().and_then(|()| cpu::findings(session, &name)))?;
    context.notes.extend(found.notes);
    if context.loops.is_none() && !is_original {
        context.notes.push(EDITED_LINES.into());
    }
    context.loops.get_or_insert(found.loops);
    let Some(design) = found.design else { return Ok(()) };
    let is_faster = design.result.reason.is_none();
    if is_faster {
        let flags = [context.path.making.flags.clone(), design.flags].concat();
        let (compiler, model) = (Some(design.result.compiler.clone()), design.result.model.clone());
        context.revise_by_tuning(design.changes, Making { flags, compiler, model, ..context.path.making.clone() });
    }
    if is_original {
        context.record(design.result, design.folder);
    } else if is_faster {
        // So far it has been held only against the edited program.
        proposal::record(context, Some(cpu::OPENMP), design.result.rewrites)?;
    }
    Ok(())
}

/// After Ctrl-C, records what the CPU's tasks had found of the user's program, unless they had ended.
pub fn keep_unfinished_work(context: &mut Context) -> Result<(), Error> {
    if context.loops.is_some() {
        return Ok(());
    }
    let name = format!("cpu-{}", cpu::OPENMP);
    let found = context.with_original(|session| {
        session.cut_short();
        cpu::findings(session, &name)
    })?;
    context.loops = Some(found.loops);
    if let Some(design) = found.design.filter(|_| context.designs().all(|other| other.name != name)) {
        context.add_design(design.result, design.folder);
    }
    Ok(())
}
