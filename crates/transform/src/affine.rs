//! Prints an affine nest in the order of a plan, with the user's nest as the fallback.
//!
//! Legality: the plan was checked against the nest's dependences, which are exact where its guards hold.

use hotloop_ir::Stmt;
use hotloop_ir::print::Printer;
use hotloop_poly::{Plan, Scop, Settings};

use crate::fallback::{Tests, behind};
use crate::support::{EXACT_VECTOR_MATH, Support, VECTOR_MATH};
use crate::vector::Vectorised;
use crate::{Knobs, Rendered, layout};

/// The error is a clause that says why the nest can't be written so.
pub fn render(scop: &Scop, plan: &Plan, knobs: &Knobs) -> Result<Rendered, String> {
    let Knobs { thread_limit, forces_threads, iterations, marker, .. } = knobs.clone();
    let code =
        plan.code(scop, &Settings { thread_limit, forces_threads, iterations }).map_err(|why| why.to_string())?;
    let (region, line) = (&code.region, |text: &str| vec![Stmt::verbatim(text)]);
    let mut printer = Printer::new(region);
    printer.keep_text(&scop.unused);
    if plan.has_vector_loops() {
        printer.use_vector_math(if plan.style.may_round { VECTOR_MATH } else { EXACT_VECTOR_MATH });
    }
    let body = match marker {
        Some(marker) => [line(&marker), line("{"), code.body, line("}")].concat(),
        None => code.body,
    };
    let (whole, guards) = if code.guards.is_empty() && code.allocations.is_empty() {
        ([line("{"), body, line("}")].concat(), false)
    } else {
        let tests = Tests { runs: "", guards: &code.guards, assumptions: &[], allocations: &code.allocations };
        behind(&mut printer, region, &tests, Vec::new(), body, true).map_err(|why| why.0)?
    };
    let lines = printer.stmts(&whole).map_err(|why| why.0)?;

    let mut needs = printer.finish();
    needs.headers.extend(code.needs_omp.then_some("omp.h"));
    needs.headers.extend((!code.allocations.is_empty()).then_some("stdlib.h"));
    let rounds = needs.vector_math.iter().any(|name| !EXACT_VECTOR_MATH.contains(&name.as_str()));
    let steps: Vec<String> = plan.steps.iter().cloned().chain(rounds.then(|| "vector math functions".into())).collect();
    let original = region.program.files.text(region.program[region.site].span);
    Ok(Rendered {
        text: layout::set(region.program, region.site, &(layout::comment(&steps) + &lines), original, original),
        support: Support { needs, guards },
        steps,
        is_exact: plan.is_exact && !rounds,
        uses_threads: plan.uses_threads(),
        takes_schedule: false,
        vectorised: Vectorised { simd_loops: plan.has_vector_loops().into(), ..Vectorised::default() },
    })
}
