//! Puts rewritten code behind its tests.
//!
//! ```text
//! /* hotloop: what was done. */
//! if (the loop runs && the proof's guards && the rewrites' assumptions && their memory is there) {
//!     rewritten code
//! } else {
//!     the user's loop
//! }
//! ```

use hotloop_analysis::Guard;
use hotloop_ir::print::{Printer, Unprintable, placeholder};
use hotloop_ir::{Expr, Region, Stmt};
use hotloop_poly::Allocation;

use crate::{guard, layout, make};

/// In the order in which they are made.
pub struct Tests<'t> {
    /// C text; empty if the loop need not run.
    pub runs: &'t str,
    pub guards: &'t [Guard],
    pub assumptions: &'t [Expr],
    pub allocations: &'t [Allocation],
}

/// The whole statement, and whether it needs the guards' header.
pub fn behind(
    printer: &mut Printer,
    region: &Region,
    tests: &Tests,
    prelude: Vec<Stmt>,
    body: Vec<Stmt>,
    falls_back: bool,
) -> Result<(Vec<Stmt>, bool), Unprintable> {
    let line = |text: &str| vec![Stmt::verbatim(text)];
    let guards = guard::print(printer, tests.runs, tests.guards)?;
    let mut terms: Vec<String> = Some(guards.condition).filter(|it| it != "1").into_iter().collect();
    for assumption in tests.assumptions {
        terms.push(printer.expr(assumption)?);
    }
    let (mut pointers, mut releases) = (Vec::new(), Vec::new());
    for allocation in tests.allocations {
        let (pointer, name) = (region.place(allocation.pointer), placeholder(allocation.pointer));
        let ty = printer.declarator(&pointer.ty, "")?;
        let count = printer.expr(&allocation.count)?;
        terms.push(format!("({name} = ({ty})malloc(sizeof *{name} * ({count}))) != 0"));
        pointers.extend([make::declare(allocation.pointer), Stmt::assign(pointer.clone(), Expr::int(0, pointer.ty))]);
        releases.extend(line(&format!("free({name});")));
    }
    let mut branch = [line(&format!("if ({}) {{", guard::all_of(&terms))), body].concat();
    if falls_back {
        branch.extend([line("} else {"), line(layout::ORIGINAL)].concat());
    }
    branch.extend(line("}"));
    if !guards.setup.is_empty() {
        branch.splice(0..0, line(&guards.setup));
        // C89 wants the setup's declaration at the start of a block.
        if !prelude.is_empty() {
            branch = [line("{"), branch, line("}")].concat();
        }
    }
    if pointers.is_empty()
        && prelude.is_empty()
        && guards.setup.is_empty()
        && layout::is_in_a_block(region.program, region.site)
    {
        return Ok((branch, guards.needs_header));
    }
    // Braces keep an `else` that follows the loop with its own `if`.
    Ok(([line("{"), pointers, prelude, branch, releases, line("}")].concat(), guards.needs_header))
}
