//! The short account of an optimisation, for the terminal.

use std::collections::BTreeSet;
use std::path::Path;

use hotloop_flow::{DesignResult, LoopResult, Outcome, RewriteResult};

use crate::words;

/// Loops that were left alone and have less of the time than this are only in the full report.
const LEAST_SHARE: f64 = 0.02;

pub fn best(outcome: &Outcome) -> Option<&DesignResult> {
    outcome.designs.iter().find(|design| design.name == outcome.best)
}

fn rewrite_of<'a>(outcome: &'a Outcome, site: &LoopResult) -> Option<&'a RewriteResult> {
    // Loops may share a line.
    let best = best(outcome).filter(|_| site.left_alone.is_none() && !site.candidates.is_empty())?;
    best.rewrites.iter().find(|rewrite| rewrite.file == site.file && rewrite.line == site.line)
}

/// What the best design does to a loop, or why it does nothing.
pub fn fate(outcome: &Outcome, site: &LoopResult) -> String {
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

/// The result in one sentence.
pub fn headline(outcome: &Outcome) -> String {
    let Some(best) = best(outcome).filter(|best| best.model != "original" || best.compiler_speedup.is_some()) else {
        return "Nothing beat the original.".into();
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
    let sections = [loops(outcome), designs(outcome), remarks(outcome), conclusion(outcome, folder)];
    sections.into_iter().filter(|section| !section.is_empty()).collect::<Vec<_>>().join("\n")
}

fn loops(outcome: &Outcome) -> String {
    let mut rows = vec![["loop", "function", "time", "verdict", "result"].map(String::from)];
    for site in &outcome.loops {
        let is_rewritten = rewrite_of(outcome, site).is_some();
        if is_rewritten || site.share.is_none_or(|share| share >= LEAST_SHARE) {
            let (place, verdict) = (format!("{}:{}", site.file, site.line), words::verdict(site.verdict).into());
            rows.push([place, site.function.clone(), words::share(site.share), verdict, fate(outcome, site)]);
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
            words::seconds(design.seconds),
            words::speedup(design.speedup),
            words::error(design.max_error),
            format!("{}{mark}{}", words::status(design.status), reason.collect::<String>()),
        ]
    }));
    table(&rows)
}

fn remarks(outcome: &Outcome) -> String {
    let assumptions: BTreeSet<&String> = outcome.loops.iter().flat_map(|site| &site.assumptions).collect();
    let assumptions = assumptions.into_iter().map(|assumption| format!("relies on your assertion: {assumption}\n"));
    assumptions.chain(outcome.notes.iter().map(|note| format!("note: {note}\n"))).collect()
}

fn conclusion(outcome: &Outcome, folder: &Path) -> String {
    let quoted = |name: &str| {
        let path = folder.join(name).to_string_lossy().into_owned();
        shlex::try_quote(&path).map_or(path.clone(), |quoted| quoted.into_owned())
    };
    let mut text = format!("{}\n", headline(outcome));
    if best(outcome).is_some_and(|best| best.model != "original") {
        text += &format!("  review  {}\n", quoted("best/changes.patch"));
    }
    text + &format!("  build   make -C {}\n  report  {}\n", quoted("best"), quoted("report.html"))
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
