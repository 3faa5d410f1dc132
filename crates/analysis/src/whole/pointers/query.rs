//! Questions about a region's pointers, asked in each context of its function.

use std::collections::{BTreeSet, HashSet};

use hotloop_ir::{
    BinaryOp, Callee, Effects, Expr, ExprKind, Place, PlaceKind, Program, RecordId, Region, Stmt, StmtKind, Type, VarId,
};

use super::graph::{OUTSIDE, PartId};
use super::{Access, Context, Pointers};
use crate::whole::added::Added;
use crate::whole::usage::{Site, base, is_null};

/// `None` stands for anywhere, escaped or not.
type Targets = Option<BTreeSet<PartId>>;

struct Evaluator<'a, 'p> {
    pointers: &'a Pointers<'p>,
    added: &'a Added<'a>,
    context: Context,
    /// The added pointers whose assignments are being followed.
    open: HashSet<VarId>,
}

impl<'p> Pointers<'p> {
    fn in_each_context<T>(&self, region: &Region, ask: impl Fn(&mut Evaluator) -> Option<T>) -> Option<Vec<T>> {
        let added = Added::new(region);
        let evaluator =
            |context: &Context| Evaluator { pointers: self, added: &added, context: *context, open: HashSet::new() };
        self.contexts.get(&region.function)?.iter().map(|context| ask(&mut evaluator(context))).collect()
    }

    pub(super) fn targets(&self, region: &Region, pointer: &Expr) -> Targets {
        Some(self.in_each_context(region, |each| each.value(pointer))?.into_iter().flatten().collect())
    }

    pub fn may_share_object(&self, region: &Region, a: &Expr, b: &Expr) -> bool {
        // Two vectors may have had the same storage, but never at once.
        let mut may_move = false;
        crate::whole::usage::each_stmt(&region.root.body, &mut |stmt| {
            may_move |= match &stmt.kind {
                StmtKind::Call(call) => call.args.iter().any(|arg| !arg.ty.is_scalar() || arg.ty.is_pointer()),
                StmtKind::Assign(place, _) => !place.ty.is_scalar(),
                _ => matches!(stmt.kind, StmtKind::Opaque { .. }),
            };
        });
        if let (ExprKind::VectorData(a), ExprKind::VectorData(b), false) = (&base(a).kind, &base(b).kind, may_move) {
            let is_same = |a: PartId, b: PartId| {
                a == b
                    || (self.graph.is_punned(a) && self.overlap(a, b))
                    || (self.graph.is_punned(b) && self.overlap(a, b))
            };
            if self.are_apart(region, |each| Some((each.address(a)?, each.address(b)?)), is_same) {
                return false;
            }
        }
        !self.are_apart(region, |each| Some((each.value(a)?, each.value(b)?)), |a, b| self.overlap(a, b))
    }

    fn are_apart(
        &self,
        region: &Region,
        ask: impl Fn(&mut Evaluator) -> Option<(BTreeSet<PartId>, BTreeSet<PartId>)>,
        meet: impl Fn(PartId, PartId) -> bool,
    ) -> bool {
        let Some(pairs) = self.in_each_context(region, ask) else { return false };
        // A pointer that never points anywhere is one whose origin is not in the sources.
        pairs.iter().any(|(a, _)| !a.is_empty())
            && pairs.iter().any(|(_, b)| !b.is_empty())
            && !pairs.iter().any(|(a, b)| a.iter().any(|a| b.iter().any(|b| meet(*a, *b))))
    }

    pub(super) fn overlap(&self, a: PartId, b: PartId) -> bool {
        self.graph.object_of(a) == self.graph.object_of(b)
            || (a == OUTSIDE && self.graph.has_escaped(b))
            || (b == OUTSIDE && self.graph.has_escaped(a))
    }

    /// Every statement that stores a pointer in the array that `table` points into, where all are known.
    pub fn stores_into(&self, region: &Region, table: &Expr) -> Option<Vec<Site<'p>>> {
        let slots = self.targets(region, table)?;
        let is_slot = |part: &PartId| {
            !self.graph.is_punned(*part) && self.graph.shape_of(*part).is_some_and(|shape| shape.is_pointer())
        };
        if slots.is_empty() || !slots.iter().all(is_slot) {
            return None;
        }
        let stores = self.stores.iter().filter(|(address, _)| !self.graph.parts(*address).is_disjoint(&slots));
        stores.map(|(_, site)| *site).collect()
    }

    pub fn is_read_elsewhere(&self, region: &Region, pointer: &Expr) -> bool {
        let Some(targets) = self.in_each_context(region, |each| Some((each.context, each.value(pointer)?))) else {
            return true;
        };
        // A run of the loop that reaches the object through some other pointer counts as elsewhere.
        let is_read = |part: &PartId| {
            let runs = targets.iter().filter(|(_, parts)| parts.contains(part)).map(|(context, _)| *context);
            let runs: Vec<Context> = runs.collect();
            self.graph.has_escaped(*part)
                || self.accesses(*part).any(|access| !access.is_write && !self.is_inside(access, region, &runs))
        };
        let parts: BTreeSet<&PartId> = targets.iter().flat_map(|(_, parts)| parts).collect();
        parts.is_empty() || parts.into_iter().any(is_read)
    }

    /// Whether `var` may be read through a pointer, but for in the loop of the call of `ignored`'s function that it
    /// belongs to.
    pub fn is_read_by_address(&self, var: VarId, ignored: Option<&Region>) -> bool {
        self.vars.get(&var).into_iter().flatten().any(|(context, part)| {
            let is_ignored = |access| ignored.is_some_and(|region| self.is_inside(access, region, context.as_slice()));
            self.graph.with_storage(*part).into_iter().any(|part| {
                self.graph.has_escaped(part)
                    || self.accesses(part).any(|access| !access.is_write && !access.is_by_name && !is_ignored(access))
            })
        })
    }

    /// Whether records of this type are only changed member by member, or copied whole.
    pub fn is_used_as_declared(&self, record: RecordId) -> bool {
        !self.graph.is_punned_anywhere(record)
            && !self.byte_copied.iter().any(|ty| contains(self.graph.program, ty, record))
    }

    pub fn is_written_by_address(&self, var: VarId) -> bool {
        self.vars.get(&var).into_iter().flatten().any(|(_, part)| {
            self.graph.has_escaped(*part) || self.accesses(*part).any(|access| access.is_write && !access.is_by_name)
        })
    }

    fn accesses(&self, part: PartId) -> impl Iterator<Item = &Access> {
        self.accesses_of
            .get(&self.graph.object_of(part))
            .into_iter()
            .flatten()
            .map(|position| &self.accesses[*position])
    }

    fn is_inside(&self, access: &Access, region: &Region, contexts: &[Context]) -> bool {
        std::iter::successors(access.nest, |nest| self.nests[*nest].outer)
            .any(|nest| self.nests[nest].site == region.site && contexts.contains(&self.nests[nest].context))
    }
}

fn contains(program: &Program, ty: &Type, record: RecordId) -> bool {
    match ty {
        Type::Array(array) => contains(program, &array.element, record),
        Type::Record(outer) => {
            *outer == record || program[*outer].fields.iter().any(|field| contains(program, &field.ty, record))
        }
        _ => false,
    }
}

impl Evaluator<'_, '_> {
    fn value(&mut self, expr: &Expr) -> Targets {
        match &expr.kind {
            _ if is_null(expr) => Some(BTreeSet::new()),
            _ if !expr.ty.is_pointer() => None,
            ExprKind::Address(place) => self.address(place),
            ExprKind::Load(place) | ExprKind::VectorData(place) => match place.as_var() {
                Some(var) if place.ty.is_pointer() && self.added.contains(var) => self.added_pointer(var),
                _ => {
                    let cells = self.address(place)?.into_iter().map(|part| self.pointers.graph.contents(part));
                    Some(cells.collect::<Option<Vec<_>>>()?.into_iter().flatten().copied().collect())
                }
            },
            ExprKind::Cast(inner) if !inner.ty.is_pointer() => Some([OUTSIDE].into()),
            ExprKind::Cast(inner) | ExprKind::Binary(BinaryOp::Offset, inner, _) => self.value(inner),
            ExprKind::Select(_, then, otherwise) => Some(&self.value(then)? | &self.value(otherwise)?),
            ExprKind::Constant(_) => Some([OUTSIDE].into()),
            _ => None,
        }
    }

    fn address(&mut self, place: &Place) -> Targets {
        match &place.kind {
            PlaceKind::Var(var) if self.added.contains(*var) => self.originals(*var),
            PlaceKind::Var(var) => {
                let copies = self.pointers.vars.get(var)?;
                let own = copies.get(&Some(self.context));
                Some(own.map_or_else(|| copies.values().copied().collect(), |part| [*part].into()))
            }
            PlaceKind::Deref(pointer) => self.value(pointer),
            PlaceKind::Index(array, _) => self.address(array),
            PlaceKind::Field(whole, field) => {
                self.address(whole)?.into_iter().map(|part| self.pointers.graph.find_member(part, *field)).collect()
            }
        }
    }

    /// The objects of the callee's variable that `var` is a copy of.
    fn originals(&self, var: VarId) -> Targets {
        let region = self.added.region;
        let copy = region.var(var);
        let originals =
            self.pointers.declared_at.get(&copy.span?)?.iter().filter(|id| region.program[**id].ty == copy.ty);
        let parts: BTreeSet<PartId> = originals.flat_map(|id| self.pointers.vars[id].values().copied()).collect();
        (!parts.is_empty()).then_some(parts)
    }

    fn added_pointer(&mut self, var: VarId) -> Targets {
        let writes = self.added.writes(var)?;
        // `p = p + 1` adds nothing, but `p = p->next` is not followed.
        if !self.open.insert(var) {
            return None;
        }
        let all: Option<Vec<_>> = writes.iter().map(|stmt| self.written(var, stmt)).collect();
        self.open.remove(&var);
        Some(all?.into_iter().flatten().collect())
    }

    fn written(&mut self, var: VarId, stmt: &Stmt) -> Targets {
        match &stmt.kind {
            StmtKind::Assign(_, value) if base(value).as_var() == Some(var) => Some(BTreeSet::new()),
            StmtKind::Assign(_, value) => self.value(value),
            StmtKind::Loop(repeated) => self.value(&repeated.counter()?.start),
            StmtKind::Call(call) if matches!(call.callee, Callee::External { effects: Effects::Allocates, .. }) => {
                Some(self.pointers.allocations.get(&stmt.origin.span)?.iter().copied().collect())
            }
            _ => None,
        }
    }
}
