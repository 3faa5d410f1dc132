//! Variables and scalars that each thread can have a copy of: privates, inductions, reductions and selections.

use hotloop_ir::{BinaryOp, Expr, Node, Place, PlaceKind, Type, VarId};

use super::Decision;
use super::coverage::Coverage;
use super::overlap::{Meeting, Order};
use crate::loops::symbolic::{Cond, Level, Meaning, Poly, ScopeId};
use crate::loops::trace::{Access, Combine, assigned_in};
use crate::{Accumulator, FpMode, Induction, LastValue, Private, Reduction, Selection};

impl<'a> Decision<'_, 'a, '_> {
    /// Gives each thread its own copy of the whole variable that `write` stores into.
    pub fn privatize_variable(&mut self, write: usize, may_guard: bool) -> bool {
        let root = self.access(write).root();
        let Some(var) = self.trace.variable(root) else { return false };
        let place = self.trace.region.place(var);
        let own = self.shared_where(|access| access.base == root);
        let is_owned =
            |access: &Access| access.root() == root && access.loaded().all(|base| self.trace.is_storage(base));
        let all = self.shared_where(is_owned);
        let is_flag = place.ty == Type::Bool && self.combination(&own).is_some();
        let is_scratch = place.ty.is_scalar() || all.iter().any(|&at| !self.access(at).is_write);
        if is_flag || !is_scratch || !all.contains(&write) || (may_guard && place.ty.is_scalar()) {
            return false;
        }
        let Coverage::Proved(sizes) = self.coverage(&own, may_guard) else { return false };
        let last_value = match self.last_value(&own, self.is_live(var), place.ty.is_scalar()) {
            Some(LastValue::Final) if all != own => return false,
            Some(last_value) => last_value,
            None => return false,
        };
        self.guard_sizes(sizes);
        self.found.privates.push(Private { place, last_value });
        self.settle(&all, last_value == LastValue::Dead);
        true
    }

    pub fn settle(&mut self, accesses: &[usize], is_dead: bool) {
        self.settled.extend(accesses);
        self.dead.extend(accesses.iter().filter(|_| is_dead));
    }

    pub fn last_value(&self, accesses: &[usize], is_live: bool, is_scalar: bool) -> Option<LastValue> {
        let first = self.access(*accesses.first()?);
        let is_whole = |definition: &crate::loops::trace::Definition| {
            (definition.base, &definition.offset, definition.size) == (first.base, &first.offset, first.size)
        };
        let is_steady = |&at: &usize| {
            let access = self.access(at);
            !access.is_write
                || (access.place.is_some() && access.ty != Type::Void && self.is_steady(&access.offset, access.scope))
                || self.is_covered(at, &|definition| self.is_steady(&definition.offset, definition.scope))
        };
        if !is_live {
            Some(LastValue::Dead)
        } else if is_scalar {
            let is_always = self
                .trace
                .definitions
                .iter()
                .any(|definition| definition.scope == self.pass.scope && is_whole(definition));
            let are_stores =
                accesses.iter().all(|&at| self.access(at).place.is_some() || self.access(at).pointer.is_none());
            if is_always { Some(LastValue::Final) } else { are_stores.then_some(LastValue::Conditional) }
        } else {
            accesses.iter().all(is_steady).then_some(LastValue::Final)
        }
    }

    /// Whether each iteration reaches the same offsets in `scope`.
    fn is_steady(&self, offset: &Poly, scope: ScopeId) -> bool {
        let symbols = self.symbols;
        let inner: Vec<_> = symbols.ancestors(scope).take_while(|&scope| scope != self.pass.scope).collect();
        let is_repeated =
            |value: &Poly| symbols.reachable(value).iter().all(|&atom| !symbols.get(atom).loops.contains(&self.focus));
        let is_regular = |&scope: &ScopeId| match symbols.level(scope) {
            Level::Loop(number) => symbols.loops[*number].end.is_some() && is_repeated(&symbols.loops[*number].stride),
            Level::If(..) => true,
        };
        is_repeated(offset)
            && inner
                .iter()
                .all(|scope| is_regular(scope) && symbols.condition(*scope).polys().into_iter().all(is_repeated))
    }

    /// Settles the scalar at the fixed address that `write` stores into.
    pub fn settle_scalar(&mut self, write: usize) -> bool {
        let Some((place, accesses)) = self.scalar(write) else { return self.induce(write) };
        let Some(tests) = self.tests_for_existence(&place, &accesses) else { return false };
        let is_settled = match self.combination(&accesses) {
            Some(Combine::Reduce(op)) => {
                self.found.reductions.push(Reduction { target: Accumulator::Scalar(place), op });
                self.settle(&accesses, false);
                true
            }
            Some(Combine::Select { .. }) => self.select(write),
            _ if self.is_written_first(&accesses) => self.privatize_scalar(place, &accesses),
            _ => self.induce(write),
        };
        tests.into_iter().filter(|_| is_settled).for_each(|test| self.add_test(test));
        is_settled
    }

    /// The one spelling of a scalar at a fixed address, and its accesses, if nothing else touches it.
    fn scalar(&self, write: usize) -> Option<(Place, Vec<usize>)> {
        let access = self.access(write);
        let place = access.place.filter(|place| place.ty.is_scalar() && access.ty != Type::Void)?;
        let accesses = self.shared_where(|other| (other.base, &other.offset) == (access.base, &access.offset));
        let is_alike = accesses.iter().all(|&at| self.access(at).place == Some(place));
        let is_spelled = place.as_var().is_some() || self.is_nameable(Node::Place(place));
        (self.is_fixed(access) && is_alike && is_spelled && self.is_isolated(&accesses))
            .then(|| (place.clone(), accesses))
    }

    /// Whether the node means just before the loop what it means inside.
    pub fn is_nameable(&self, node: Node) -> bool {
        !node.mentions(&|var| self.assigned.contains(&var))
    }

    /// Whether no other access is ever to the same bytes as one of these, which are in order.
    pub fn is_isolated(&self, accesses: &[usize]) -> bool {
        let (inside, outside): (Vec<usize>, Vec<usize>) =
            self.distinct.iter().partition(|at| accesses.binary_search(at).is_ok());
        inside.iter().map(|&at| self.access(at)).all(|own| {
            let mut others = outside.iter().map(|&at| self.access(at));
            others.all(|other| {
                !self.trace.may_meet(own, other) || matches!(self.meeting(own, other, Order::Any), Meeting::Never)
            })
        })
    }

    /// A copy is combined into the scalar even if no iteration touched it, so what protects its uses becomes a guard.
    fn tests_for_existence(&self, place: &Place, accesses: &[usize]) -> Option<Vec<Expr>> {
        let is_in_variable = place.root_var().is_some() && self.access(accesses[0]).offset.as_constant().is_some();
        if is_in_variable || accesses.iter().any(|&at| self.access(at).scope == self.pass.scope) {
            return Some(Vec::new());
        }
        let (symbols, access) = (self.symbols, self.access(accesses[0]));
        let is_used_anyway = self.trace.accesses.iter().any(|other| {
            other.base == access.base && other.offset == access.offset && symbols.encloses(other.scope, self.pass.scope)
        });
        let is_bound = |pointer: &Expr| {
            pointer
                .as_var()
                .map(|var| self.trace.region.var(var))
                .is_some_and(|var| var.is_reference || var.name == "this")
        };
        if is_used_anyway || (access.pointer.is_some_and(is_bound) && access.offset.as_constant().is_some()) {
            return Some(Vec::new());
        }
        let mut conds = Vec::new();
        for scope in
            symbols.chain(access.scope).into_iter().filter(|&scope| self.is_inside(scope) && scope != self.pass.scope)
        {
            let parts = match (symbols.level(scope), symbols.condition(scope)) {
                (Level::Loop(number), _) => {
                    symbols.loops[*number].end.iter().map(|end| Cond::less(&0.into(), end)).collect()
                }
                (_, Cond::All(parts)) => parts.clone(),
                (_, cond) => vec![cond.clone()],
            };
            conds.extend(parts.into_iter().filter(|part| part.atoms().all(|atom| !symbols.varies(atom, self.focus))));
        }
        if self.is_root() && symbols.get(access.base).meaning == Meaning::Term {
            conds.push(Cond::between(0, &access.base.into(), 0).negated());
        }
        // An address that takes a load which the loop might not make can't be computed at all.
        let address = &access.offset + &access.base.into();
        let walk = if self.is_root() { self.walk(&[&address], access.scope, Default::default())? } else { Vec::new() };
        let mut tests = self.as_tests(&walk)?;
        for cond in
            conds.iter().filter(|cond| !self.refutes(&Cond::all([symbols.domain(self.pass.scope), cond.negated()])))
        {
            tests.push(self.guard_test(cond, access.scope)?);
        }
        Some(tests)
    }

    pub fn may_reorder(&self, ty: &Type) -> bool {
        // Even `fmin` may return either of two zeros.
        !ty.is_float() || self.fp != FpMode::Exact
    }

    /// How the stores combine, if they all do alike and nothing else reads the data.
    pub fn combination(&self, accesses: &[usize]) -> Option<Combine<'a>> {
        let (writes, reads): (Vec<usize>, Vec<usize>) = accesses.iter().partition(|&&at| self.access(at).is_write);
        let updates: Vec<_> = writes.iter().map(|&at| self.access(at).update.as_ref()).collect::<Option<_>>()?;
        let combine = updates.first()?.combine.clone();
        let is_uninterrupted = |(&write, update): (&usize, &&crate::loops::trace::Update)| {
            update.combine == combine
                && update
                    .reads
                    .iter()
                    .all(|read| reads.contains(read) && !writes.iter().any(|other| (*read..write).contains(other)))
        };
        let is_allowed = match combine {
            Combine::Reduce(_) => self.may_reorder(&self.access(writes[0]).ty),
            Combine::SelectNan => false,
            // A copy that met no zero can't be told from one that met the other zero last.
            Combine::Select { test: BinaryOp::Le | BinaryOp::Ge, ref companions } if companions.is_empty() => {
                self.may_reorder(&self.access(writes[0]).ty)
            }
            _ => true,
        };
        let are_consumed = reads.iter().all(|read| updates.iter().any(|update| update.reads.contains(read)));
        (is_allowed && are_consumed && writes.iter().zip(&updates).all(is_uninterrupted)).then_some(combine)
    }

    fn select(&mut self, write: usize) -> bool {
        let Some((key, mut accesses)) = self.scalar(write) else { return false };
        let Some(Combine::Select { test, companions }) = self.combination(&accesses) else { return false };
        let stores = accesses.iter().filter(|&&at| self.access(at).is_write).count();
        let mut tests = Vec::new();
        for &companion in &companions {
            let found =
                self.shared_where(|access| access.place == Some(companion)).first().and_then(|&at| self.scalar(at));
            let Some((place, own)) = found else { return false };
            if own.len() != stores || self.combination(&own) != Some(Combine::Accompany) {
                return false;
            }
            let Some(needed) = self.tests_for_existence(&place, &own) else { return false };
            tests.extend(needed);
            accesses.extend(own);
        }
        // A companion that came first was taken for a private with a conditional last value.
        self.found.privates.retain(|private| !companions.contains(&&private.place));
        self.found.selections.push(Selection { key, test, companions: companions.into_iter().cloned().collect() });
        tests.into_iter().for_each(|test| self.add_test(test));
        self.settle(&accesses, false);
        true
    }

    fn privatize_scalar(&mut self, place: Place, accesses: &[usize]) -> bool {
        let Some(last_value) = self.last_value(accesses, self.is_data_live(accesses), true) else { return false };
        self.found.privates.push(Private { place, last_value });
        self.settle(accesses, last_value == LastValue::Dead);
        true
    }

    fn induce(&mut self, write: usize) -> bool {
        let base = self.access(write).base;
        let Some((var, step)) = self.pass.inductions.iter().find(|(var, _)| self.trace.variable(base) == Some(*var))
        else {
            return false;
        };
        let ty = &self.trace.region.var(*var).ty;
        let size = ty.element().map_or(Some(1), |element| self.trace.region.program.size_of(element));
        let count = size
            .map(i128::from)
            .filter(|&size| size > 0 && step.shrunk(size).times(size) == *step)
            .map(|size| step.shrunk(size));
        let changed = assigned_in(&self.trace.region.root.body);
        let step = count.filter(|count| {
            self.walk(&[count], self.pass.scope, Default::default()).is_some_and(|walk| walk.is_empty())
        });
        let step = step.and_then(|count| self.symbols.expr(&count));
        let is_valid = |step: &Expr| self.is_root() || !Node::Expr(step).mentions(&|var| changed.contains(&var));
        let Some(step) = step.filter(|step| is_valid(step) && *ty != Type::Bool) else { return false };
        let is_live = self.is_live(*var);
        self.found.inductions.push(Induction { var: *var, step, is_live });
        self.settle(&self.shared_where(|access| access.base == base), !is_live);
        true
    }

    /// Whether the value that the loop leaves in a variable may be read.
    pub fn is_live(&self, var: VarId) -> bool {
        let trace = self.trace;
        let uses: Vec<_> =
            (0..trace.accesses.len()).filter(|&at| trace.variable(self.access(at).base) == Some(var)).collect();
        let is_own = uses.iter().any(|&at| self.symbols.varies(self.access(at).base, 0));
        let is_declared_by_root =
            trace.region.root.counter().is_some_and(|counter| counter.declares && counter.var == var);
        let loops = self.symbols.loops_around(self.pass.scope);
        let is_overwritten = |at: usize| {
            trace.definitions.iter().any(|definition| {
                // The loop must not be able to run between the store and the read.
                let is_repeated = || {
                    let (stored, read) =
                        (self.symbols.loops_around(definition.scope), self.symbols.loops_around(self.access(at).scope));
                    read.iter().any(|number| loops.contains(number) && !stored.contains(number))
                };
                let is_clear =
                    definition.before > self.pass.accesses.end || (at < self.pass.accesses.start && !is_repeated());
                definition.base == self.access(at).base && is_clear && self.dominates(definition, at)
            })
        };
        let is_read =
            |&at: &usize| !self.access(at).is_write && !self.pass.accesses.contains(&at) && !is_overwritten(at);
        let is_read_in_region = !self.is_root() && (uses.iter().any(is_read) || trace.addressed.contains(&var));
        // What an inner loop leaves, its next run may start from.
        let is_carried = !self.is_root() && self.pass.inductions.iter().any(|(induced, _)| *induced == var);
        is_read_in_region || is_carried || (!is_own && !is_declared_by_root && self.is_live_after_region(var))
    }

    fn is_live_after_region(&self, var: VarId) -> bool {
        let region = &self.trace.region;
        (var.0 as usize) < region.program.vars.len() && self.trace.whole.is_live_after(region, var)
    }

    /// Whether what these accesses store may be read, other than by themselves.
    pub fn is_data_live(&self, accesses: &[usize]) -> bool {
        let first = self.access(accesses[0]);
        if let Some(var) = self.trace.variable(first.base) {
            return self.is_live(var);
        }
        // A later run of the loop may read it through another pointer, as after a swap of two buffers.
        let may_read = |&at: &usize| {
            let other = self.access(at);
            !other.is_write
                && !accesses.contains(&at)
                && (self.trace.are_related(first, other) || !self.are_separate(first, other))
        };
        // A later run that takes a branch which this one left out may read anything.
        !self.is_root()
            || !self.trace.dormant.is_empty()
            || self.shared.iter().any(may_read)
            || self
                .pointer_of(first)
                .is_none_or(|pointer| self.trace.whole.is_read_elsewhere(&self.trace.region, &pointer))
    }
}

/// The place without its trailing fields, and those.
pub fn members(mut place: &Place) -> (&Place, Vec<hotloop_ir::FieldId>) {
    let mut fields = Vec::new();
    while let PlaceKind::Field(whole, field) = &place.kind {
        fields.insert(0, *field);
        place = whole;
    }
    (place, fields)
}
