//! Puts back the `const` that types have lost, for the pointers that printed code declares.

use std::collections::HashSet;

use crate::{BinaryOp, Expr, ExprKind, Node, Place, PlaceKind, Stmt, StmtKind, Type, VarId, walk};

#[derive(Default)]
pub(super) struct Constness {
    /// Something is stored through them, so that what they are set to is not `const` either.
    written: HashSet<VarId>,
    /// They are handed to code that may want to store through them.
    escaping: HashSet<VarId>,
    used: HashSet<VarId>,
}

impl Constness {
    pub fn of(body: &[Stmt]) -> Constness {
        let declared: HashSet<_> = crate::simplify::declared(body).into_iter().collect();
        let mut found = Constness::default();
        let mut copies = Vec::new();
        walk(body, &mut |node| match node {
            Node::Stmt(stmt) => match &stmt.kind {
                StmtKind::Assign(place, value) => {
                    found.written.extend(holders(place));
                    match place.as_var().filter(|var| declared.contains(var)) {
                        Some(var) => copies.push((var, sources(value))),
                        None => found.escaping.extend(sources(value)),
                    }
                }
                StmtKind::Call(call) => {
                    found.written.extend(call.result.iter().flat_map(holders));
                    found.escaping.extend(call.args.iter().flat_map(sources));
                }
                StmtKind::Loop(inner) => match inner.counter() {
                    Some(counter) if counter.declares => copies.push((counter.var, sources(&counter.start))),
                    Some(counter) => found.escaping.extend(sources(&counter.start)),
                    None => {}
                },
                StmtKind::Return(Some(value)) => found.escaping.extend(sources(value)),
                StmtKind::Verbatim(line) if !line.starts_with('#') => found.escaping.extend(super::placeholders(line)),
                _ => {}
            },
            Node::Place(place) => found.used.extend(holders(place)),
            Node::Expr(_) => {}
        });
        for set in [&mut found.written, &mut found.escaping] {
            while let Some((_, sources)) =
                copies.iter().find(|(var, sources)| set.contains(var) && sources.iter().any(|from| !set.contains(from)))
            {
                set.extend(sources);
            }
        }
        found
    }

    /// Whether to declare `var` as a pointer to `const`. One that `outlives` these statements unused may be meant for
    /// writing.
    pub fn is_const(&self, var: VarId, ty: &Type, outlives: bool) -> bool {
        ty.is_pointer()
            && !leads_to_pointers(ty)
            && !self.written.contains(&var)
            && !self.escaping.contains(&var)
            && (!outlives || self.used.contains(&var))
    }

    /// Whether what is assigned to `var`, which does not point to `const`, might.
    pub fn needs_cast(&self, var: VarId, value: &Expr) -> bool {
        value.ty.is_pointer()
            && !matches!(value.kind, ExprKind::Cast(_) | ExprKind::Int(_))
            && (leads_to_pointers(&value.ty) || !self.written.contains(&var))
    }
}

/// C does not convert `T **` to any pointer to `const`.
fn leads_to_pointers(ty: &Type) -> bool {
    ty.element()
        .is_some_and(|target| target.is_pointer() || matches!(target, Type::Array(_)) && leads_to_pointers(target))
}

/// The pointer variables whose `const` would make `place` read-only.
fn holders(place: &Place) -> Vec<VarId> {
    match &place.kind {
        PlaceKind::Var(_) => Vec::new(),
        PlaceKind::Deref(pointer) => sources(pointer),
        PlaceKind::Field(whole, _) | PlaceKind::Index(whole, _) => holders(whole),
    }
}

/// The pointer variables whose `const` would pass to `pointer`.
fn sources(pointer: &Expr) -> Vec<VarId> {
    match &pointer.kind {
        ExprKind::Load(place) if pointer.ty.is_pointer() => place.as_var().into_iter().collect(),
        ExprKind::Address(place) => holders(place).into_iter().chain(place.as_var()).collect(),
        ExprKind::VectorData(place) => holders(place),
        ExprKind::Binary(BinaryOp::Offset, base, _) => sources(base),
        ExprKind::Select(_, then, otherwise) => [sources(then), sources(otherwise)].concat(),
        _ => Vec::new(),
    }
}
