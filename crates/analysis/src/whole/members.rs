//! A pointer and its size that are members of one record, and are only ever set together.

use std::collections::HashSet;

use hotloop_ir::{
    Call, Callee, Effects, Expr, ExprKind, FieldId, FunctionId, Node, NodeMut, Place, PlaceKind, Region, Stmt,
    StmtKind, Type,
};

use super::WholeProgram;
use super::extents::Extents;
use super::sizes::{Size, agree};
use super::usage::{as_call, each_stmt, each_written_var, is_null, target, uncast};

/// The size of what the member `pointer` points at, in terms of its neighbours, unless it is unset or null.
pub fn member_size(whole: &WholeProgram, region: &Region, pointer: &Place) -> Option<Size> {
    let PlaceKind::Field(object, field) = &pointer.kind else { return None };
    whole.pointers.is_used_as_declared(field.record).then_some(())?;
    let mut lists = Vec::new();
    for function in whole.usage.functions() {
        each_list(whole.usage.body(function), &mut |list| lists.push(list));
    }
    let mut proof = Proof { whole, region, object, field: *field, explained: HashSet::new(), used: vec![*field] };
    let mut sizes = Vec::new();
    for list in &lists {
        for position in (0..list.len()).filter(|position| written_field(&list[*position]) == Some(*field)) {
            sizes.push(proof.setting(list, position)?);
        }
    }
    let is_stray = |stmt: &Stmt| {
        let mut is_exposed = false;
        super::usage::each_own_node(stmt, &mut |node| {
            is_exposed |= matches!(node, Node::Expr(Expr { kind: ExprKind::Address(place), .. })
                if last_field(place).is_some_and(|field| proof.used.contains(&field)));
        });
        let is_written = written_field(stmt).is_some_and(|field| proof.used.contains(&field));
        is_exposed || (is_written && !proof.explained.contains(&std::ptr::from_ref(stmt)))
    };
    (!lists.into_iter().flatten().any(is_stray)).then_some(())?;
    agree(sizes)?
}

struct Proof<'a, 'p> {
    whole: &'a WholeProgram<'p>,
    region: &'a Region<'a>,
    /// The record that the answer names.
    object: &'a Place,
    field: FieldId,
    /// The writes that belong to a setting of the pointer.
    explained: HashSet<*const Stmt>,
    /// The pointer, and the members that its size is made of.
    used: Vec<FieldId>,
}

/// An assignment to an integer member beside the pointer.
struct Neighbour<'p> {
    position: usize,
    place: &'p Place,
    field: FieldId,
    value: &'p Expr,
}

impl<'p> Proof<'_, 'p> {
    /// The size that the statement at `position` gives the pointer; `Some(None)` for null.
    fn setting(&mut self, list: &'p [Stmt], position: usize) -> Option<Option<Size>> {
        let PlaceKind::Field(object, _) = &target(&list[position])?.kind else { return None };
        let neighbour = |(position, stmt): (usize, &'p Stmt)| match &stmt.kind {
            StmtKind::Assign(place @ Place { kind: PlaceKind::Field(holder, field), .. }, value) => {
                (holder == object && place.ty.is_int() && !self.whole.program[*field].is_bit_field)
                    .then_some(Neighbour { position, place, field: *field, value })
            }
            _ => None,
        };
        let mut neighbours: Vec<Neighbour> = list.iter().enumerate().filter_map(neighbour).collect();
        let (size, first) = match &list[position].kind {
            StmtKind::Assign(_, value) if is_null(value) => (None, position),
            _ => {
                let (size, first) = self.allocated(list, position, &neighbours)?;
                // A static variable may change without the pointer.
                (!size.vars().into_iter().any(|var| self.whole.usage.is_static(var))).then_some(())?;
                let beside = |each: &Neighbour| self.object.clone().field(each.field, each.place.ty.clone()).load();
                let bound: Vec<_> = neighbours.iter().map(|each| (each.value, beside(each))).collect();
                let size =
                    if size.factors.is_empty() { size } else { Extents::new(self.whole).translated(&size, &bound)? };
                let is_used = |field| size.factors.iter().any(|factor| names_field(factor, field));
                neighbours.retain(|each| is_used(each.field));
                self.used.extend(neighbours.iter().map(|each| each.field));
                (Some(size), first)
            }
        };
        let members: Vec<usize> = neighbours.iter().map(|each| each.position).chain([position]).collect();
        let window = first.min(*members.iter().min()?)..=*members.iter().max()?;
        let inputs = neighbours.iter().map(|each| Node::Expr(each.value)).chain([Node::Place(object)]);
        let fields: Vec<FieldId> = neighbours.iter().map(|each| each.field).chain([self.field]).collect();
        let is_repeated = fields.iter().collect::<HashSet<_>>().len() < fields.len();
        let others = || window.clone().filter(|position| !members.contains(position)).map(|position| &list[position]);
        let is_steady = inputs.into_iter().all(|input| self.is_steady(input, object, &others().collect::<Vec<_>>()));
        (!is_repeated && is_steady && others().all(|stmt| self.is_harmless(stmt, &fields))).then_some(())?;
        self.explained.extend(members.iter().map(|position| std::ptr::from_ref(&list[*position])));
        Some(size)
    }

    /// The size that is stored at `position`, in terms of variables, and where it is allocated.
    fn allocated(&self, list: &[Stmt], position: usize, neighbours: &[Neighbour]) -> Option<(Size, usize)> {
        let mut extents = Extents::new(self.whole);
        let at = match &list[position].kind {
            StmtKind::Assign(_, value) => {
                let is_source = |stmt: &Stmt| as_call(stmt).is_some() && target(stmt) == uncast(value).as_place();
                match position.checked_sub(1).filter(|before| is_source(&list[*before])) {
                    Some(before) => before,
                    None => return Some((extents.pointer(value)??, position)),
                }
            }
            _ => position,
        };
        let mut call: Call = as_call(&list[at])?.clone();
        for arg in &mut call.args {
            NodeMut::Expr(arg).rewrite(&mut |node| {
                let NodeMut::Expr(expr) = node else { return };
                let mut earlier = neighbours.iter().filter(|each| each.position < at);
                if let Some(found) = earlier.find(|each| expr.as_place() == Some(each.place)) {
                    *expr = found.value.clone();
                }
            });
        }
        Some((extents.call(&call)??, at))
    }

    /// Whether `input` is made of local variables that none of `stmts` changes.
    fn is_steady(&self, input: Node, object: &Place, stmts: &[&Stmt]) -> bool {
        !input.any(&mut |node| {
            let Node::Expr(Expr { kind: ExprKind::Load(place), .. }) = node else { return false };
            let Some(var) = place.as_var().filter(|_| **place != *object) else { return true };
            let mut is_changed = self.whole.usage.var(var).is_none_or(|found| found.is_shared);
            for stmt in stmts {
                each_stmt(std::slice::from_ref(stmt), &mut |inner| {
                    each_written_var(inner, &mut |found| is_changed |= found == var)
                });
            }
            is_changed || !self.whole.is_only_written_by_name(var)
        })
    }

    /// Whether nothing sees or keeps the record while only some of `fields` are set.
    fn is_harmless(&self, stmt: &Stmt, fields: &[FieldId]) -> bool {
        let usage = &self.whole.usage;
        let mut called: HashSet<FunctionId> = HashSet::new();
        let mut is_harmless = true;
        each_stmt(std::slice::from_ref(stmt), &mut |inner| {
            is_harmless &=
                !matches!(inner.kind, StmtKind::Return(_) | StmtKind::Exit(_)) && self.ignores(inner, fields);
            if let Some(Call { callee: Callee::Function(callee), .. }) = as_call(inner) {
                called.extend(usage.reached_from(*callee));
            }
        });
        for function in called {
            each_stmt(usage.body(function), &mut |inner| is_harmless &= self.ignores(inner, fields));
        }
        is_harmless && !usage.has_handlers
    }

    fn ignores(&self, stmt: &Stmt, fields: &[FieldId]) -> bool {
        let is_aggregate = |expr: &Expr| !expr.ty.is_scalar();
        let is_plain = match &stmt.kind {
            StmtKind::Opaque { .. } => false,
            StmtKind::Loop(repeated) => repeated.site != Some(self.region.site),
            StmtKind::Assign(_, value) | StmtKind::Return(Some(value)) => !is_aggregate(value),
            StmtKind::Call(call) => {
                let leads_to_record = |arg: &Expr| matches!(uncast(arg).ty.element(), Some(Type::Record(_)));
                !call.args.iter().any(is_aggregate)
                    && match &call.callee {
                        Callee::External { effects: Effects::Unknown, .. } => false,
                        Callee::External { effects: Effects::Arguments(_), .. } => {
                            !call.args.iter().any(leads_to_record)
                        }
                        _ => true,
                    }
            }
            _ => true,
        };
        is_plain && written_field(stmt).is_none_or(|field| !fields.contains(&field))
    }
}

fn last_field(place: &Place) -> Option<FieldId> {
    match place.kind {
        PlaceKind::Field(_, field) => Some(field),
        _ => None,
    }
}

fn written_field(stmt: &Stmt) -> Option<FieldId> {
    last_field(target(stmt)?)
}

fn names_field(expr: &Expr, field: FieldId) -> bool {
    Node::Expr(expr).any(&mut |node| matches!(node, Node::Place(place) if last_field(place) == Some(field)))
}

fn each_list<'a>(body: &'a [Stmt], each: &mut dyn FnMut(&'a [Stmt])) {
    each(body);
    each_stmt(body, &mut |stmt| match &stmt.kind {
        StmtKind::If(_, then, otherwise) => [then, otherwise].into_iter().for_each(|arm| each(arm)),
        StmtKind::Loop(repeated) => each(&repeated.body),
        StmtKind::Block(_, inner) => each(inner),
        _ => {}
    });
}
