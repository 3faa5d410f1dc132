//! Statements: every effect, in structured control flow.

use crate::{BinaryOp, Expr, FunctionId, LoopId, Origin, Place, VarId};

/// Names a [`StmtKind::Block`]; unique within its function or region.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Label(pub u32);

#[derive(Clone, Debug, PartialEq)]
pub struct Stmt {
    pub kind: StmtKind,
    pub origin: Origin,
}

#[derive(Clone, Debug, PartialEq)]
pub enum StmtKind {
    /// The variable comes to life, with no value, until the end of the enclosing list of statements.
    Declare(VarId),
    /// `x += y` is `x = x + y`, with its conversions. A trivial record or a `std::array` may be assigned whole.
    Assign(Place, Expr),
    Call(Call),
    /// Also `switch`.
    If(Expr, Vec<Stmt>, Vec<Stmt>),
    Loop(Box<Loop>),
    /// Present only where an `Exit` names it: around a loop for `break`, as a loop's whole body for `continue`.
    Block(Label, Vec<Stmt>),
    /// Goes to the end of the enclosing block of that label.
    Exit(Label),
    Return(Option<Expr>),
    /// Something that is not modelled, as a noun phrase: "inline assembly". It may read and write any variable that it
    /// mentions and any reachable memory, keep their addresses, and jump anywhere.
    Opaque {
        what: String,
        mentions: Vec<VarId>,
    },
    /// A line of generated C, such as a comment or a pragma. Only rewrites make these, after analysis.
    Verbatim(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub result: Option<Place>,
    pub callee: Callee,
    /// `this` comes first. References are addresses.
    pub args: Vec<Expr>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Callee {
    /// Defined in one of the sources.
    Function(FunctionId),
    /// `is_plain` if `name(args)` calls it from C or C++, unlike a method, an operator or a call through a pointer.
    External { name: String, is_plain: bool, effects: Effects },
}

/// What a function without a body does.
#[derive(Clone, Debug, PartialEq)]
pub enum Effects {
    /// Touches only what its arguments lead to, one entry for each, and keeps no pointer. A pointer that it returns
    /// points into an argument.
    Arguments(Vec<ArgumentUse>),
    /// Returns new memory: `malloc`, `calloc`, `new`. Its size in bytes is the product of the arguments.
    Allocates,
    /// Releases its first argument.
    Frees,
    /// Reads or writes a stream, a clock or other hidden state, in an order that matters, and uses its arguments so.
    Ordered(Vec<ArgumentUse>),
    /// Never returns: `exit`, `abort`, a failed `assert`, `throw`.
    Terminates,
    /// The user asserted with `#pragma hotloop pure` that it writes nothing.
    AssertedPure,
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ArgumentUse {
    Value,
    Reads(Reach),
    /// Overwrites all of it without reading it.
    Writes(Reach),
    Updates(Reach),
}

/// How much memory a pointer argument stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reach {
    /// The one object that it points at, with whatever that owns, such as a vector's elements.
    Object,
    /// As many bytes as the argument at this position says.
    Bytes(usize),
    /// Up to the pointer at this position.
    Until(usize),
    /// Any part of the array that it points into.
    Array,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Loop {
    /// The user's loop that this is, or is an inlined copy of. `None` for generated loops.
    pub site: Option<LoopId>,
    pub header: Header,
    pub body: Vec<Stmt>,
}

#[derive(Clone, Debug, PartialEq)]
#[expect(clippy::large_enum_variant, reason = "a loop is boxed, and most are counted")]
pub enum Header {
    Counted(Counter),
    /// Tests before each iteration. Any other loop is `While(true)` with an `Exit` inside.
    While(Expr),
}

/// `for (var = start; var test bound; var += step)`, with C's meaning: the body may change `var`, and `bound` and
/// `step` are evaluated each time. A range-`for` counts a variable of its own.
#[derive(Clone, Debug, PartialEq)]
pub struct Counter {
    /// An integer or a pointer.
    pub var: VarId,
    /// The header declares `var`, and no `Declare` does.
    pub declares: bool,
    pub start: Expr,
    /// `Lt`, `Le`, `Gt`, `Ge` or `Ne`, made after `var` is converted to the type of `bound`.
    pub test: BinaryOp,
    pub bound: Expr,
    /// Of a signed type, and negative for `--` and `-=`.
    pub step: Expr,
}

impl Stmt {
    /// The lists of statements just inside it, which are empty where it has none.
    pub fn lists(&self) -> [&[Stmt]; 2] {
        match &self.kind {
            StmtKind::If(_, then, otherwise) => [then, otherwise],
            StmtKind::Loop(inner) => [&inner.body, &[]],
            StmtKind::Block(_, inner) => [inner, &[]],
            _ => [&[], &[]],
        }
    }

    pub fn new(kind: StmtKind) -> Stmt {
        Stmt { kind, origin: Origin::default() }
    }

    pub fn assign(place: Place, value: Expr) -> Stmt {
        Stmt::new(StmtKind::Assign(place, value))
    }

    pub fn when(condition: Expr, then: Vec<Stmt>) -> Stmt {
        Stmt::new(StmtKind::If(condition, then, Vec::new()))
    }

    pub fn counted(counter: Counter, body: Vec<Stmt>) -> Stmt {
        Stmt::new(StmtKind::Loop(Box::new(Loop { site: None, header: Header::Counted(counter), body })))
    }

    pub fn verbatim(line: impl Into<String>) -> Stmt {
        Stmt::new(StmtKind::Verbatim(line.into()))
    }

    pub fn as_loop(&self) -> Option<&Loop> {
        match &self.kind {
            StmtKind::Loop(inner) => Some(inner),
            _ => None,
        }
    }
}

impl Loop {
    pub fn counter(&self) -> Option<&Counter> {
        match &self.header {
            Header::Counted(counter) => Some(counter),
            Header::While(_) => None,
        }
    }
}

impl Counter {
    /// `for (T var = start; var < end; var++)`
    pub fn upward(var: VarId, start: Expr, end: Expr) -> Counter {
        Counter { var, declares: true, start, test: BinaryOp::Lt, bound: end, step: Expr::int(1, crate::Type::INT) }
    }

    /// The iterations that the header gives, if its start, bound and step are literals.
    pub fn constant_trips(&self) -> Option<i128> {
        let step = self.step.as_int().filter(|&step| step != 0)?;
        let distance = (self.bound.as_int()? - self.start.as_int()?) * step.signum();
        let length = distance + i128::from(matches!(self.test, BinaryOp::Le | BinaryOp::Ge));
        Some((length.max(0) + step.abs() - 1) / step.abs())
    }
}
