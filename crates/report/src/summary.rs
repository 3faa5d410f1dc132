//! The short account of an optimisation, for the terminal.

use std::collections::BTreeSet;
use std::path::Path;

use hotloop_flow::{DesignResult, LoopResult, Objective, Outcome, RewriteResult, Status};

use crate::{choice, fpga, gpu, placement, words};

/// Loops that were left alone and have less of the time than this are only in the full report.
const LEAST_SHARE: f64 = 0.02;

pub fn best(outcome: &Outcome) -> Option<&DesignResult> {
    outcome.designs.iter().find(|design| design.name == outcome.best)
}

fn rewrite_of<'a>(outcome: &'a Outcome, site: &LoopResult) -> Option<&'a RewriteResult> {
    // Loops may share a line.
    let best =
        best(outcome).filter(|best| best.gpu.is_none() && site.left_alone.is_none() && !site.candidates.is_empty())?;
    best.rewrites.iter().find(|rewrite| rewrite.file == site.file && rewrite.line == site.line)
}

/// What the designs do to a loop, or why they do nothing: on the CPU, and on each kind of device.
pub fn fates(outcome: &Outcome, site: &LoopResult) -> Vec<String> {
    let has_cpu_story = !placement::is_considered(site) || site.left_alone.is_some() || !site.candidates.is_empty();
    has_cpu_story.then(|| cpu_fate(outcome, site)).into_iter().chain(placement::fates(outcome, site)).collect()
}

fn cpu_fate(outcome: &Outcome, site: &LoopResult) -> String {
    match rewrite_of(outcome, site) {
        Some(rewrite) if rewrite.speedup.is_some() => {
            format!("{} on this loop: {}", words::speedup(rewrite.speedup), words::rewrite(rewrite))
        }
        Some(rewrite) => words::rewrite(rewrite),
        None if site.left_alone.is_none() && !site.candidates.is_empty() => {
            "tuned, but another design is the best".into()
        }
        None => format!("left alone: {}", site.left_alone.as_ref().unwrap_or(&site.reason)),
    }
}

/// The design of `hotloop synth`.
fn synthesised(outcome: &Outcome) -> Option<&DesignResult> {
    outcome.designs.iter().find(|design| design.fpga.is_some() && outcome.function.is_some())
}

/// The result in a sentence or two.
pub fn headline(outcome: &Outcome) -> String {
    if let (Some(function), Some(design)) = (&outcome.function, synthesised(outcome)) {
        let device = design.device.as_deref().unwrap_or_default();
        return format!("The Verilog of `{function}` for {device} is {}.", words::status(design.status));
    }
    if outcome.choice.only_chose {
        return "The target was chosen, and no design was made.".into();
    }
    let recommendation = recommendation(outcome).map(|sentence| format!(" {sentence}"));
    best_here(outcome) + &recommendation.unwrap_or_default()
}

/// A sentence, if another design than the best is recommended.
fn recommendation(outcome: &Outcome) -> Option<String> {
    let design = outcome.designs.iter().find(|it| it.name == outcome.recommended && it.name != outcome.best)?;
    let (name, speedup) = (&design.name, words::speedup(design.speedup));
    let aim = match outcome.choice.objective {
        Objective::Time => String::new(),
        objective => format!(" for the least {}", objective.name()),
    };
    Some(match design.gpu.as_ref().and_then(|gpu| gpu.measured_on.as_ref()) {
        Some(device) => format!("{name} is recommended{aim}: it was measured at {speedup} on {device}."),
        None => match &design.device {
            Some(device) => format!("{name} is recommended{aim}: it is estimated at {speedup} on {device}."),
            None => format!("{name} is recommended{aim}: it was measured at {speedup}."),
        },
    })
}

fn best_here(outcome: &Outcome) -> String {
    let Some(best) = best(outcome).filter(|best| best.model != "original" || best.compiler_speedup.is_some()) else {
        let has_device = outcome.designs.iter().any(|design| design.device.is_some());
        if outcome.interrupted {
            return "Nothing had beaten the original when the search was interrupted.".into();
        }
        return format!("Nothing beat the original{}.", if has_device { " on this machine" } else { "" });
    };
    match (best.speedup, best.compiler_speedup) {
        (Some(rewrite), Some(compiler)) => format!(
            "{} runs {} as fast as the original: {} from the rewrites, {} from building with {}.",
            best.name,
            words::speedup(Some(rewrite * compiler)),
            words::speedup(Some(rewrite)),
            words::speedup(Some(compiler)),
            best.compiler
        ),
        (Some(_), None) => format!("{} runs {} as fast as the original.", best.name, words::speedup(best.speedup)),
        (None, _) => format!("{} is the best design; the whole program's gain was not measured.", best.name),
    }
}

pub fn summary(outcome: &Outcome, folder: &Path) -> String {
    if outcome.choice.only_chose {
        return choice::account(outcome) + &remarks(outcome);
    }
    let sections = [
        loops(outcome),
        designs(outcome),
        device_facts(outcome),
        choice::account(outcome),
        remarks(outcome),
        conclusion(outcome, folder),
    ];
    sections.into_iter().filter(|section| !section.is_empty()).collect::<Vec<_>>().join("\n")
}

fn loops(outcome: &Outcome) -> String {
    let mut rows = vec![["loop", "function", "time", "verdict", "result"].map(String::from)];
    for site in &outcome.loops {
        let is_taken_along = placement::is_on_device(site) && site.candidates.is_empty();
        let is_hot = site.share.is_none_or(|share| share >= LEAST_SHARE) && !is_taken_along;
        if rewrite_of(outcome, site).is_some() || placement::is_offloaded(outcome, site) || is_hot {
            let mut fates = fates(outcome, site).into_iter();
            let (place, verdict) = (format!("{}:{}", site.file, site.line), words::verdict(site.verdict).into());
            rows.push([
                place,
                site.function.clone(),
                words::share(site.share),
                verdict,
                fates.next().unwrap_or_default(),
            ]);
            rows.extend(fates.map(|fate| [String::new(), String::new(), String::new(), String::new(), fate]));
        }
    }
    table(&rows)
}

fn designs(outcome: &Outcome) -> String {
    let mut rows = vec![["design", "compiler", "time", "speed-up", "max error", "status"].map(String::from)];
    rows.extend(outcome.designs.iter().map(|design| {
        let mark = if design.name == outcome.best { ", best" } else { "" };
        let reason = design.reason.iter().flat_map(|reason| reason.lines().next()).map(|line| format!(": {line}"));
        [
            design.name.clone(),
            design.compiler.clone(),
            words::labelled(design, words::seconds(design.seconds)),
            words::labelled(design, words::speedup(design.speedup)),
            words::error(design.max_error),
            format!("{}{mark}{}", words::status(design.status), reason.collect::<String>()),
        ]
    }));
    table(&rows)
}

fn device_facts(outcome: &Outcome) -> String {
    let lines = |design: &DesignResult| -> String {
        gpu::facts(design)
            .into_iter()
            .chain(fpga::facts(design, true))
            .chain(design.workloads.iter().map(|it| {
                let [own, original] = [it.seconds, it.seconds * it.speedup].map(|time| words::seconds(Some(time)));
                format!("{own} on the workload `{}`, where the original takes {original}", it.name)
            }))
            .map(|fact| format!("{}: {fact}\n", design.name))
            .collect()
    };
    outcome.designs.iter().map(lines).collect()
}

fn remarks(outcome: &Outcome) -> String {
    let of_hardware = outcome.designs.iter().flat_map(|design| &design.fpga).flat_map(|fpga| &fpga.assumptions);
    let assumptions: BTreeSet<&String> =
        outcome.loops.iter().flat_map(|site| &site.assumptions).chain(of_hardware).collect();
    let assumptions = assumptions.into_iter().map(|assumption| format!("relies on your assertion: {assumption}\n"));
    assumptions.chain(outcome.notes.iter().map(|note| format!("note: {note}\n"))).collect()
}

fn conclusion(outcome: &Outcome, folder: &Path) -> String {
    let quoted = |name: &str| {
        let path = if name.is_empty() { folder.into() } else { folder.join(name) };
        let path = path.to_string_lossy().into_owned();
        shlex::try_quote(&path).map_or(path.clone(), |quoted| quoted.into_owned())
    };
    let mut text = format!("{}\n", headline(outcome));
    let hardware = |design: &DesignResult| quoted(&format!("designs/{}", design.name));
    if let Some(design) = synthesised(outcome) {
        return text + &format!("  design  {}\n  report  {}\n", hardware(design), quoted("report.html"));
    }
    if best(outcome).is_some_and(|best| best.model != "original") {
        text += &format!("  review  {}\n", quoted("best/changes.patch"));
    }
    if best(outcome).is_some_and(|best| !best.changes.is_empty()) {
        text += &format!("  apply   hotloop apply {}\n", quoted(""));
    }
    text += &format!("  build   make -C {}\n  report  {}\n", quoted("best"), quoted("report.html"));
    if let Some(design) = outcome.designs.iter().find(|it| it.fpga.is_some() && it.status != Status::Rejected) {
        text += &format!("  FPGA    {}\n", hardware(design));
    }
    if let Some(design) = gpu::unmeasured(outcome) {
        let (design, output) = (hardware(design), quoted(""));
        text +=
            &format!("  next    copy {design} to a machine with a GPU, and run `make check` and `make tune` there\n");
        text += &format!("  then    hotloop report {output} --from THAT_COPY\n");
    }
    text
}

/// The rows of a query, and their number.
pub fn matches(labels: &[String], rows: impl Iterator<Item = Vec<String>>) -> String {
    let lines: Vec<Vec<String>> = std::iter::once(labels.to_vec()).chain(rows).collect();
    let count = lines.len() - 1;
    format!("{}{count} {}", table(&lines), if count == 1 { "match" } else { "matches" })
}

/// Nothing, if there is only the heading.
fn table<Row: AsRef<[String]>>(rows: &[Row]) -> String {
    if rows.len() < 2 {
        return String::new();
    }
    let width = |column: usize| rows.iter().map(|row| row.as_ref()[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..rows[0].as_ref().len()).map(width).collect();
    let line = |row: &Row| {
        let cells: String = row
            .as_ref()
            .iter()
            .zip(&widths)
            .map(|(cell, width)| cell.clone() + &" ".repeat(width + 2 - cell.chars().count()))
            .collect();
        format!("{}\n", cells.trim_end())
    };
    rows.iter().map(line).collect()
}
