//! Settles every pair of accesses of one loop: by proof, by a copy for each thread, or by a guard.

mod accumulate;
mod alias;
mod buffer;
mod carried;
mod cover;
mod coverage;
mod footprint;
mod guards;
mod overlap;
mod pipeline;
mod proof;
mod reach;
mod rehearsal;
mod reorder;
mod settle;
mod sure;
mod survey;
mod touched;
mod types;
mod workspace;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use hotloop_ir::print::describe;
use hotloop_ir::{Expr, ExprKind, FieldId, Stmt, VarId, simplify};

pub use self::carried::HIDDEN_STATE;
use self::overlap::{Meeting, Order};
use super::explain::{Culprit, Kind, Refusal};
use super::symbolic::{Atom, Cond, ScopeId, Solver, Symbols};
use super::trace::{Access, Combine, Pass, Trace, assigned_in};
use crate::{FpMode, Guard, Independence, Induction, Private, Reduction, Remark, Scratch, Selection};

/// What may be taken as given.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Trust {
    Nothing,
    /// The user asserted that the iterations are independent.
    User,
    /// The guards of the region's root hold.
    Outer,
}

pub struct Decision<'d, 'a, 'p> {
    trace: &'d Trace<'a, 'p>,
    symbols: &'d Symbols,
    pass: &'d Pass<'a>,
    /// The number of the loop in question.
    focus: usize,
    solver: &'d Solver,
    fp: FpMode,
    trust: Trust,
    /// The accesses to memory that outlives an iteration.
    shared: Vec<usize>,
    /// The same without repeats.
    distinct: Vec<usize>,
    /// The variables that the loop declares or assigns.
    assigned: BTreeSet<VarId>,
    /// The accesses to data that each thread has a copy of.
    settled: HashSet<usize>,
    /// Those of them whose data nothing reads later.
    dead: HashSet<usize>,
    /// The accesses that only the user's assertion keeps apart from a store.
    waived: HashSet<usize>,
    /// The pairs of accesses that only a guard on their pointers keeps apart.
    guarded_pairs: Vec<(usize, usize)>,
    /// The arrays, by base and member, that are known not to suit a copy for each thread.
    uncopyable: HashSet<(Atom, Vec<FieldId>)>,
    /// The answers of the points-to analysis, which is slow to ask.
    sharing: RefCell<HashMap<(Expr, Expr), bool>>,
    /// The domains of reads that are known to be covered, each with the ways in which it is.
    covered: RefCell<HashSet<(Cond, Vec<cover::Way>)>>,
    found: Found,
}

#[derive(Default)]
struct Found {
    privates: Vec<Private>,
    inductions: Vec<Induction>,
    reductions: Vec<Reduction>,
    selections: Vec<Selection>,
    scratch: Vec<Scratch>,
    /// The cheap guards, which come first.
    tests: Vec<Expr>,
    /// Those of them that scratch arrays need.
    sizes: Vec<Cond>,
    guards: Vec<Guard>,
    may_coincide: Vec<(Expr, Expr)>,
    /// The position in `scratch` of each buffer that takes a rehearsal, with its statements.
    rehearsals: Vec<(usize, Vec<Stmt>)>,
    assumptions: Vec<Remark>,
}

impl<'d, 'a, 'p> Decision<'d, 'a, 'p> {
    pub fn new(trace: &'d Trace<'a, 'p>, pass: &'d Pass<'a>, solver: &'d Solver, fp: FpMode, trust: Trust) -> Self {
        let shared: Vec<_> =
            pass.accesses.clone().filter(|&at| !trace.is_local(&trace.accesses[at], pass.number)).collect();
        let mut seen = HashSet::new();
        let is_new = |&at: &usize| {
            let access = &trace.accesses[at];
            seen.insert((
                access.base,
                &access.offset,
                access.size,
                &access.ty,
                access.scope,
                access.is_write,
                &access.facts,
            ))
        };
        let distinct = shared.iter().copied().filter(is_new).collect();
        let mut assigned = assigned_in(&pass.source.body);
        assigned.extend(pass.source.counter().map(|counter| counter.var));
        Decision {
            trace,
            symbols: &trace.symbols,
            pass,
            focus: pass.number,
            solver,
            fp,
            trust,
            shared,
            distinct,
            assigned,
            settled: HashSet::new(),
            dead: HashSet::new(),
            waived: HashSet::new(),
            guarded_pairs: Vec::new(),
            uncopyable: HashSet::new(),
            sharing: RefCell::default(),
            covered: RefCell::default(),
            found: Found::default(),
        }
    }

    /// The proof, with the assertions that it relies on.
    pub fn run(mut self) -> Result<(Independence<'p>, Vec<Remark>), Refusal> {
        self.solver.renew();
        self.check_obstacles()?;
        if self.is_root() {
            self.test_requirements()?;
        }
        self.settle_dependences()?;
        self.separate_pointers()?;
        self.allow_equal_pointers();
        self.into_proof()
    }

    fn test_requirements(&mut self) -> Result<(), Refusal> {
        for (cond, scope) in &self.trace.requirements {
            let test = self.guard_test(cond, *scope).ok_or_else(|| Refusal::unguardable(self.span()))?;
            self.add_test(test);
        }
        for &(flag, scope) in &self.trace.dormant {
            let is_clear = self.symbols.get(flag).expr.clone().map(simplify::negation);
            let test = is_clear.and_then(|test| self.where_reached(test, &[&flag.into()], scope));
            self.add_test(test.ok_or_else(|| Refusal::unguardable(self.span()))?);
        }
        Ok(())
    }

    fn check_obstacles(&self) -> Result<(), Refusal> {
        let inside = self.trace.obstacles.iter().filter(|obstacle| self.is_root() || self.is_inside(obstacle.scope));
        let all = self.pass.flaw.iter().chain(inside.map(|obstacle| &obstacle.refusal));
        let standing = all.filter(|refusal| !(refusal.is_waivable && self.trust == Trust::User));
        standing.min_by_key(|refusal| !refusal.is_serial()).map_or(Ok(()), |refusal| Err(refusal.clone()))
    }

    /// Each store among `accesses` with each of them, once.
    fn pairs(&self, accesses: &[usize]) -> Vec<(usize, usize)> {
        let (writes, reads): (Vec<usize>, Vec<usize>) = accesses.iter().partition(|&&at| self.access(at).is_write);
        let with_others =
            |(at, &write): (usize, &usize)| reads.iter().chain(&writes[at..]).map(move |&other| (write, other));
        writes.iter().enumerate().flat_map(with_others).collect()
    }

    /// The pairs that may be to the same data, in the order of their first stores.
    fn related_pairs(&self) -> Vec<(usize, usize)> {
        let mut groups: BTreeMap<_, Vec<usize>> = BTreeMap::new();
        for &at in self.distinct.iter().filter(|&&at| !self.is_counter(self.access(at))) {
            groups.entry((self.access(at).root(), self.access(at).slots.len())).or_default().push(at);
        }
        let mut pairs: Vec<_> = groups.values().flat_map(|group| self.pairs(group)).collect();
        pairs.sort_by_key(|pair| pair.0);
        pairs
    }

    fn settle_dependences(&mut self) -> Result<(), Refusal> {
        let (mut doubt, mut doubted) = (None, HashSet::new());
        for (write, other) in self.related_pairs() {
            let (a, b) = (self.access(write), self.access(other));
            let is_done = self.settled.contains(&write) || self.settled.contains(&other);
            if is_done || doubted.contains(&a.root()) || !self.trace.may_meet(a, b) {
                continue;
            }
            match self.settle_pair(write, other) {
                Ok(()) => {}
                Err(refusal) if refusal.is_waivable && self.trust == Trust::User => self.waived.extend([write, other]),
                Err(_) if self.solver.is_spent() => return Err(doubt.unwrap_or(Refusal::too_complex(self.span()))),
                Err(refusal) if refusal.is_serial() || !self.is_root() => return Err(refusal),
                // A dependence that is found says more than one that can't be ruled out.
                Err(refusal) => {
                    doubted.insert(a.root());
                    doubt = doubt.or(Some(refusal));
                }
            }
        }
        doubt.map_or(Ok(()), Err)
    }

    fn settle_pair(&mut self, write: usize, other: usize) -> Result<(), Refusal> {
        let (a, b) = (self.access(write), self.access(other));
        let is_fixed = self.is_fixed(a);
        if is_fixed && a.offset == b.offset && (self.privatize_variable(write, false) || self.settle_scalar(write)) {
            return Ok(());
        }
        let meeting = self.meeting(a, b, Order::Different);
        match &meeting {
            Meeting::Never => return Ok(()),
            Meeting::Unless(conds) if self.add_conditions(conds, a, b) => return Ok(()),
            _ => {}
        }
        let array = (a.base, a.place.map(|place| settle::members(place).1).unwrap_or_default());
        let is_untried = !self.uncopyable.contains(&array);
        let is_copied = (is_untried && self.privatize_variable(write, false))
            || (is_fixed && self.settle_scalar(write))
            || (is_untried && self.privatize_buffer(write, false))
            || (self.is_segmented(a) && self.guard_distinct_elements(write))
            || (is_untried && self.reduce_buffer(write))
            || (is_untried && self.may_guard_coverage(write) && self.privatize_under_guards(write));
        if !is_copied {
            self.uncopyable.insert(array);
        }
        let is_settled = is_copied || self.guard_parameters(a, b, &meeting) || self.guard_distinct_elements(write);
        if is_settled {
            return Ok(());
        }
        let refusal = self.blame(a, b, &meeting);
        Err(match self.unreachable_histogram(write) {
            Some(name) => refusal.advise(format!(
                "The loop only accumulates into `{name}`, but may never load that pointer: copy it to a variable before the loop."
            )),
            None => refusal,
        })
    }

    fn privatize_under_guards(&mut self, write: usize) -> bool {
        self.privatize_variable(write, true) || self.privatize_buffer(write, true) || self.privatize_workspace(write)
    }

    fn blame(&self, write: &Access, other: &Access, meeting: &Meeting) -> Refusal {
        let Meeting::Where { is_exact: true, cond } = meeting else {
            return Refusal::possible_dependence(&self.culprit(write), &self.culprit(other));
        };
        let is_forward = !self.refutes(&Cond::all([self.instances(write, other, Order::Earlier), cond.clone()]));
        let (earlier, later) = if is_forward { (write, other) } else { (other, write) };
        let kind = match (earlier.is_write, later.is_write) {
            (true, true) => Kind::Output,
            (true, false) => Kind::Flow,
            _ => Kind::Anti,
        };
        let refusal = Refusal::dependence(kind, &self.culprit(earlier), &self.culprit(later));
        let is_scalar = self.is_fixed(write) && write.offset == other.offset;
        let refusal = match write.update.as_ref().map(|update| &update.combine) {
            Some(Combine::Reduce(_)) if !self.may_reorder(&write.ty) => {
                refusal.advise("Allow floating-point sums and products to be reordered with `--fp reorder`.")
            }
            Some(Combine::SelectNan) => refusal
                .advise("A NaN would make the order matter: write it as `if (x > m) m = x;`, or use `fmax` or `fmin`."),
            _ if write.place.is_none() && write.pointer.is_some() => refusal.advise(
                "A call changes this object: size a container before the loop and index it, and give each iteration its own generator.",
            ),
            _ if is_scalar && kind == Kind::Flow => refusal
                .advise("Compute the value from the counter, or only accumulate into it and use it after the loop."),
            _ => refusal,
        };
        if is_scalar { refusal.firm() } else { refusal }
    }

    fn culprit(&self, access: &Access) -> Culprit {
        let argument = access
            .pointer
            .and_then(|pointer| if let ExprKind::Address(place) = &pointer.kind { Some(&**place) } else { None });
        let text = match access.place.or(argument) {
            Some(place) => describe(&self.trace.region, &place.clone().load()),
            None => self.name(access),
        };
        Culprit { text, span: access.span, is_write: access.is_write }
    }

    fn access(&self, at: usize) -> &'d Access<'a> {
        &self.trace.accesses[at]
    }

    fn is_root(&self) -> bool {
        self.focus == 0
    }

    /// Such a variable would not survive a copy of the body with variables of its own.
    fn declares_static(&self) -> bool {
        let is_static = |var| matches!(self.trace.region.var(var).storage, hotloop_ir::Storage::Static { .. });
        simplify::declared(&self.pass.source.body).into_iter().any(is_static)
    }

    fn is_inside(&self, scope: ScopeId) -> bool {
        self.symbols.encloses(self.pass.scope, scope)
    }

    fn span(&self) -> Option<hotloop_source::Span> {
        Some(self.trace.region.program[self.trace.region.site].span.before())
    }

    fn is_counter(&self, access: &Access) -> bool {
        self.pass.source.counter().is_some_and(|counter| self.trace.variable(access.base) == Some(counter.var))
    }

    /// Its address is the same in all iterations.
    fn is_fixed(&self, access: &Access) -> bool {
        !self.symbols.varies(access.base, self.focus) && self.symbols.is_fixed(&access.offset, self.focus)
    }

    fn shared_where(&self, test: impl Fn(&Access<'a>) -> bool) -> Vec<usize> {
        self.shared.iter().copied().filter(|&at| test(self.access(at))).collect()
    }

    fn add_test(&mut self, test: Expr) {
        if test.as_int() != Some(1) && !self.found.tests.contains(&test) {
            self.found.tests.push(test);
        }
    }

    fn assume(&mut self, span: Option<hotloop_source::Span>, text: String) {
        let remark = span.or(self.span()).map(|span| Remark { span, text });
        let remark = remark.filter(|remark| !self.found.assumptions.contains(remark));
        self.found.assumptions.extend(remark);
    }
}
