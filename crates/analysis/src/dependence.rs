//! A loop's dependences as data, and the changes of order that they allow.

use hotloop_ir::{LoopId, Place, Region};
use hotloop_source::Span;

use crate::Guard;

/// Two accesses in different iterations that must keep their order.
#[derive(Clone, Debug, PartialEq)]
pub struct Dependence {
    pub kind: DependenceKind,
    /// The name of the data. For an unknown effect, that of the function or variable to blame, if there is one.
    pub variable: String,
    /// The access that comes first.
    pub source: Span,
    pub sink: Span,
    /// The outermost loop in which the two are in different iterations.
    pub carrier: Span,
    /// The loops around both, from the one that was asked about inwards. Empty for most unknown effects.
    pub levels: Vec<CommonLoop>,
    /// The subscripts show it. Otherwise it could only not be ruled out.
    pub is_certain: bool,
    /// Both accesses only combine values into the data, in one way.
    pub is_reduction: bool,
    /// One sentence that stands alone.
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DependenceKind {
    /// A write, then a read.
    Flow,
    /// A read, then a write.
    Anti,
    /// Two writes.
    Output,
    /// A call, a jump or something that is not modelled.
    Unknown,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CommonLoop {
    pub span: Span,
    /// `None` if the loop has no counter.
    pub counter: Option<String>,
    pub direction: Direction,
    /// How many steps of the counter lie between the source and the sink, if that is a constant.
    pub distance: Option<i64>,
}

/// Of the source's iteration, compared with the sink's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Less,
    LessOrEqual,
    Equal,
    GreaterOrEqual,
    Greater,
    Any,
}

impl DependenceKind {
    pub fn name(self) -> &'static str {
        match self {
            DependenceKind::Flow => "flow",
            DependenceKind::Anti => "anti",
            DependenceKind::Output => "output",
            DependenceKind::Unknown => "unknown",
        }
    }
}

impl Direction {
    pub fn symbol(self) -> &'static str {
        match self {
            Direction::Less => "<",
            Direction::LessOrEqual => "<=",
            Direction::Equal => "=",
            Direction::GreaterOrEqual => ">=",
            Direction::Greater => ">",
            Direction::Any => "*",
        }
    }
}

/// Another order for the iterations of a perfect nest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reordering {
    /// The same order, but the header is evaluated at other times.
    None,
    /// The outermost and the innermost loop change places.
    Interchange,
    /// The loops run in tiles of any size.
    Tiling,
    /// The body is cut at its `Verbatim` lines, and each part gets a loop of its own.
    Distribution,
    /// The reverse, where the body's last part comes from this loop.
    Fusion(LoopId),
}

/// The proof that a rewrite is legal where the guards hold. They are tested in order, and only when the loop runs.
#[derive(Clone, Debug)]
pub struct Licence<'p> {
    pub region: Region<'p>,
    pub guards: Vec<Guard>,
}

/// A scalar in memory, at an address that the loop does not change, which it reads and writes only through `uses`.
#[derive(Clone, Debug)]
pub struct Accumulation {
    pub place: Place,
    pub uses: Vec<Span>,
    /// Those of the uses that are stores.
    pub stores: Vec<Span>,
    /// Each iteration uses it, so that it exists if the loop runs.
    pub is_unconditional: bool,
    /// Each iteration stores into it. Otherwise it may be read-only, or read by other threads.
    pub is_always_stored: bool,
    /// The loop only adds to it, and the terms may be reordered.
    pub is_sum: bool,
}
