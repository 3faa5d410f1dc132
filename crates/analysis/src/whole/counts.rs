//! The number of elements that a region's pointer leads to, as an expression that is valid at its loop.

use std::sync::PoisonError;

use hotloop_ir::{BinaryOp, Callee, Effects, Expr, ExprKind, Node, Region, Stmt, StmtKind, Storage, Type, VarId};

use super::WholeProgram;
use super::added::Added;
use super::extents::{Extents, start_of};
use super::members::member_size;
use super::usage::{base, each_written_var, holder, target};

pub fn allocated_count(whole: &WholeProgram, region: &Region, pointer: &Expr) -> Option<Expr> {
    let added = Added::new(region);
    let element = i128::from(whole.program.size_of(pointer.ty.element()?).filter(|size| *size > 0)?);
    let mut start = start_of(pointer);
    let mut followed = Vec::new();
    while let Some(var) = start.as_var().filter(|var| added.contains(*var) && !followed.contains(var)) {
        let [Stmt { kind: StmtKind::Assign(_, value), .. }] = added.writes(var)? else { return None };
        followed.push(var);
        start = start_of(value);
    }
    let is_surely_set = is_always_followed(&region.root.body, start);
    let size = match &start.kind {
        ExprKind::VectorData(vector) if vector.ty.element() == pointer.ty.element() => {
            return Some(Expr::new(ExprKind::VectorSize(vector.clone()), Type::SIZE).cast(Type::LONG));
        }
        ExprKind::Load(place) if place.as_var().is_none() => {
            is_surely_set.then(|| member_size(whole, region, place))??
        }
        _ => {
            let mut known = whole.sizes.lock().unwrap_or_else(PoisonError::into_inner);
            let size = known.entry((start.clone(), is_surely_set)).or_insert_with(|| {
                let mut extents = Extents::new(whole);
                extents.is_surely_set = is_surely_set;
                extents.pointer(start).flatten()
            });
            size.clone()?
        }
    };
    let is_valid = |var: VarId| Node::Expr(start).mentions(&|found| found == var) || is_visible(whole, region, var);
    (size.vars().into_iter().all(is_valid) && (size.factors.is_empty() || size.scale % element == 0)).then_some(())?;
    let scale = (size.scale != element || size.factors.is_empty()).then(|| Expr::int(size.scale / element, Type::LONG));
    let factors = size.factors.into_iter().map(|factor| factor.cast(Type::LONG)).chain(scale);
    factors.reduce(|product, factor| Expr::binary(BinaryOp::Mul, product, factor))
}

/// Whether each run of `body` stores through `pointer`, or assigns what it loads through it, before it can leave.
fn is_always_followed(body: &[Stmt], pointer: &Expr) -> bool {
    let is_behind = |place| holder(place).is_some_and(|found| base(found) == pointer);
    let is_branch = |node: Node| {
        matches!(
            node,
            Node::Expr(Expr { kind: ExprKind::Select(..) | ExprKind::Binary(BinaryOp::And | BinaryOp::Or, ..), .. })
        )
    };
    let loads = |value| {
        Node::Expr(value).any(&mut |node| matches!(node, Node::Expr(expr) if expr.as_place().is_some_and(is_behind)))
            && !Node::Expr(value).any(&mut |node| is_branch(node))
    };
    let disturbs = |node: Node| {
        let Node::Stmt(stmt) = node else { return false };
        let mut sets_pointer = false;
        each_written_var(stmt, &mut |var| sets_pointer |= pointer.as_var() == Some(var));
        sets_pointer
            || match &stmt.kind {
                StmtKind::Call(call) => !matches!(call.callee, Callee::External { effects: Effects::Arguments(_), .. }),
                StmtKind::Assign(place, _) => place.ty.is_pointer() && place.as_var().is_none(),
                kind => matches!(kind, StmtKind::Exit(_) | StmtKind::Return(_) | StmtKind::Opaque { .. }),
            }
    };
    body.iter().take_while(|stmt| !Node::Stmt(stmt).any(&mut |node| disturbs(node))).any(|stmt| {
        target(stmt).is_some_and(is_behind) || matches!(&stmt.kind, StmtKind::Assign(_, value) if loads(value))
    })
}

/// Whether the name of `var` means it just before the region's loop.
fn is_visible(whole: &WholeProgram, region: &Region, id: VarId) -> bool {
    let program = region.program;
    let at = region.span;
    let is_around = |var: &hotloop_ir::Var| var.scope.is_some_and(|scope| scope.contains(at));
    let Some(var) = program.vars.get(id.0 as usize).filter(|var| var.storage != Storage::Temporary) else {
        return false;
    };
    let is_declared = match (var.scope, var.span) {
        (Some(_), _) => is_around(var),
        (None, Some(span)) => {
            let is_named_there = |node: Node| matches!(node, Node::Place(place) if place.as_var() == Some(id));
            (span.file == at.file && span.start < at.start && var.qualifier.is_empty())
                || region.root.body.iter().any(|stmt| Node::Stmt(stmt).any(&mut |node| is_named_there(node)))
        }
        (None, None) => false,
    };
    let hides = |other: &hotloop_ir::Var| {
        other.name == var.name
            && is_around(other)
            && other.span.map(|span| span.start) > var.scope.and(var.span).map(|span| span.start)
    };
    is_declared && !whole.usage.vars_named(&var.name).iter().any(|other| hides(&program[*other]))
}
