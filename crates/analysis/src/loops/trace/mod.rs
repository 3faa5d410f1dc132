//! Runs a region symbolically, and lists every access to memory and to variables.
//!
//! Loads are first taken to read what they would read before the region. Those that a store to the same data may
//! change are then marked unstable, and the region is traced again. Stores through other pointers are ruled out later,
//! by proof or guard: the first store that broke the assumption would itself have been modelled correctly.

mod calls;
mod control;
mod headers;
mod limits;
mod places;
mod relation;
mod terms;
mod updates;
mod values;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use hotloop_ir::{Expr, ExprKind, Loop, Node, Place, Region, Stmt, StmtKind, Type, VarId, walk};
use hotloop_source::Span;

pub use calls::barrier;
pub use headers::early_exit;
pub use places::first_element;
pub use relation::reduced;
pub use updates::{Combine, Update};
pub use values::is_integral;

use super::explain::Refusal;
use super::symbolic::{Atom, Cond, Level, Poly, ScopeId, Symbols};
use crate::whole::WholeProgram;

#[derive(Clone, Debug)]
pub struct Access<'a> {
    /// `None` for what a call touches, and for a loop's own update of its counter.
    pub place: Option<&'a Place>,
    /// The pointer that it goes through, as written.
    pub pointer: Option<&'a Expr>,
    pub span: Option<Span>,
    pub is_write: bool,
    /// The base and offset of each pointer that is loaded on the way to `base`, from the first on.
    pub slots: Vec<(Atom, Poly)>,
    pub base: Atom,
    /// In bytes.
    pub offset: Poly,
    pub size: i128,
    /// `Void` if it may touch objects of any type.
    pub ty: Type,
    /// The largest object that it is written as a part of.
    pub object: Type,
    pub scope: ScopeId,
    /// Values that are at least zero because subscripts stay within their arrays.
    pub facts: Vec<Poly>,
    /// The offset and size of each array that it is known to stay within.
    pub cells: Vec<(Poly, i128)>,
    pub update: Option<Update<'a>>,
}

/// Bytes that are surely written whenever `scope` runs, before the access of number `before`.
#[derive(Clone, Debug)]
pub struct Definition {
    pub base: Atom,
    pub offset: Poly,
    pub size: i128,
    /// As [`Access::cells`].
    pub cells: Vec<(Poly, i128)>,
    pub scope: ScopeId,
    pub before: usize,
}

/// One loop of the region.
pub struct Pass<'a> {
    pub source: &'a Loop,
    pub number: usize,
    pub scope: ScopeId,
    /// The numbers of the accesses that its iterations make.
    pub accesses: std::ops::Range<usize>,
    /// Why its iterations can't be numbered in advance.
    pub flaw: Option<Refusal>,
    /// What each iteration adds to a variable; in bytes for a pointer.
    pub inductions: Vec<(VarId, Poly)>,
    /// A value that grows from each iteration to the next, and by how much: the counter or its negation, if it has one.
    pub progress: (Poly, i128),
}

/// Something that no rewrite can run out of order.
pub struct Obstacle {
    pub refusal: Refusal,
    pub scope: ScopeId,
}

pub struct Trace<'a, 'p> {
    pub whole: &'a WholeProgram<'p>,
    /// With the variables that walks count.
    pub region: Region<'p>,
    pub symbols: Symbols,
    pub accesses: Vec<Access<'a>>,
    pub definitions: Vec<Definition>,
    /// Inner loops come first, so the root is last.
    pub passes: Vec<Pass<'a>>,
    pub obstacles: Vec<Obstacle>,
    /// The number of accesses before each `Verbatim` line.
    pub marks: Vec<usize>,
    /// Conditions on the state before the region, without which an integer might wrap where the trace has it not.
    pub requirements: Vec<(Cond, ScopeId)>,
    /// Truth values that stay the same throughout the region, and that the trace takes to be false.
    pub dormant: Vec<(Atom, ScopeId)>,
    pub limits: Vec<limits::Limit>,
    /// The functions that the user asserted to be pure, each with its call.
    pub pure_calls: Vec<(String, Option<Span>)>,
    /// The variables whose address the region takes.
    pub addressed: HashSet<VarId>,
    /// The loads that atoms were made from.
    pub relied_on: HashSet<*const Place>,
}

/// The integers and pointers that the region assigns, by their current values.
type Values = BTreeMap<VarId, Poly>;

#[derive(Clone)]
struct State {
    values: Values,
    scope: ScopeId,
}

struct Tracer<'a, 'p, 't> {
    trace: Trace<'a, 'p>,
    unstable: &'t HashSet<*const Place>,
    state: State,
    /// The loops that are running, from the outside in.
    running: Vec<usize>,
    /// The jumps whose targets have not been reached; `None` is a `return`.
    exits: Vec<(Option<hotloop_ir::Label>, State)>,
    assigned: BTreeSet<VarId>,
    /// The address of each variable declared so far.
    declared: HashMap<VarId, Atom>,
    /// The value of each variable of the region's own that has one assignment and one use.
    relays: HashMap<VarId, &'a Expr>,
    /// The number of the latest access of each load.
    reads: HashMap<*const Place, usize>,
    /// The values that variables have before the region.
    initial: HashMap<VarId, Poly>,
    /// Subscripts repeat, so the answers of [`Tracer::is_plausible`] are kept.
    plausible: HashMap<(Poly, ScopeId), bool>,
    /// How many more times a loop may be traced on trial.
    trials: u32,
    span: Option<Span>,
}

impl<'a, 'p> Trace<'a, 'p> {
    pub fn new(whole: &'a WholeProgram<'p>, region: &'a Region<'p>) -> Trace<'a, 'p> {
        let mut unstable = HashSet::new();
        loop {
            let trace = Tracer::run(whole, region, &unstable);
            let changed: Vec<_> = (trace.accesses.iter().filter(|read| !read.is_write))
                .filter_map(|read| read.place.map(std::ptr::from_ref).zip(Some(read)))
                .filter(|(place, read)| trace.relied_on.contains(place) && trace.may_change(read))
                .map(|(place, _)| place)
                .collect();
            if changed.is_empty() {
                return trace;
            }
            unstable.extend(changed);
        }
    }

    fn may_change(&self, read: &Access) -> bool {
        self.accesses.iter().any(|write| write.is_write && self.may_meet(write, read))
    }
}

impl<'a, 'p, 't> Tracer<'a, 'p, 't> {
    fn run(whole: &'a WholeProgram<'p>, region: &'a Region<'p>, unstable: &'t HashSet<*const Place>) -> Trace<'a, 'p> {
        let mut symbols = Symbols::default();
        let scope = symbols.enter(None, Level::If(Cond::TRUE, Some(Expr::truth(true))));
        let root = &region.root;
        let mut assigned = assigned_in(&root.body);
        assigned.extend(root.counter().map(|counter| counter.var));
        let trace = Trace {
            whole,
            region: region.clone(),
            symbols,
            accesses: Vec::new(),
            definitions: Vec::new(),
            passes: Vec::new(),
            obstacles: Vec::new(),
            marks: Vec::new(),
            requirements: Vec::new(),
            dormant: Vec::new(),
            limits: Vec::new(),
            pure_calls: Vec::new(),
            addressed: addressed_in(root),
            relied_on: HashSet::new(),
        };
        let mut tracer = Tracer {
            trace,
            unstable,
            state: State { values: Values::new(), scope },
            running: Vec::new(),
            exits: Vec::new(),
            assigned,
            declared: HashMap::new(),
            relays: updates::relays(&root.body),
            reads: HashMap::new(),
            initial: HashMap::new(),
            plausible: HashMap::new(),
            trials: 200,
            span: Some(region.program[region.site].span),
        };
        let own = hotloop_ir::simplify::declared(&root.body);
        for var in tracer.assigned.clone() {
            if tracer.is_tracked(var) && !own.contains(&var) {
                let value = tracer.initial_value(var);
                tracer.state.values.insert(var, value);
            }
        }
        tracer.repeat(root);
        tracer.trace
    }

    fn refuse(&mut self, refusal: Refusal) {
        self.trace.obstacles.push(Obstacle { refusal, scope: self.state.scope });
    }
}

/// The variables that `body` declares or stores into by name.
pub fn assigned_in(body: &[Stmt]) -> BTreeSet<VarId> {
    let mut vars = BTreeSet::new();
    walk(body, &mut |node| {
        let Node::Stmt(stmt) = node else { return };
        match &stmt.kind {
            StmtKind::Declare(var) => vars.extend([*var]),
            StmtKind::Assign(place, _) => vars.extend(place.as_var()),
            StmtKind::Call(call) => vars.extend(call.result.as_ref().and_then(Place::as_var)),
            StmtKind::Loop(inner) => vars.extend(inner.counter().map(|counter| counter.var)),
            _ => {}
        }
    });
    vars
}

fn addressed_in(root: &Loop) -> HashSet<VarId> {
    let mut vars = HashSet::new();
    let mut note = |node: Node| match node {
        Node::Expr(Expr { kind: ExprKind::Address(place), .. }) => vars.extend(place.root_var()),
        Node::Stmt(Stmt { kind: StmtKind::Opaque { mentions, .. }, .. }) => vars.extend(mentions),
        _ => {}
    };
    walk(&root.body, &mut note);
    if let Some(counter) = root.counter() {
        [&counter.start, &counter.bound, &counter.step].into_iter().for_each(|part| Node::Expr(part).walk(&mut note));
    }
    vars
}
