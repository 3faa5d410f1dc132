//! Shares a loop among OpenMP threads because the user asked, so however little work it has.
//!
//! ```text
//!                                         #pragma omp parallel for reduction(+:s) num_threads(4)
//! for (i = 0; i < n; i++) s += a[i];      for (i = 0; i < n; i++) s += a[i];
//! ```
//!
//! Legality: the loop has a proof of independence, whose guards are tested before it.

use bstr::ByteSlice;
use hotloop_analysis::{FpMode, LoopFacts, Verdict};
use hotloop_ir::Program;
use hotloop_source::{Edit, NodeId};

use super::written::place_of;
use super::{Refusal, Rewritten, Subject};
use crate::support::missing_support;
use crate::{Knobs, Nest, Recipe, Threshold, layout, refuse_fixed_text, render_alike};

/// From the one that keeps most of the user's text.
const RECIPES: [Recipe; 3] = [
    Recipe::InPlace { collapses: false },
    Recipe::Kernel { threads: true, vectors: None, may_round: false },
    Recipe::Atomic,
];

pub fn parallelize(subject: Subject, the_loop: NodeId, threads: Option<u32>, schedule: Option<&str>) -> Rewritten {
    let (program, place) = (subject.program(), place_of(subject.model, the_loop));
    let cannot = |why: &str| format!("{place}: cannot parallelize this loop: {why}");
    let unsuitable = |why: String| Refusal::Unsuitable(cannot(&why));
    let site = subject.site(the_loop).ok_or_else(|| Refusal::Unsuitable(format!("{place}: this is not a loop")))?;
    if threads.is_some_and(|count| count == 0 || i32::try_from(count).is_err()) {
        return Err(unsuitable("the number of threads must be a positive `int`".into()));
    }
    let schedule = schedule.map(checked_schedule).transpose().map_err(unsuitable)?;
    refuse_fixed_text(&program[site]).map_err(unsuitable)?;
    // A design's own flags keep such a directive off, but an edited source may be built in any way.
    if program[site].may_have_openmp {
        return Err(unsuitable("it already has an OpenMP directive, under an `#if`".into()));
    }

    let facts = subject.analyzer.analyze(site);
    if facts.verdict > Verdict::Guarded {
        return Err(Refusal::Illegal(cannot(&dependence(program, &facts))));
    }
    let nests: Option<Vec<Nest>> = facts.proofs.into_iter().map(|proof| Nest::new(subject.analyzer, proof)).collect();
    let Some([nest, others @ ..]) = nests.as_deref() else {
        return Err(unsuitable("its iterations can't be counted before it starts".into()));
    };

    let is_static = schedule.as_deref().is_none_or(|schedule| schedule == "static");
    let knobs = Knobs { schedule, thread_count: threads, ..Knobs::default() };
    let mut refusals = Vec::new();
    for recipe in RECIPES {
        refusals.push(match render_alike(nest, others, recipe, &Threshold::NONE, &knobs) {
            Err(why) => unsuitable(why),
            Ok(rendered) if subject.fp == FpMode::Exact && !rendered.is_exact => Refusal::Illegal(cannot(
                "threads would reorder floating-point operations; pass `fp=\"reorder\"` to `hotloop.model`",
            )),
            Ok(rendered) if !is_static && !rendered.takes_schedule => {
                Refusal::Illegal(cannot("its result is right only with the schedule \"static\""))
            }
            Ok(rendered) => {
                let span = program[site].span;
                let mut edits = missing_support(program, site, rendered.support);
                let text = layout::without_needless_comment(rendered.text.as_bstr(), program.files.text(span));
                // An assertion must stand before a loop, and this one's now stands before a test or a brace.
                let assertions =
                    subject.model.pragmas().iter().filter(|it| it.assertion().is_some() && it.precedes(span));
                let is_directive = text.trim_start().starts_with(b"#pragma");
                edits.extend(
                    assertions
                        .filter(|_| !is_directive)
                        .map(|it| Edit::new(it.span, format!("/* {} */", it.text.replace("*/", "* /")))),
                );
                edits.push(Edit::new(span, text));
                return Ok(edits);
            }
        });
    }
    // The printed form is the most general, so its obstacle is the one to remove.
    Err(refusals.swap_remove(1))
}

fn checked_schedule(schedule: &str) -> Result<String, String> {
    let is_chunk = |size: &str| size.parse::<i32>().is_ok_and(|number| number > 0 && number.to_string() == size);
    match schedule.split(',').map(str::trim).collect::<Vec<_>>()[..] {
        [kind @ ("static" | "dynamic" | "guided" | "auto" | "runtime")] => Ok(kind.into()),
        [kind @ ("static" | "dynamic" | "guided"), size] if is_chunk(size) => Ok(format!("{kind},{size}")),
        _ => Err(format!(
            "{schedule:?} is not a schedule; write \"static\", \"dynamic\" or \"guided\", perhaps with a chunk size \
             as in \"dynamic,16\", or else \"auto\" or \"runtime\""
        )),
    }
}

fn dependence(program: &Program, facts: &LoopFacts) -> String {
    let blame = facts.blame.iter().map(|remark| format!("{}: {}", program.files.describe(remark.span), remark.text));
    let advice = facts.advice.iter().map(|advice| format!("help: {advice}"));
    [facts.reason.clone()].into_iter().chain(blame).chain(advice).collect::<Vec<_>>().join("\n  ")
}
