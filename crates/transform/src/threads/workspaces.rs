//! Gives each thread its own scratch space by pointing a copy of the user's pointer at it.
//!
//! ```text
//! for (k = 0; k < n; k++) {       for (k = 0; k < n; k++) {
//!     fill(work, k);                  double *work = k == last ? work_shared : work_own;
//!     use(work, k);                   fill(work, k); use(work, k);
//! }                               }
//! ```
//!
//! Legality: the proof lists a [`Workspace`]. Where its values are read later, the last iteration writes all that any
//! does, so that one alone works on the original.

use hotloop_analysis::{LastValue, Scratch, Workspace};
use hotloop_ir::{BinaryOp, Counter, Expr, Place, Stmt, VarId};

use super::buffers::allocate;
use crate::kernel::Kernel;
use crate::make;

pub const NO_WORKSPACE: &str = "its threads can't each have their own scratch space";

/// Those that have a workspace.
pub fn workspaces(scratch: &[Scratch]) -> impl Iterator<Item = (&Scratch, &Workspace)> {
    scratch.iter().filter_map(|scratch| Some((scratch, scratch.workspace.as_ref()?)))
}

/// Appends to `before` a variable that holds the counter's last value, if a workspace needs it.
pub fn last_counter(
    kernel: &mut Kernel,
    scratch: &[Scratch],
    counter: &Counter,
    before: &mut Vec<Stmt>,
) -> Option<Place> {
    workspaces(scratch).find(|(scratch, _)| scratch.last_value != LastValue::Dead)?;
    let last = make::counter_at(counter, make::apply(make::trip_count(counter), BinaryOp::Sub, make::int(1)));
    let name = format!("last_{}", kernel.name(counter.var));
    Some(make::bind(&mut kernel.region, before, &name, last))
}

/// Sets up the threads' copies. Returns what the pointer must be in an iteration, and the variable for the thread's copy.
pub fn own_pointer(
    kernel: &mut Kernel,
    (scratch, workspace): (&Scratch, &Workspace),
    original: Expr,
    last: Option<(VarId, &Place)>,
) -> Option<(Expr, VarId)> {
    let name = kernel.name(workspace.pointer).to_owned();
    let var = allocate(kernel, &name, &workspace.count, scratch.buffer.first.ty.element()?);
    let whole = kernel.region.place(var);
    let mut own = whole.clone();
    if whole.ty != original.ty {
        let first = if whole.ty.is_pointer() { whole.load() } else { whole.index(make::int(0)).address() };
        let (name, first) = (format!("{name}_copy"), first.cast(original.ty.clone()));
        own = make::bind(&mut kernel.region, &mut kernel.thread_setup, &name, first);
    }
    let (var, own) = (own.as_var()?, own.load());
    kernel.stability.pin(var);
    kernel.did(format!("a copy of `{}` for each thread", scratch.buffer.name));
    if scratch.last_value == LastValue::Dead {
        return Some((own, var));
    }
    let (counter, last) = last?;
    let is_last = Expr::binary(BinaryOp::Eq, kernel.region.read(counter), last.clone().load());
    Some((Expr::select(is_last, original, own), var))
}

/// Makes the shared loop, which is all of `code`, use the copies.
pub fn use_workspaces(kernel: &mut Kernel, code: &mut [Stmt], last: Option<&Place>) -> Option<()> {
    for (scratch, workspace) in workspaces(&kernel.shared_facts().scratch) {
        let (pointer, own) = (kernel.region.place(workspace.pointer), kernel.twin(workspace.pointer));
        kernel.redirect(code, &pointer, own);
        let last = last.map(|last| (kernel.shared_counter, last));
        let (value, _) = own_pointer(kernel, (scratch, workspace), pointer.load(), last)?;
        let start = [make::declare(own), Stmt::assign(kernel.region.place(own), value)];
        crate::dataflow::bodies_mut(code.first_mut()?).pop()?.splice(0..0, start);
    }
    Some(())
}
