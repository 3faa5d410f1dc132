//! What a loop or a function reads and writes: overlaps, data in and out, and operations a byte.

use hotloop_runner::Bench;
use hotloop_source::{NodeId, Span};
use serde::Serialize;

use crate::probes::{Name, Subject, Trace, trace};
use crate::{Result, Unseen};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Aliasing {
    /// 0 if the target never ran. A recursive call belongs to the entry around it.
    pub entries: u64,
    /// The names of all that was accessed.
    pub arrays: Vec<String>,
    pub overlaps: Vec<Overlap>,
    pub unseen: Vec<Unseen>,
}

/// Two names through which some byte was accessed within one entry.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Overlap {
    pub first: String,
    pub second: String,
    /// A byte that they share was written through either.
    pub is_written: bool,
    /// Those in which they overlapped.
    pub entries: u64,
}

/// Distinct bytes: *in* if an entry reads them before it writes them, and *out* if it writes them.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct DataMovement {
    pub entries: u64,
    /// Summed over the entries. A byte that has two names counts once.
    pub bytes_in: u64,
    pub bytes_out: u64,
    /// The most of any one entry.
    pub largest_in: u64,
    pub largest_out: u64,
    pub arrays: Vec<ArrayMovement>,
    pub unseen: Vec<Unseen>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ArrayMovement {
    pub name: String,
    /// Of the declaration of the variable that the name starts with.
    pub place: Option<String>,
    #[serde(skip)]
    pub span: Option<Span>,
    pub bytes_in: u64,
    pub bytes_out: u64,
    pub largest_in: u64,
    pub largest_out: u64,
}

/// Summed over the entries.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Intensity {
    pub entries: u64,
    pub flops: u64,
    /// The calls of math functions, which `flops` includes.
    pub math_calls: u64,
    /// Of every load and store as written.
    pub bytes_accessed: u64,
    /// Distinct bytes in, and out.
    pub bytes_moved: u64,
    /// `flops / bytes_moved`; `None` if nothing moved.
    pub intensity: Option<f64>,
    pub unseen: Vec<Unseen>,
}

pub fn aliasing(bench: &Bench, target: NodeId) -> Result<Aliasing> {
    let traced = trace(bench, target, Subject::Memory)?;
    let overlap = |[first, second, entries, is_written]: [u64; 4]| {
        let mut pair = [traced.names.get(&first)?, traced.names.get(&second)?];
        // A record and its own array share bytes by definition.
        (!pair[0].wholes.contains(&second) && !pair[1].wholes.contains(&first)).then_some(())?;
        pair.sort_by_key(|name| order(name));
        let [first, second] = pair.map(qualified);
        Some((pair.map(order), Overlap { first, second, is_written: is_written != 0, entries }))
    };
    let mut overlaps: Vec<_> = traced.report.rows("overlap").filter_map(overlap).collect();
    overlaps.sort_by_key(|(order, _)| *order);
    let overlaps = overlaps.into_iter().map(|(_, overlap)| overlap).collect();
    let arrays = arrays(bench, &traced).into_iter().map(|array| array.name).collect();
    Ok(Aliasing { entries: traced.entries, arrays, overlaps, unseen: traced.unseen })
}

pub fn data_movement(bench: &Bench, target: NodeId) -> Result<DataMovement> {
    let traced = trace(bench, target, Subject::Memory)?;
    let [bytes_in, bytes_out, largest_in, largest_out] = traced.report.row("moved")?;
    let (entries, arrays) = (traced.entries, arrays(bench, &traced));
    Ok(DataMovement { entries, bytes_in, bytes_out, largest_in, largest_out, arrays, unseen: traced.unseen })
}

pub fn intensity(bench: &Bench, target: NodeId) -> Result<Intensity> {
    let Trace { report, entries, unseen, .. } = trace(bench, target, Subject::MemoryAndFlops)?;
    let [flops, math_calls, bytes_accessed] = report.row("work")?;
    let [bytes_in, bytes_out, _, _] = report.row("moved")?;
    let bytes_moved = bytes_in + bytes_out;
    let intensity = (bytes_moved > 0).then(|| flops as f64 / bytes_moved as f64);
    Ok(Intensity { entries, flops, math_calls, bytes_accessed, bytes_moved, intensity, unseen })
}

fn arrays(bench: &Bench, traced: &Trace) -> Vec<ArrayMovement> {
    let mut rows: Vec<(&Name, [u64; 5])> =
        traced.report.rows("array").filter_map(|row: [u64; 5]| Some((traced.names.get(&row[0])?, row))).collect();
    rows.sort_by_key(|(name, _)| order(name));
    let array = |(name, [_, bytes_in, bytes_out, largest_in, largest_out]): (&Name, [u64; 5])| {
        let place = name.span.map(|span| bench.model.files().describe(span));
        ArrayMovement { name: qualified(name), place, span: name.span, bytes_in, bytes_out, largest_in, largest_out }
    };
    rows.into_iter().map(array).collect()
}

/// As declared.
fn order(name: &Name) -> (Option<Span>, &str) {
    (name.span, &name.text)
}

fn qualified(name: &Name) -> String {
    name.callee.as_ref().map_or(name.text.clone(), |callee| format!("{callee}::{}", name.text))
}
