//! Loops: their counters, their ends, and the variables that advance in step with them.

use std::collections::BTreeSet;

use hotloop_ir::{BinaryOp, Counter, Expr, ExprKind, Header, Loop, Node, Stmt, StmtKind, Type, VarId, simplify, walk};
use hotloop_source::Span;

use super::values::is_integral;
use super::{Pass, Tracer, assigned_in};
use crate::loops::explain::Refusal;
use crate::loops::symbolic::{Cond, LONG_RANGE, Level, LoopShape, Meaning, Poly, Symbol, range_of};

/// The counter's variable is `start + step * t`, for `t` from zero by `stride`.
struct Progression {
    start: Poly,
    step: i128,
    stride: Poly,
    /// `span - |step| * t` stays at least zero. `None` if the bound may change.
    span: Option<Poly>,
    /// The loop may run less often than this says.
    is_loose: bool,
    /// What guards make sure of, so that the variable does not wrap.
    ensured: Cond,
}

impl<'a> Tracer<'a, '_, '_> {
    /// Returns whether the loop can end by its own test.
    pub fn repeat(&mut self, source: &'a Loop) -> bool {
        let (span, counter) = (self.span, source.counter());
        let start = counter.map(|counter| self.start(counter));
        let (before, exits, first) = (self.state.clone(), self.exits.len(), self.trace.accesses.len());
        let number = self.trace.symbols.loops.len();
        let own = simplify::declared(&source.body);
        let mut changed: BTreeSet<_> = assigned_in(&source.body).into_iter().filter(|var| !own.contains(var)).collect();
        let is_steady = counter.is_some_and(|counter| changed.insert(counter.var) && self.is_tracked(counter.var));
        self.running.push(number);
        self.forget(&changed, source);
        let early_exit = early_exit(&source.body);
        let progression = counter.zip(start).and_then(|(counter, start)| {
            self.progression(counter, &start, number, early_exit.is_some()).filter(|_| is_steady)
        });
        let position = self.enter_loop(counter, progression.as_ref());
        let scope = self.state.scope;
        if let Some(counter) = counter {
            let location = self.variable(counter.var);
            self.record(location, None, true);
            if let Some(known) = &progression {
                self.state.values.insert(counter.var, &known.start + &position.times(known.step));
            }
        }
        let is_counted = progression.as_ref().is_some_and(|known| known.span.is_some());
        if early_exit.is_some() || progression.as_ref().is_some_and(|known| known.is_loose) {
            self.assume_unknown();
        }
        let test = (!is_counted).then_some(&source.header);
        let is_dense = self.trace.symbols.loops[number].is_dense();
        let inductions = if is_dense { self.inductions(source, test, &changed, number) } else { Vec::new() };
        for (var, step) in &inductions {
            self.state.values.insert(*var, &before.values[var] + &(step * &position));
        }
        self.iteration(source, test);
        self.running.pop();

        self.state = before.clone();
        self.forget(&changed, source);
        for (_, exit) in &mut self.exits[exits..] {
            exit.values = self.state.values.clone();
        }
        if let Some(end) = self.trace.symbols.loops[number].end.clone().filter(|_| self.exits.len() == exits) {
            let symbols = &self.trace.symbols;
            let count = if symbols.is_non_negative(&end, before.scope) { end } else { symbols.max(&end, &0.into()) };
            let is_exact = progression.as_ref().is_some_and(|known| !known.is_loose);
            for (var, step) in inductions.iter().filter(|_| is_exact) {
                self.state.values.insert(*var, &before.values[var] + &(step * &count));
            }
            // A remainder loop goes on from there.
            if let Some((counter, known)) = counter.zip(progression.as_ref()).filter(|_| is_exact && is_dense) {
                self.state.values.insert(counter.var, &known.start + &count.times(known.step));
            }
        }
        if self.exits.len() > exits {
            self.assume_unknown();
        }
        let flaw = match early_exit {
            Some(exit) if counter.is_some() => Some(Refusal::early_exit(exit.or(span))),
            _ if is_counted => None,
            _ => Some(Refusal::uncounted(&self.trace.region, counter, is_steady, span)),
        };
        let accesses = first..self.trace.accesses.len();
        let progress = match progression {
            Some(Progression { start, step, .. }) => {
                (&start.times(step.signum()) + &position.times(step.abs()), step.abs())
            }
            None => (position, 1),
        };
        self.trace.passes.push(Pass { source, number, scope, accesses, flaw, inductions, progress });
        !matches!(&source.header, Header::While(test) if test.as_int().is_some_and(|truth| truth != 0))
    }

    fn start(&mut self, counter: &'a Counter) -> Poly {
        let start = self.exact(&counter.start);
        if counter.declares {
            self.declare(counter.var);
        }
        let location = self.variable(counter.var);
        self.record(location, None, true);
        start
    }

    /// Gives unknown values to variables that the loop changes. A pointer that only moves stays in its array.
    fn forget(&mut self, changed: &BTreeSet<VarId>, source: &Loop) {
        for &var in changed {
            let Some(old) = self.state.values.get(&var) else { continue };
            let ty = self.trace.region.var(var).ty.clone();
            let is_counter = source.counter().is_some_and(|counter| counter.var == var);
            let base = self
                .trace
                .symbols
                .split(old)
                .filter(|_| ty.is_pointer() && !is_counter && only_moves(var, &source.body));
            let value = match base {
                Some((base, _)) => &self.opaque(&Type::LONG) + &base.into(),
                None => self.opaque(&ty),
            };
            self.state.values.insert(var, value);
        }
    }

    /// Evaluates the step and the bound, in the state of any iteration.
    fn progression(
        &mut self,
        counter: &'a Counter,
        start: &Poly,
        number: usize,
        may_exit: bool,
    ) -> Option<Progression> {
        let ty = self.trace.region.var(counter.var).ty.clone();
        let (step, bound) = (self.exact(&counter.step), self.exact(&counter.bound));
        let unit =
            if ty.is_pointer() { self.size_of(ty.element()?)?.as_constant().filter(|&size| size > 0)? } else { 1 };
        let is_upward = match counter.test {
            BinaryOp::Ne => step.as_constant().filter(|step| step.abs() == 1)? > 0,
            test => matches!(test, BinaryOp::Lt | BinaryOp::Le),
        };
        let sign = if is_upward { 1 } else { -1 };
        let pace = self.unwrapped(&step).times(sign);
        let symbols = &self.trace.symbols;
        if !is_integral(&ty) || ty == Type::Bool || !symbols.is_fixed(&pace, number) {
            return None;
        }
        let (step, stride) = match pace.as_constant() {
            Some(pace @ 1..0x1_0000_0000) => (sign * pace * unit, Poly::from(1)),
            Some(_) => return None,
            None => (sign * unit, pace.clone()),
        };
        if !symbols.is_fixed(&bound, number) || !is_integral(&counter.bound.ty) {
            let is_monotonic = !self.wraps(&ty) && pace.as_constant().is_some();
            return is_monotonic.then(|| Progression {
                start: start.clone(),
                step,
                stride,
                span: None,
                is_loose: false,
                ensured: Cond::TRUE,
            });
        }
        // A loop whose unsigned limit is 2^63 or more would never end, unless it has another way out.
        let (start, bound) =
            if may_exit { (start.clone(), bound) } else { (self.unwrapped(start), self.unwrapped(&bound)) };
        let is_inclusive = matches!(counter.test, BinaryOp::Le | BinaryOp::Ge);
        let span = (&bound - &start).times(sign).plus(if is_inclusive { 0 } else { -1 });

        let (own, compared) = (range_of(&ty), range_of(&counter.bound.ty));
        let mut needs = Vec::new();
        if pace.as_constant().is_none() && (self.running.len() == 1 || may_exit || self.wraps(&ty)) {
            needs.push(pace.plus(-1));
        }
        let past = &bound + &pace.plus(if is_inclusive { 0 } else { -1 }).times(sign);
        let is_converted = compared.0 > own.0 || compared.1 < own.1;
        if !ty.is_pointer() && (self.wraps(&ty) || is_converted) {
            match is_upward {
                true if self.wraps(&ty) && own.1 < LONG_RANGE.1 => needs.push((-&past).plus(own.1)),
                true => {}
                false => needs.push(past.plus(-own.0.max(compared.0))),
            }
            if is_converted {
                needs.push(start.plus(-compared.0));
            }
        }
        if counter.test == BinaryOp::Ne && (may_exit || (self.wraps(&ty) && own.1 < LONG_RANGE.1)) {
            needs.push(span.plus(1));
        }
        if !self.require(&needs) {
            return None;
        }
        let lowest = if is_upward { &start } else { &bound };
        let may_have_wrapped = own.1 > LONG_RANGE.1 && lowest.terms().any(|(_, c)| c < 0);
        let is_loose = may_have_wrapped && !self.trace.symbols.is_non_negative(lowest, self.state.scope);
        let is_loose = is_loose && !(self.running.len() == 1 && self.require(std::slice::from_ref(lowest)));
        let ensured = Cond::all(needs.iter().map(Cond::non_negative));
        Some(Progression { start, step, stride, span: Some(span), is_loose, ensured })
    }

    /// Returns the loop's `t`.
    fn enter_loop(&mut self, counter: Option<&Counter>, progression: Option<&Progression>) -> Poly {
        let number = self.trace.symbols.loops.len();
        let name = counter.map_or("step".into(), |counter| format!("{}_step", self.trace.region.var(counter.var).name));
        let walker = self.trace.region.temporary(name, Type::LONG);
        let symbols = &mut self.trace.symbols;
        let limit = progression.and_then(|known| Some((known.span.as_ref()?, known.step.abs())));
        let end = limit.map(|(span, step)| symbols.floor(span, step).plus(1));
        let most = end.as_ref().map_or(LONG_RANGE.1, |end| symbols.interval(end).1.clamp(1, LONG_RANGE.1) - 1);
        let symbol = Symbol::new(Meaning::Counter(number), (0, most));
        let atom = symbols.add(Symbol { expr: Some(self.trace.region.read(walker)), loops: [number].into(), ..symbol });
        let position = Poly::from(atom);
        let within = limit.map_or(Cond::TRUE, |(span, step)| Cond::at_most(&position.times(step), span));
        let stride = progression.map_or(1.into(), |known| known.stride.clone());
        let domain = Cond::all([within].into_iter().chain(progression.map(|known| known.ensured.clone())));
        symbols.loops.push(LoopShape { counter: atom, walker, end, stride, domain });
        self.state.scope = symbols.enter(Some(self.state.scope), Level::Loop(number));
        position
    }

    /// Returns whether the end of the body can be reached.
    fn iteration(&mut self, source: &'a Loop, test: Option<&'a Header>) -> bool {
        match test {
            Some(Header::While(test)) => {
                let cond = self.condition(test);
                self.assume(&cond, test, true);
            }
            Some(Header::Counted(counter)) => {
                // Evaluated again, now that the counter has its value, which a bound may use.
                let bound = self.exact(&counter.bound);
                self.value(&counter.step);
                let value = self.state.values.get(&counter.var).cloned();
                if let Some(value) = value.filter(|_| counter.bound.ty == counter.start.ty) {
                    let cond = super::values::compare(counter.test, &self.exact_as(value, &counter.start.ty), &bound);
                    self.state.scope = self.trace.symbols.enter(Some(self.state.scope), Level::If(cond, None));
                }
                self.assume_unknown();
            }
            None => {}
        }
        self.statements(&source.body)
    }

    /// Traces one iteration on trial, to see which variables it advances by a fixed amount.
    fn inductions(
        &mut self,
        source: &'a Loop,
        test: Option<&'a Header>,
        changed: &BTreeSet<VarId>,
        number: usize,
    ) -> Vec<(VarId, Poly)> {
        let mut candidates = self_dependent(&source.body);
        let is_counter = |var| source.counter().is_some_and(|counter| counter.var == var);
        candidates.retain(|&var| changed.contains(&var) && self.state.values.contains_key(&var) && !is_counter(var));
        if candidates.is_empty() || self.trials == 0 {
            return Vec::new();
        }
        self.trials -= 1;
        let (entry, exits, trace) = (self.state.clone(), self.exits.len(), &self.trace);
        let sizes = (trace.accesses.len(), trace.definitions.len(), trace.passes.len(), trace.obstacles.len());
        let (marks, dormant) = (trace.marks.len(), trace.dormant.len());
        let reaches_end = self.iteration(source, test);
        let end = std::mem::replace(&mut self.state, entry);
        self.exits.truncate(exits);
        self.trace.accesses.truncate(sizes.0);
        self.trace.definitions.truncate(sizes.1);
        self.trace.passes.truncate(sizes.2);
        self.trace.obstacles.truncate(sizes.3);
        self.trace.marks.truncate(marks);
        self.trace.dormant.truncate(dormant);
        (candidates.into_iter().filter(|_| reaches_end))
            .filter_map(|var| Some((var, end.values.get(&var)? - &self.state.values[&var])))
            .filter(|(_, step)| self.trace.symbols.is_fixed(step, number))
            .collect()
    }
}

/// Where a statement leaves `body` other than at its end.
pub fn early_exit(body: &[Stmt]) -> Option<Option<Span>> {
    let (mut labels, mut found) = (Vec::new(), None);
    walk(body, &mut |node| {
        let Node::Stmt(stmt) = node else { return };
        match &stmt.kind {
            StmtKind::Block(label, _) => labels.push(*label),
            StmtKind::Exit(label) if labels.contains(label) => {}
            StmtKind::Exit(_) | StmtKind::Return(_) => found = found.or(Some(stmt.origin.span)),
            _ => {}
        }
    });
    found
}

fn assignments(body: &[Stmt]) -> Vec<(VarId, &Expr)> {
    let mut found = Vec::new();
    walk(body, &mut |node| {
        if let Node::Stmt(Stmt { kind: StmtKind::Assign(place, value), .. }) = node {
            found.extend(place.as_var().map(|var| (var, value)));
        }
    });
    found
}

/// The variables that are assigned a value which comes from their own, directly or through one other.
fn self_dependent(body: &[Stmt]) -> BTreeSet<VarId> {
    let mut all = assignments(body);
    all.retain(|(_, value)| is_integral(&value.ty));
    let uses = |value, var| Node::Expr(value).mentions(&|used| used == var);
    let is_circular =
        |&(var, value)| uses(value, var) || all.iter().any(|&(other, its)| uses(value, other) && uses(its, var));
    all.iter().filter(|assignment| is_circular(assignment)).map(|&(var, _)| var).collect()
}

/// Whether each statement that sets the pointer adds to it.
fn only_moves(pointer: VarId, body: &[Stmt]) -> bool {
    !body.iter().any(|stmt| {
        Node::Stmt(stmt).any(&mut |node| match node {
            Node::Stmt(stmt) => match &stmt.kind {
                StmtKind::Assign(place, value) if place.as_var() == Some(pointer) => {
                    !matches!(&value.kind, ExprKind::Binary(BinaryOp::Offset, old, _) if old.as_var() == Some(pointer))
                }
                StmtKind::Call(call) => call.result.as_ref().is_some_and(|result| result.as_var() == Some(pointer)),
                StmtKind::Loop(inner) => inner.counter().is_some_and(|counter| counter.var == pointer),
                _ => false,
            },
            _ => false,
        })
    })
}
