//! Scratch space behind one pointer variable, which a thread gets a copy of by pointing the variable elsewhere.

use std::collections::{BTreeSet, HashSet};

use hotloop_ir::simplify::declared;
use hotloop_ir::{BinaryOp, Expr, Node, Place, Stmt, StmtKind, Type, VarId, walk};

use super::Decision;
use super::coverage::Coverage;
use crate::loops::symbolic::long;
use crate::whole::{base, holds_pointers};
use crate::{Buffer, LastValue, Scratch, Workspace};

/// The pointer variable that `place` is reached from.
fn origin(place: &Place) -> Option<VarId> {
    base(&place.clone().address()).as_var()
}

impl Decision<'_, '_, '_> {
    /// For what is no plain buffer: records that are used both whole and by member, extents that can only be bounded,
    /// and subscripts that take a rehearsal.
    pub fn privatize_workspace(&mut self, write: usize) -> bool {
        let access = self.access(write);
        let accesses = self.shared_where(|other| other.root() == access.base);
        let is_plain = |at: &usize| {
            let other = self.access(*at);
            other.base == access.base && !self.settled.contains(at) && !matches!(other.ty, Type::Void | Type::Opaque(_))
        };
        let is_read = accesses.iter().any(|&at| !self.access(at).is_write);
        let is_suited = is_read && accesses.contains(&write) && accesses.iter().all(is_plain);
        let Some(pointer) = is_suited.then(|| self.sole_pointer(&accesses)).flatten() else { return false };
        let Some(first) = self.base_expr(access) else { return false };
        let program = self.trace.region.program;
        // A record of such a size may ask for a stricter alignment than `malloc` gives.
        let may_be_aligned = |element| program.size_of(element).is_none_or(|size| size % 32 == 0);
        if first.ty.element().is_none_or(|element| holds_pointers(program, element) || may_be_aligned(element)) {
            return false;
        }
        let proved = match self.coverage(&accesses, true) {
            Coverage::Broken => return false,
            Coverage::Unknown => None,
            Coverage::Proved(sizes) => {
                let is_live = !sizes.is_unconditional() || self.is_data_live(&accesses);
                let last_value = self.last_value(&accesses, is_live, false);
                let found = last_value.and_then(|last_value| Some((last_value, self.room_for(&accesses)?)));
                found.inspect(|_| self.guard_sizes(sizes))
            }
        };
        let (name, uses) = (self.name(access), self.places_of(&accesses));
        let buffer = Buffer { name, first, count: None, member: Vec::new(), uses };
        let rehearsed = || {
            self.found.rehearsals.push((self.found.scratch.len(), self.rehearsal(&accesses)?));
            // The proof gives it the variable that the guard counts in.
            Some((LastValue::Final, long(0)))
        };
        let Some((last_value, count)) = proved.or_else(rehearsed) else { return false };
        self.found.scratch.push(Scratch { buffer, last_value, workspace: Some(Workspace { pointer, count }) });
        self.settle(&accesses, last_value == LastValue::Dead);
        true
    }

    /// How many elements from the pointer on hold all that is written, and so all that is read.
    fn room_for(&mut self, accesses: &[usize]) -> Option<Expr> {
        let first = self.access(accesses[0]);
        if let Some(allocation) = self.allocation(first).filter(|it| it.assertion.is_none()) {
            return Some(allocation.range.1);
        }
        let writes = accesses.iter().map(|&at| self.access(at)).filter(|access| access.is_write);
        let extents: Vec<_> = writes.map(|access| self.quick_extent(access)).collect::<Option<_>>()?;
        let [extent] = <[_; 1]>::try_from(self.merged(extents)).ok()?;
        let premises = self.as_tests(&extent.walk).filter(|_| Some(&extent.base) == self.base_expr(first).as_ref())?;
        let (start, end) = self.footprint(extent)?.range?;
        let is_ahead = (start.as_int() < Some(0)).then(|| Expr::binary(BinaryOp::Ge, start, long(0)));
        premises.into_iter().chain(is_ahead).for_each(|test| self.add_test(test));
        Some(end)
    }

    /// The pointer variable from which these accesses start, if the region uses its value for nothing else.
    pub fn sole_pointer(&self, accesses: &[usize]) -> Option<VarId> {
        let (region, body) = (&self.trace.region, &self.pass.source.body);
        let first = self.access(*accesses.first()?);
        let pointer = self.symbols.get(first.base).expr.as_ref()?.as_var()?;
        let is_lone = |var: &VarId| !self.trace.addressed.contains(var) && region.var(*var).ty.is_pointer();
        let is_whole = self.shared_where(|other| other.base == first.base).len() == accesses.len();
        let has_calls = |node: Node| matches!(node, Node::Stmt(Stmt { kind: StmtKind::Call(call), .. }) if matches!(call.callee, hotloop_ir::Callee::Function(_)));
        let counter = self.pass.source.counter()?;
        let is_in_header = [&counter.start, &counter.bound, &counter.step]
            .iter()
            .any(|it| Node::Expr(it).mentions(&|var| var == pointer));
        if !is_whole || !is_lone(&pointer) || self.assigned.contains(&pointer) || is_in_header {
            return None;
        }
        // A function that is not inlined might name the pointer, and compare it with its argument.
        if body.iter().any(|stmt| Node::Stmt(stmt).any(&mut { has_calls })) && !self.trace.whole.is_unshared(pointer) {
            return None;
        }
        let uses: HashSet<*const Place> =
            accesses.iter().map(|&at| self.access(at).place.map(std::ptr::from_ref)).collect::<Option<_>>()?;
        let derived = derived_from(pointer, body);
        let own = declared(body);
        if !derived.iter().all(|var| *var == pointer || (is_lone(var) && own.contains(var))) {
            return None;
        }
        // Each mention of one of these must be the start of a use, or of the value of another, or be given that value.
        let is_derived = |var: Option<VarId>| var.is_some_and(|var| derived.contains(&var));
        let (mut mentions, mut accounted, mut reached) = (0, 0, 0);
        walk(body, &mut |node| match node {
            Node::Place(place) if uses.contains(&std::ptr::from_ref(place)) => {
                reached += usize::from(is_derived(origin(place)));
            }
            Node::Place(place) => mentions += usize::from(is_derived(place.as_var())),
            Node::Stmt(Stmt { kind: StmtKind::Assign(place, value), .. }) => {
                accounted += 2 * usize::from(is_derived(place.as_var()) && is_derived(base(value).as_var()));
            }
            Node::Stmt(stmt) => {
                mentions += usize::from(is_derived(stmt.as_loop().and_then(|it| it.counter()).map(|it| it.var)));
            }
            Node::Expr(_) => {}
        });
        (reached == uses.len() && mentions == accounted + reached).then_some(pointer)
    }
}

/// `pointer`, and the variables that are assigned an address which starts from one of these.
fn derived_from(pointer: VarId, body: &[Stmt]) -> BTreeSet<VarId> {
    let mut copies = Vec::new();
    walk(body, &mut |node| {
        if let Node::Stmt(Stmt { kind: StmtKind::Assign(place, value), .. }) = node {
            copies.extend(place.as_var().filter(|_| value.ty.is_pointer()).zip(base(value).as_var()));
        }
    });
    let mut derived = BTreeSet::from([pointer]);
    while let Some(&(to, _)) = copies.iter().find(|(to, from)| derived.contains(from) && !derived.contains(to)) {
        derived.insert(to);
    }
    derived
}
