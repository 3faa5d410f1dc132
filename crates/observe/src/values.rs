//! The values that variables take and arrays hold.

use std::collections::BTreeMap;

use hotloop_runner::Bench;
use hotloop_source::{NodeId, Span};
use serde::Serialize;

use crate::probes::{FLOAT, SIGNED, Subject, trace};
use crate::{Result, Unseen};

/// The bits of a row's flags, as values.c sets them.
const IS_WRITTEN: u64 = 1;
const HAS_FINITE: u64 = 2;
const HAS_NAN: u64 = 4;
const HAS_INFINITY: u64 = 8;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ValueRanges {
    pub entries: u64,
    /// In the order of their declarations.
    pub ranges: Vec<ValueRange>,
    pub unseen: Vec<Unseen>,
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize)]
#[serde(untagged)]
pub enum Number {
    Signed(i64),
    Unsigned(u64),
    Float(f64),
}

/// Of every value that was stored in it or loaded from it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ValueRange {
    /// A variable, an array, or a field of either: `bodies.mass`.
    pub name: String,
    /// The callee that declares it. `None` for a global, and in the target's own function.
    pub callee: Option<String>,
    /// Of the declaration of the variable that the name starts with.
    pub place: Option<String>,
    #[serde(skip)]
    pub span: Option<Span>,
    pub is_float: bool,
    pub is_written: bool,
    /// Among the finite values; `None` if there was none.
    pub least: Option<Number>,
    pub greatest: Option<Number>,
    /// What an integer needs, with a sign bit if `least` is negative.
    pub bits: Option<u32>,
    /// Of a float, among the finite values but zero.
    pub smallest_magnitude: Option<f64>,
    pub has_nan: bool,
    pub has_infinity: bool,
}

pub fn value_ranges(bench: &Bench, target: NodeId) -> Result<ValueRanges> {
    let traced = trace(bench, target, Subject::Values)?;
    let mut ranges: BTreeMap<_, ValueRange> = BTreeMap::new();
    for [id, kind, flags, least, greatest, smallest] in traced.report.rows("range") {
        let Some(name) = traced.names.get(&id) else { continue };
        let number = |bits: u64| match kind as u8 {
            FLOAT => Number::Float(f64::from_bits(bits)),
            SIGNED => Number::Signed(bits as i64),
            _ => Number::Unsigned(bits),
        };
        let [least, greatest] = [least, greatest].map(|bits| (flags & HAS_FINITE != 0).then(|| number(bits)));
        let range = ranges.entry((name.span, &name.text, kind)).or_insert_with(|| ValueRange {
            name: name.text.clone(),
            callee: name.callee.clone(),
            place: name.span.map(|span| bench.model.files().describe(span)),
            span: name.span,
            is_float: kind == u64::from(FLOAT),
            is_written: false,
            least: None,
            greatest: None,
            bits: None,
            smallest_magnitude: None,
            has_nan: false,
            has_infinity: false,
        });
        // A field has one row for its own accesses, and another for copies of the record around it.
        range.least = range.least.into_iter().chain(least).reduce(|a, b| if b < a { b } else { a });
        range.greatest = range.greatest.into_iter().chain(greatest).reduce(|a, b| if b > a { b } else { a });
        let smallest = (smallest != 0).then(|| f64::from_bits(smallest));
        range.smallest_magnitude = range.smallest_magnitude.into_iter().chain(smallest).reduce(f64::min);
        range.bits = range.least.zip(range.greatest).and_then(|(least, greatest)| bits_needed(least, greatest));
        range.is_written |= flags & IS_WRITTEN != 0;
        range.has_nan |= flags & HAS_NAN != 0;
        range.has_infinity |= flags & HAS_INFINITY != 0;
    }
    Ok(ValueRanges { entries: traced.entries, ranges: ranges.into_values().collect(), unseen: traced.unseen })
}

fn bits_needed(least: Number, greatest: Number) -> Option<u32> {
    let width = |magnitude: u64| u64::BITS - magnitude.leading_zeros();
    match (least, greatest) {
        (Number::Signed(least), Number::Signed(greatest)) if least < 0 => {
            Some(width((!least).max(greatest) as u64) + 1)
        }
        (_, Number::Signed(greatest)) => Some(width(greatest as u64).max(1)),
        (_, Number::Unsigned(greatest)) => Some(width(greatest).max(1)),
        (_, Number::Float(_)) => None,
    }
}
