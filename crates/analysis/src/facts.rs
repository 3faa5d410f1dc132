//! What is known of a loop, and what a rewrite must do to run its iterations in any order.

use std::collections::BTreeMap;

use hotloop_ir::{Counter, Expr, FieldId, LoopId, Place, Region, Stmt, VarId};
use hotloop_source::Span;
use serde::{Deserialize, Serialize};

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Parallel,
    /// Parallel whenever a check at run time passes.
    Guarded,
    Unknown,
    /// A dependence was found.
    Serial,
}

/// How far floating-point results may move.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FpMode {
    Exact,
    #[default]
    Reorder,
    Fast,
}

impl FpMode {
    pub const NAMES: [&str; 3] = ["exact", "reorder", "fast"];
}

impl std::fmt::Display for FpMode {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(FpMode::NAMES[*self as usize])
    }
}

impl std::str::FromStr for FpMode {
    type Err = String;

    fn from_str(name: &str) -> Result<FpMode, String> {
        let found = [FpMode::Exact, FpMode::Reorder, FpMode::Fast].into_iter().find(|mode| mode.to_string() == name);
        found.ok_or_else(|| format!("unknown floating-point mode `{name}`; give exact, reorder or fast"))
    }
}

#[derive(Clone, Debug)]
pub struct LoopFacts<'p> {
    pub verdict: Verdict,
    /// One sentence that stands alone.
    pub reason: String,
    /// The two accesses, or the call, that keep the loop serial.
    pub blame: Vec<Remark>,
    /// What the user could change.
    pub advice: Option<String>,
    /// The user's assertions that the verdict relies on.
    pub assumptions: Vec<Remark>,
    /// For a parallel or guarded loop, one for each function that it is in.
    pub proofs: Vec<Independence<'p>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Remark {
    pub span: Span,
    pub text: String,
}

/// The proof that a loop's iterations may run in any order or at once, if the guards hold and the variables and buffers
/// listed get a copy for each thread. Every expression here is evaluated just before the loop, where it is safe.
///
/// The region's root is counted, its counter neither wraps nor changes in the body, its bound and step are
/// invariant, it has no early exit, and the sign of its step suits its test.
#[derive(Clone, Debug)]
pub struct Independence<'p> {
    pub region: Region<'p>,
    /// The number of iterations, as a `long`: zero or less when there are none.
    pub trip_count: Expr,
    /// The counter is declared outside the loop and may be read after it.
    pub counter_is_live: bool,
    /// Variables declared outside the loop, inner counters too, that each iteration writes before it reads them.
    pub privates: Vec<Private>,
    pub inductions: Vec<Induction>,
    pub reductions: Vec<Reduction>,
    pub selections: Vec<Selection>,
    /// Memory behind a pointer that each iteration writes before it reads it.
    pub scratch: Vec<Scratch>,
    /// All must hold. They are tested in order, and only when the loop runs at all.
    pub guards: Vec<Guard>,
    /// Bases of footprints in `Apart` guards that may also be equal, as in a call that works in place. Only the order of the
    /// iterations is free then: `read_only` and what is proved of inner loops need them apart.
    pub may_coincide: Vec<(Expr, Expr)>,
    /// The region leaves out branches of the user's loop that the guards rule out, as one that prints under a flag.
    pub omits_branches: bool,
    /// Everything outside the loop that it writes and that may be read later, scalars included: what a check compares.
    pub results: Vec<Footprint>,
    /// The places loaded in the region, as they appear there, that no store in the region can change while the guards
    /// hold. Their addresses may vary.
    pub read_only: Vec<Place>,
}

/// The proof that the rows of a serial loop may be cut into blocks, where a block may take a step of the loop as soon as
/// the block before it has taken that step. Each block runs all of the step but the other blocks' rows.
#[derive(Clone, Debug)]
pub struct Pipeline<'p> {
    /// The iterations are not independent, but the rest holds. It has only privates, which are variables and dead.
    pub proof: Independence<'p>,
    pub assumptions: Vec<Remark>,
    /// The positions, among the loops that the root's body lists, of those that count through the rows by one.
    pub stages: Vec<usize>,
    /// The least row, and the one after the greatest, as `long`s.
    pub rows: (Expr, Expr),
    /// The block of the greatest rows comes first.
    pub is_downward: bool,
}

#[derive(Clone, Debug)]
pub struct Private {
    /// A variable of any type, or a scalar at a fixed address, such as `this->tmp`.
    pub place: Place,
    pub last_value: LastValue,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LastValue {
    /// Nothing reads it after the loop.
    Dead,
    /// Every iteration writes all that any writes, so the last iteration's copy is the result. That may be only part
    /// of an array, whose other elements must keep their values.
    Final,
    /// A scalar that some iterations write: the last of those counts.
    Conditional,
}

/// An integer or pointer that each iteration advances by `step`, a `long` that counts elements for a pointer.
#[derive(Clone, Debug)]
pub struct Induction {
    pub var: VarId,
    pub step: Expr,
    pub is_live: bool,
}

/// Data that the loop only combines values into. Starting each copy at the operator's identity (or, for `Min` and `Max`,
/// at the original value), running the loop's own statements on it and combining the copies gives the same result.
#[derive(Clone, Debug)]
pub struct Reduction {
    pub target: Accumulator,
    pub op: ReductionOp,
}

#[derive(Clone, Debug)]
pub enum Accumulator {
    /// A scalar at a fixed address, spelled so at each use: `sum`, `stats.total`, `y[k]` for an invariant `k`.
    Scalar(Place),
    /// A histogram, or any array whose elements are only accumulated into.
    Elements(Buffer),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReductionOp {
    /// Subtraction too.
    Sum,
    Product,
    /// Of integers, or by `fmin`. A minimum of floats by comparison is a [`Selection`], for NaN's and zero's sake.
    Min,
    Max,
    BitAnd,
    BitOr,
    BitXor,
    And,
    Or,
}

/// `if (value < key) { key = value; companions = ...; }`: a minimum or maximum, perhaps with where it was found.
/// A NaN value never wins.
#[derive(Clone, Debug)]
pub struct Selection {
    /// A scalar at a fixed address.
    pub key: Place,
    /// `Lt` or `Gt` when the first of equal values wins, `Le` or `Ge` when the last does.
    pub test: hotloop_ir::BinaryOp,
    /// Scalars at fixed addresses, assigned exactly when `key` is and never read in the loop.
    pub companions: Vec<Place>,
}

/// The scalars `first[k].member` for `k` in `0..count`.
#[derive(Clone, Debug)]
pub struct Buffer {
    pub name: String,
    pub first: Expr,
    /// A `long`. All these elements exist. `None` if the extent is unknown, so that only atomic updates will do.
    pub count: Option<Expr>,
    /// Empty unless the elements are records.
    pub member: Vec<FieldId>,
    /// Every place in the region that is one of the scalars, as it appears there. None is ever anything else.
    pub uses: Vec<Place>,
}

#[derive(Clone, Debug)]
pub struct Scratch {
    /// Without a `count` there is a `workspace`, and its uses may be whole records.
    pub buffer: Buffer,
    /// `Dead`, or `Final`.
    pub last_value: LastValue,
    pub workspace: Option<Workspace>,
}

/// The region reaches a buffer only from one pointer variable, which points at its first element, and uses that for
/// nothing else. So a copy takes no more than another value in the variable.
#[derive(Clone, Debug)]
pub struct Workspace {
    pub pointer: VarId,
    /// A copy needs this many of the elements that the buffer's `first` points at, as a `long`. Fewer may exist.
    pub count: Expr,
}

#[derive(Clone, Debug)]
pub enum Guard {
    /// A truth value, such as `stride != 0`.
    Holds(Expr),
    /// No range of `written` overlaps a range of any of `others`.
    Apart { written: Footprint, others: Vec<Footprint> },
    /// No two ranges of the footprint overlap: rows are distinct, or an index array has no duplicates.
    Distinct(Footprint),
    /// A rehearsal of one iteration finds each element of a buffer written before it is read.
    Rehearsed(Rehearsal),
}

/// The subscripts that an iteration gives a buffer, which are the same in all iterations.
#[derive(Clone, Debug)]
pub struct Rehearsal {
    pub name: String,
    /// The buffer's first element.
    pub first: Expr,
    /// The loops, tests and integer arithmetic that lead to the buffer's uses, on variables of their own. In the place of
    /// each use there is a call of [`Rehearsal::READ`] or [`Rehearsal::WRITE`], with its address and size.
    pub body: Vec<Stmt>,
    /// A `long` that the guard declares, and sets to the number of elements up to the last that is written.
    pub count: VarId,
}

impl Rehearsal {
    pub const READ: &str = "hl_read";
    pub const WRITE: &str = "hl_write";
}

/// Ranges of memory: one for each time that `walk` reaches its end, so exactly one when it is empty.
#[derive(Clone, Debug, PartialEq)]
pub struct Footprint {
    /// The user's name for the data.
    pub name: String,
    pub walk: Vec<Walk>,
    /// A pointer, whose type gives that of the elements.
    pub base: Expr,
    /// The elements `start..end` from `base`, as `long`s; they may cover more than exists. `None` stands for the whole
    /// allocation or variable that `base` points into, and occurs only in results.
    pub range: Option<(Expr, Expr)>,
}

impl Footprint {
    /// Its expressions.
    pub fn parts(&self) -> Vec<&Expr> {
        let walk = self.walk.iter().flat_map(|level| match level {
            Walk::For(counter) => vec![&counter.start, &counter.bound, &counter.step],
            Walk::When(test) => vec![test],
        });
        walk.chain([&self.base]).chain(self.range.iter().flat_map(|(start, end)| [start, end])).collect()
    }
}

/// All that a region reads and writes outside itself, but for its scalar variables. It holds where the region's loop runs
/// at all and no store changes what is read through another pointer, as the guards of a proof or a schedule ensure.
#[derive(Clone, Debug)]
pub struct Memory<'p> {
    /// With the variables that walks count.
    pub region: Region<'p>,
    pub touched: Vec<Touched>,
    /// Truth values without which the ranges might be too short.
    pub tests: Vec<Expr>,
    /// As [`Independence::read_only`].
    pub read_only: Vec<Place>,
    /// The user's assertions that the ranges rely on.
    pub assumptions: Vec<Remark>,
}

#[derive(Clone, Debug)]
pub struct Touched {
    /// It has a range.
    pub footprint: Footprint,
    pub is_written: bool,
    /// Each range is sure to lie inside the object that its base points into.
    pub is_tight: bool,
    /// Every byte of each range is written, and nothing in the region reads the value that it had before.
    pub is_overwritten: bool,
}

/// What is known of each array of closed code, by the variable that holds it or points at it.
#[derive(Clone, Debug)]
pub struct Survey<'p> {
    /// With the variables that walks count.
    pub region: Region<'p>,
    /// Truth values without which none of this holds.
    pub tests: Vec<Expr>,
    /// The arrays that each loop uses.
    pub loops: Vec<(LoopId, BTreeMap<VarId, Carrying>)>,
    /// All that is touched through each pointer; `None` if some of it has no bound. It is `None` as a whole if a load's
    /// array is unknown.
    pub footprints: Option<BTreeMap<VarId, Option<Vec<Footprint>>>>,
}

/// Whether an iteration touches an element that another one of the same run of the loop writes.
#[derive(Clone, Debug)]
pub enum Carrying {
    /// Never, if these truth values hold before the region.
    Never(Vec<Expr>),
    Maybe,
}

/// One level of the nest that lists a footprint's ranges.
#[derive(Clone, Debug, PartialEq)]
#[allow(clippy::large_enum_variant, reason = "a loop has only a few")]
pub enum Walk {
    /// Its counter is a variable that the region added for the purpose.
    For(Counter),
    When(Expr),
}
