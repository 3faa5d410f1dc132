//! Copies the members that an inner loop reads from an array of structs into arrays of their own, once for the nest.
//!
//! ```text
//! for (i = 0; i < n; i++)                     for (k = 0; k < n; k++) b_x[k] = b[k].x;
//!     for (j = 0; j < n; j++)                 for (i = 0; i < n; i++)
//!         s[i] += f(b[j].x);                      for (j = 0; j < n; j++) s[i] += f(b_x[j]);
//! ```
//!
//! Legality: the members are read-only, and the nest is sure to read every one that is copied.

use hotloop_ir::{
    BinaryOp, Counter, Expr, ExprKind, Loop, Node, NodeMut, Place, PlaceKind, Stmt, StmtKind, Storage, Type,
};

use super::access::{Access, Strides};
use crate::dataflow::{any_stmt, changed_by, definitions, each_stmt, has_loop, may_leave};
use crate::kernel::{Kernel, certain};
use crate::make;

/// Tells whether it packed any.
pub fn pack_members(kernel: &mut Kernel, code: &mut Vec<Stmt>) -> bool {
    let Some(at) = code.iter().position(|stmt| stmt.as_loop().is_some_and(|it| kernel.is_shared(it))) else {
        return false;
    };
    let Some(root) = code[at].as_loop().cloned() else { return false };
    let mut copies = Vec::new();
    let mut innermost = Vec::new();
    each_stmt(&root.body, &mut |stmt| innermost.extend(stmt.as_loop().filter(|it| !has_loop(&it.body))));
    for inner in innermost {
        let Some((counter, first, end)) = covered(kernel, &root, inner) else { continue };
        let count = make::apply(make::long(end.clone()), BinaryOp::Sub, first.clone());
        for (place, source) in members(kernel, &root, inner, counter) {
            kernel.assume(make::apply(count.clone(), BinaryOp::Gt, make::int(1)));
            let name = format!("{}_packed", make::hint(&kernel.region, &source));
            let array = kernel.allocate(&name, place.ty.clone(), count.clone());
            let element = |index: Expr| kernel.region.read(array).at(make::apply(index, BinaryOp::Sub, first.clone()));
            let packed = element(kernel.region.read(counter.var));
            kernel.stability.add(&packed);
            copies.push((counter.var, first.clone(), end.clone(), Stmt::assign(packed.clone(), source.load())));
            replace_in_loop(&mut code[at], counter, &place, &packed);
        }
    }
    let mut loops: Vec<Stmt> = Vec::new();
    for group in copies.chunk_by(|a, b| a.0 == b.0) {
        let (var, first, end, _) = group[0].clone();
        let body = group.iter().map(|copy| copy.3.clone()).collect();
        loops.push(Stmt::counted(Counter::upward(var, first, end), body));
        kernel.did("struct members packed into arrays");
    }
    kernel.freshen(&mut loops);
    code.splice(at..at, loops);
    !copies.is_empty()
}

/// The inner loop's counter, and the range that it covers in the first iteration of the root and never leaves.
fn covered<'a>(kernel: &Kernel, root: &Loop, inner: &'a Loop) -> Option<(&'a Counter, Expr, Expr)> {
    let (counter, outer) = (inner.counter()?, root.counter()?);
    kernel.facts_of(inner)?;
    let end = make::unit_end(counter).filter(|end| kernel.stability.is_fixed(end))?;
    let follows_root = match &counter.start.kind {
        ExprKind::Binary(BinaryOp::Add, base, offset) => base.as_var() == Some(outer.var) && offset.as_int().is_some(),
        _ => counter.start.as_var() == Some(outer.var),
    };
    let mut first = counter.start.clone();
    if follows_root && make::unit_end(outer).is_some() {
        make::substitute(NodeMut::Expr(&mut first), outer.var, &outer.start);
    }
    kernel.stability.is_fixed(&first).then_some((counter, first, end))
}

/// Each strided load, with the same load in terms of only the counter and fixed variables.
fn members(kernel: &mut Kernel, root: &Loop, inner: &Loop, counter: &Counter) -> Vec<(Place, Place)> {
    let is_direct = root.body.iter().any(|stmt| stmt.as_loop() == Some(inner)) && !root.body.iter().any(may_leave);
    if !is_direct || any_stmt(&inner.body, &|stmt| matches!(stmt.kind, StmtKind::Exit(_))) {
        return Vec::new();
    }
    let strides = Strides::new(inner, counter.var, &changed_by(inner));
    let reached = certain(kernel, inner);
    let mut found: Vec<(Place, Place)> = Vec::new();
    for (place, access) in strides.accesses(&inner.body) {
        let mut source = place.clone();
        for (var, value) in definitions(&inner.body).iter().rev() {
            make::substitute(NodeMut::Place(&mut source), *var, value);
        }
        let is_sure = reached.iter().any(|it| {
            matches!(it.node, Node::Place(touched) if touched == place)
                && (!it.skips_one || skips_only_itself(kernel, root, inner))
        });
        if access == Access::Scattered
            && place.ty.is_scalar()
            && place.ty != Type::Bool
            && is_sure
            && kernel.stability.is_read_only(place)
            && is_direct_address(kernel, &source, counter)
            && !found.iter().any(|(known, _)| known == place)
        {
            found.push((place.clone(), source));
        }
    }
    found
}

/// Whether the only test in the inner loop is `j != i`, and `i` takes two values, so that some iteration reads each `j`.
fn skips_only_itself(kernel: &mut Kernel, root: &Loop, inner: &Loop) -> bool {
    let (Some(outer), Some(counter)) = (root.counter(), inner.counter()) else { return false };
    let mut tests = inner.body.iter().filter_map(|stmt| match &stmt.kind {
        StmtKind::If(Expr { kind: ExprKind::Binary(BinaryOp::Eq | BinaryOp::Ne, left, right), .. }, ..) => {
            Some([left, right])
        }
        _ => None,
    });
    let is_sure = kernel.stability.is_fixed(&counter.start)
        && tests.all(|sides| sides.iter().any(|side| side.as_var() == Some(outer.var)));
    if is_sure {
        kernel.assume(make::apply(make::trip_count(outer), BinaryOp::Gt, make::int(1)));
    }
    is_sure
}

fn is_direct_address(kernel: &Kernel, place: &Place, counter: &Counter) -> bool {
    let mut probe = place.clone();
    make::substitute(NodeMut::Place(&mut probe), counter.var, &Expr::int(0, counter.start.ty.clone()));
    let mut part = &probe;
    loop {
        part = match &part.kind {
            PlaceKind::Field(whole, _) => whole,
            PlaceKind::Index(array, index) if kernel.stability.is_fixed(index) => array,
            PlaceKind::Index(..) => return false,
            PlaceKind::Deref(Expr { kind: ExprKind::Address(whole), .. }) => whole,
            PlaceKind::Deref(pointer) => return kernel.stability.is_fixed(pointer),
            PlaceKind::Var(var) => return matches!(kernel.region.var(*var).storage, Storage::Static { .. }),
        }
    }
}

fn replace_in_loop(root: &mut Stmt, counter: &Counter, from: &Place, to: &Place) {
    make::descend(NodeMut::Stmt(root), &mut |node| match node {
        NodeMut::Stmt(stmt) if stmt.as_loop().and_then(Loop::counter).is_some_and(|it| it.var == counter.var) => {
            make::descend(NodeMut::Stmt(stmt), &mut |node| match node {
                NodeMut::Expr(expr) if expr.as_place() == Some(from) => {
                    *expr = to.clone().load();
                    true
                }
                _ => false,
            });
            true
        }
        _ => false,
    });
}
