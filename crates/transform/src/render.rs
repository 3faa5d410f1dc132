//! Prints a rewritten nest behind its guards, with the user's loop as the fallback.

use bstr::{BString, ByteSlice};
use hotloop_ir::print::{Printer, Unprintable};
use hotloop_ir::{BinaryOp, Header, LoopSite, Stmt, StmtKind};
use hotloop_source::Edit;

use crate::fallback::{Tests, behind};
use crate::guard;
use crate::kernel::Nest;
use crate::recipe::{self, Draft, Recipe};
use crate::shorten::Shortening;
use crate::support::{EXACT_VECTOR_MATH, Support, VECTOR_MATH};
use crate::threads::{Settings, Threshold};
use crate::vector::{Vectorised, reduction_clauses};
use crate::{layout, make};

/// The choices that do not change a rewrite's shape. Each is C text, so that a harness can make it a variable.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Knobs {
    /// The inside of `schedule(...)`; `None` is `static`. Used only if [`Rendered::takes_schedule`].
    pub schedule: Option<String>,
    /// An upper limit on the number of threads, which never raises what `OMP_NUM_THREADS` allows.
    pub thread_limit: Option<String>,
    /// Exactly this many threads, whatever `OMP_NUM_THREADS` says. Not for affine nests, nor with `thread_limit`.
    pub thread_count: Option<u32>,
    /// A statement to run on the rewritten path, before the loop, by which a check sees that it was taken.
    pub marker: Option<String>,
    /// A positive `long`: run at most this many of the first iterations, to tune a long loop on a part of it. Used only
    /// if the loop has a [`Shortening`].
    pub iterations: Option<String>,
    /// A truth value that starts threads however little work there is, so that a check on a small input exercises them.
    pub forces_threads: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Rendered {
    /// One statement to put in the place of the loop's span, indented and with line ends to match.
    pub text: BString,
    pub support: Support,
    /// What it does, as phrases.
    pub steps: Vec<String>,
    /// Built with `-ffp-contract=off`, it gives the original's bits.
    pub is_exact: bool,
    pub uses_threads: bool,
    pub takes_schedule: bool,
    pub vectorised: Vectorised,
}

/// The error is a clause that says why the loop can't be written so.
pub fn render(nest: &Nest, recipe: Recipe, threshold: &Threshold, knobs: &Knobs) -> Result<Rendered, String> {
    let mut root = nest.proof.region.root.clone();
    if let (Some((_, bound)), Header::Counted(counter)) =
        (knobs.iterations.as_ref().and_then(|it| Shortening::of(nest)?.end(it)), &mut root.header)
    {
        counter.bound = bound;
    }
    let mut draft = recipe::apply(nest, root, recipe, knobs.thread_count)?;
    let is_vectorised = draft.vectorised.loops() > 0;
    let worth_threads =
        threshold.condition(is_vectorised).filter(|it| draft.team.is_some() && draft.kernel.constant(it) != Some(1));
    let mut needs_omp = !draft.kernel.allocations.is_empty() && draft.team.is_some();

    // The directives add variables, so they come before the printer, with a gap for the one expression in them.
    const GAP: &str = "\u{2}threshold";
    let settings = Settings {
        schedule: knobs.schedule.clone(),
        thread_limit: knobs.thread_limit.clone(),
        condition: worth_threads.as_ref().map(|_| GAP.into()),
    };
    let shared = match &draft.team {
        Some(team) => {
            needs_omp |= team.needs_header(&settings);
            team.around(&mut draft.kernel, draft.shared.clone(), &settings)
        }
        None => without_threads(&draft),
    };
    let marker = knobs.marker.iter().map(Stmt::verbatim).collect();
    let code = [draft.before.clone(), shared, draft.after.clone()].concat();

    let region = &draft.kernel.region;
    let mut printer = Printer::new(region);
    if is_vectorised {
        printer.use_vector_math(if draft.uses_vector_math { VECTOR_MATH } else { EXACT_VECTOR_MATH });
    }
    let unprintable = |error: Unprintable| error.0;
    let (code, guards) = guarded(&mut printer, nest, &draft, marker, code)?;
    let mut lines = printer.stmts(&code).map_err(unprintable)?;
    if let Some(condition) = &worth_threads {
        let forced = knobs.forces_threads.as_ref().map_or(String::new(), |forced| format!("{forced} || "));
        lines = lines.replace(GAP, &(forced + &printer.expr(condition).map_err(unprintable)?));
    }
    let mut edits = Shortening::of(nest).map_or(Vec::new(), |it| it.edits(knobs));
    for (span, var) in &draft.renamings {
        edits.push(Edit::new(*span, printer.name(*var).map_err(unprintable)?));
    }
    printer.enter_written_loop();
    let assignment = |(pointer, value): &(_, _)| Ok(format!("{} = {};", printer.name(*pointer)?, printer.expr(value)?));
    let assignments: Result<Vec<_>, _> = draft.pointers.iter().map(assignment).collect();
    edits.splice(0..0, crate::in_place::prepend(region, &assignments.map_err(unprintable)?));
    let edited =
        region.program.files.edited_text(region.program[region.site].span, &edits).map_err(|it| it.to_string())?;

    let fallback = layout::after_prelude(region)?;

    let mut needs = printer.finish();
    needs.headers.extend(needs_omp.then_some("omp.h"));
    needs.headers.extend((!draft.kernel.allocations.is_empty()).then_some("stdlib.h"));
    let rounds = needs.vector_math.iter().any(|name| !EXACT_VECTOR_MATH.contains(&name.as_str()));
    let mut steps = draft.kernel.steps.clone();
    steps.extend(rounds.then(|| "vector math functions".into()));
    let lines = layout::comment(&steps) + &lines;
    Ok(Rendered {
        text: layout::set(region.program, region.site, &lines, fallback.as_bstr(), edited.as_bstr()),
        support: Support { needs, guards },
        steps,
        is_exact: draft.kernel.is_exact && !rounds,
        uses_threads: draft.team.is_some(),
        takes_schedule: draft.team.as_ref().is_some_and(|team| !team.needs_order),
        vectorised: draft.vectorised,
    })
}

/// Renders a loop whose template has the `others` as further instances, which must all come out alike.
pub fn render_alike(
    nest: &Nest,
    others: &[Nest],
    recipe: Recipe,
    threshold: &Threshold,
    knobs: &Knobs,
) -> Result<Rendered, String> {
    let mut rendered = render(nest, recipe, threshold, knobs)?;
    for other in others {
        let instance = render(other, recipe, threshold, knobs)?;
        if instance.text != rendered.text {
            return Err("the instances of its template need different code".into());
        }
        rendered.is_exact &= instance.is_exact;
    }
    Ok(rendered)
}

/// The error is a clause that says why the loop's text must stay as it is.
pub fn refuse_fixed_text(written: &LoopSite) -> Result<(), String> {
    if let Some(why) = &written.frozen {
        Err(why.clone())
    } else if written.has_openmp {
        Err("it already has an OpenMP directive".into())
    } else if !written.pragmas.is_empty() {
        Err("it has a pragma of its own, which a rewrite would separate from it".into())
    } else {
        Ok(())
    }
}

fn without_threads(draft: &Draft) -> Vec<Stmt> {
    let kernel = &draft.kernel;
    let simd = kernel.is_shared_simd.then(|| format!("#pragma omp simd{}", reduction_clauses(&kernel.shared_facts())));
    let repeated = simd.map(Stmt::verbatim).into_iter().chain([draft.shared.clone()]).collect();
    [kernel.thread_setup.clone(), repeated, kernel.thread_finish.clone()].concat()
}

/// The whole statement, and whether it needs the guards' header.
fn guarded(
    printer: &mut Printer,
    nest: &Nest,
    draft: &Draft,
    marker: Vec<Stmt>,
    code: Vec<Stmt>,
) -> Result<(Vec<Stmt>, bool), String> {
    let (proof, kernel) = (&nest.proof, &draft.kernel);
    let unprintable = |error: Unprintable| error.0;
    let line = |text: &str| vec![Stmt::verbatim(text)];
    let is_in_place = draft.shared.kind == StmtKind::Verbatim(layout::EDITED.into());
    let has_tests = !proof.guards.is_empty() || !kernel.assumptions.is_empty() || !kernel.allocations.is_empty();
    let prelude = if is_in_place { Vec::new() } else { proof.region.prelude.clone() };
    let falls_back = has_tests || (draft.must_run && nest.root_facts().counter_is_live);

    let runs = match nest.counter.test {
        BinaryOp::Ne => make::apply(proof.trip_count.clone(), BinaryOp::Gt, make::int(0)),
        _ => make::continues(&nest.counter, nest.counter.start.clone()),
    };
    let is_bare = code.len() == 2
        && !make::bound_may_wrap(&nest.counter)
        && matches!(code[0].kind, StmtKind::Verbatim(_))
        && !(is_in_place && draft.must_run);
    let runs = if (has_tests || !is_bare) && kernel.constant(&runs) != Some(1) {
        printer.expr(&runs).map_err(unprintable)?
    } else {
        String::new()
    };
    let body = if marker.is_empty() { code } else { [marker, line("{"), code, line("}")].concat() };
    if runs.is_empty() && !has_tests {
        let is_one_statement = is_bare && body.len() == 2 && prelude.is_empty();
        return Ok((if is_one_statement { body } else { [line("{"), prelude, body, line("}")].concat() }, false));
    }

    let keeps_iterations_whole = is_in_place && !draft.is_collapsed;
    let guards = guard::allowing_equal(&proof.guards, if keeps_iterations_whole { &proof.may_coincide } else { &[] });
    let tests =
        Tests { runs: &runs, guards: &guards, assumptions: &kernel.assumptions, allocations: &kernel.allocations };
    behind(printer, &kernel.region, &tests, prelude, body, falls_back).map_err(unprintable)
}
