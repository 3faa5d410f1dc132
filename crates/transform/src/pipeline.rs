//! Threads for a sweep in which each step needs the one before, and each row the rows before it.
//!
//! ```text
//! for (k = 1; k < n; k++)             #pragma omp parallel for ordered(2) schedule(static, 1)
//!     for (j = 1; j < m; j++)         for (block = 0; block < blocks; block++)
//!         relax(k, j);                    for (step = 0; step < steps; step++) {
//!                                             #pragma omp ordered depend(sink: block - 1, step)
//!                                             for (j = low; j < high; j++) relax(1 + step, j);
//!                                             #pragma omp ordered depend(source)
//!                                         }
//! ```
//!
//! Legality: the loop has a [`Pipeline`], whose guards hold. Without OpenMP, the blocks run one after another.

use hotloop_analysis::Pipeline;
use hotloop_ir::print::{Printer, placeholder};
use hotloop_ir::simplify::fresh_copy;
use hotloop_ir::{BinaryOp, Counter, Expr, Header, Region, Stmt, StmtKind, Type};

use crate::fallback::{Tests, behind};
use crate::make::{self, apply, bind, declare, int};
use crate::support::Support;
use crate::vector::Vectorised;
use crate::{Knobs, Rendered, layout, threads};

/// The error is a clause that says why the loop can't be written so.
pub fn render(pipeline: &Pipeline, knobs: &Knobs) -> Result<Rendered, String> {
    let proof = &pipeline.proof;
    let mut region = proof.region.clone();
    let counter =
        proof.region.root.counter().filter(|_| region.prelude.is_empty()).ok_or("its header does too much")?;
    if proof.privates.iter().any(|it| region.program.size_of(&it.place.ty).is_none()) {
        return Err("its threads can't each have a copy of an array whose length varies".into());
    }
    let line = |text: &str| vec![Stmt::verbatim(text)];
    let code = blocks(&mut region, pipeline, counter, knobs);
    let code = match &knobs.marker {
        Some(marker) => [line(marker), line("{"), code, line("}")].concat(),
        None => code,
    };

    let mut printer = Printer::new(&region);
    let runs = printer.expr(&apply(proof.trip_count.clone(), BinaryOp::Gt, int(1))).map_err(|why| why.0)?;
    let tests = Tests { runs: &runs, guards: &proof.guards, assumptions: &[], allocations: &[] };
    let (whole, guards) = behind(&mut printer, &region, &tests, Vec::new(), code, true).map_err(|why| why.0)?;
    let lines = printer.stmts(&whole).map_err(|why| why.0)?;
    let mut needs = printer.finish();
    needs.headers.insert("omp.h");
    let steps = vec!["threads".to_owned(), "a block of rows for each, a step behind the one before".to_owned()];
    let original = region.program.files.text(region.program[region.site].span);
    Ok(Rendered {
        text: layout::set(region.program, region.site, &(layout::comment(&steps) + &lines), original, original),
        support: Support { needs, guards },
        steps,
        is_exact: true,
        uses_threads: true,
        takes_schedule: false,
        vectorised: Vectorised::default(),
    })
}

fn blocks(region: &mut Region, pipeline: &Pipeline, counter: &Counter, knobs: &Knobs) -> Vec<Stmt> {
    let mut code = Vec::new();
    let team =
        make::text(region, &threads::team_size(&region.program.prefix, knobs.thread_limit.as_deref()), Type::INT);
    let blocks = bind(region, &mut code, "blocks", make::long(team)).load();
    let steps = bind(region, &mut code, "steps", pipeline.proof.trip_count.clone()).load();
    let start = bind(region, &mut code, "start", counter.start.clone()).load();
    let first = bind(region, &mut code, "first_row", pipeline.rows.0.clone()).load();
    let rows = apply(pipeline.rows.1.clone(), BinaryOp::Sub, first.clone());
    let rows = bind(region, &mut code, "rows", make::max(rows, int(0))).load();
    let (block, step) = (region.temporary("block", Type::LONG), region.temporary("step", Type::LONG));

    let mut body = Vec::new();
    let mut place = region.read(block);
    if pipeline.is_downward {
        place = apply(apply(blocks.clone(), BinaryOp::Sub, int(1)), BinaryOp::Sub, place);
    }
    let edge = |place: Expr| {
        let share = apply(apply(rows.clone(), BinaryOp::Mul, place), BinaryOp::Div, blocks.clone());
        apply(first.clone(), BinaryOp::Add, share)
    };
    let low = bind(region, &mut body, "low", edge(place.clone())).load();
    let high = bind(region, &mut body, "high", edge(apply(place, BinaryOp::Add, int(1)))).load();
    let own = pipeline.proof.privates.iter().filter_map(|it| it.place.as_var()).chain([counter.var]);
    body.extend(own.map(declare));
    let value = make::counter_at(&Counter { start, ..counter.clone() }, region.read(step));
    body.push(Stmt::assign(region.place(counter.var), value));
    let mut positions = 0..;
    for mut stmt in pipeline.proof.region.root.body.iter().cloned() {
        if let StmtKind::Loop(stage) = &mut stmt.kind
            && positions.next().is_some_and(|position| pipeline.stages.contains(&position))
            && let Header::Counted(row) = &mut stage.header
        {
            let (start, test, bound) = match make::counts_down(row) {
                true => (apply(high.clone(), BinaryOp::Sub, int(1)), BinaryOp::Ge, low.clone()),
                false => (low.clone(), BinaryOp::Lt, high.clone()),
            };
            let ty = row.start.ty.clone();
            (row.start, row.test, row.bound) = (start.cast(ty.clone()), test, bound.cast(ty));
        }
        body.push(stmt);
    }

    let wait = format!("#pragma omp ordered depend(sink: {} - 1, {})", placeholder(block), placeholder(step));
    let work = [vec![Stmt::verbatim("{")], fresh_copy(region, &body), vec![Stmt::verbatim("}")]].concat();
    let body = [vec![Stmt::verbatim(wait)], work, vec![Stmt::verbatim("#pragma omp ordered depend(source)")]].concat();
    let count = blocks.as_var().map(placeholder).unwrap_or_default();
    code.push(Stmt::verbatim(format!("#pragma omp parallel for ordered(2) schedule(static, 1) num_threads({count})")));
    code.push(make::repeat(block, blocks, vec![make::repeat(step, steps, body)]));
    code
}
