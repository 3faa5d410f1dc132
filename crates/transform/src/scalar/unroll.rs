//! Writes out short innermost loops, such as those over three dimensions, so that the loop around them is innermost and
//! the small arrays that they index become scalars.
//!
//! ```text
//! double d[2];                                double d_0 = a[i][0] - c[0];
//! for (k = 0; k < 2; k++)                     double d_1 = a[i][1] - c[1];
//!     d[k] = a[i][k] - c[k];
//! ```
//!
//! Legality: the counter's values are constants, and the body neither changes it nor leaves the loop.

use hotloop_ir::{Expr, Loop, Node, NodeMut, Place, PlaceKind, Stmt, StmtKind, Type, VarId, walk};

use crate::dataflow::{address_taken, assigned, bodies_mut, declared, has_loop, may_leave};
use crate::kernel::{Kernel, inner_loops_first};
use crate::make;

const MOST_COPIES: usize = 12;
const MOST_NODES: usize = 1200;

pub fn unroll_short_loops(kernel: &mut Kernel, code: &mut Vec<Stmt>) {
    inner_loops_first(code, &mut |repeated| match values(kernel, &repeated) {
        Some((counter, values)) => {
            kernel.did("short loops written out");
            values.into_iter().flat_map(|value| copy(kernel, &repeated.body, counter, &value)).collect()
        }
        None => vec![make::as_stmt(repeated)],
    });
    for var in declared(code) {
        split_array(kernel, code, var);
    }
}

fn values(kernel: &Kernel, repeated: &Loop) -> Option<(VarId, Vec<Expr>)> {
    let counter = repeated.counter().filter(|counter| counter.declares && counter.start.ty.is_int())?;
    let body = &repeated.body;
    let has_labels = crate::dataflow::any_stmt(body, &|stmt| matches!(stmt.kind, StmtKind::Block(..)));
    if kernel.is_shared(repeated) || repeated.site.is_none() || has_loop(body) || has_labels {
        return None;
    }
    if body.iter().any(may_leave) || assigned(body).contains(&counter.var) || address_taken(body).contains(&counter.var)
    {
        return None;
    }
    let mut size = 0;
    walk(body, &mut |_| size += 1);
    let (mut value, step) = (kernel.constant(&counter.start)?, kernel.constant(&counter.step)?);
    let mut values = Vec::new();
    loop {
        let constant = Expr::int(value, counter.start.ty.clone());
        if kernel.constant(&make::continues(counter, constant.clone()))? == 0 {
            return Some((counter.var, values));
        }
        values.push(constant);
        (values.len() <= MOST_COPIES && values.len() * size <= MOST_NODES).then_some(())?;
        value += step;
    }
}

fn copy(kernel: &mut Kernel, body: &[Stmt], counter: VarId, value: &Expr) -> Vec<Stmt> {
    let mut body = body.to_vec();
    kernel.freshen(&mut body);
    body.iter_mut().for_each(|stmt| make::substitute(NodeMut::Stmt(stmt), counter, value));
    hotloop_ir::rewrite(&mut body, &mut |node| {
        if let NodeMut::Expr(expr) = node
            && expr.ty.is_int()
            && !Node::Expr(expr).mentions(&|_| true)
            && let Some(constant) = kernel.constant(expr).filter(|_| expr.as_int().is_none())
        {
            *expr = Expr::int(constant, expr.ty.clone());
        }
    });
    body
}

/// Splits a local array into scalars, if it is only ever indexed by constants.
fn split_array(kernel: &mut Kernel, code: &mut Vec<Stmt>, var: VarId) {
    let Type::Array(array) = kernel.region.var(var).ty.clone() else { return };
    let (mut uses, mut elements) = (0, Vec::new());
    walk(code, &mut |node| match node {
        Node::Place(place) if place.as_var() == Some(var) => uses += 1,
        Node::Place(place @ Place { kind: PlaceKind::Index(whole, index), .. }) if whole.as_var() == Some(var) => {
            elements.extend(index.as_int().map(|index| (index, place.clone())));
        }
        _ => {}
    });
    if uses == 0 || uses != elements.len() || address_taken(code).contains(&var) {
        return;
    }
    elements.sort_by_key(|(index, _)| *index);
    let mut parts: Vec<(i128, VarId)> = Vec::new();
    for (index, place) in elements {
        if parts.last().is_none_or(|(last, _)| *last != index) {
            let name = format!("{}_{index}", kernel.name(var));
            parts.push((index, kernel.region.temporary(name, array.element.clone())));
        }
        parts.last().into_iter().for_each(|(_, part)| kernel.redirect(code, &place, *part));
    }
    let declarations: Vec<Stmt> = parts.iter().map(|(_, part)| make::declare(*part)).collect();
    redeclare(code, var, &declarations);
    parts.into_iter().for_each(|(_, part)| split_array(kernel, code, part));
}

fn redeclare(body: &mut Vec<Stmt>, var: VarId, declarations: &[Stmt]) {
    body.iter_mut().flat_map(bodies_mut).for_each(|inner| redeclare(inner, var, declarations));
    if let Some(at) = body.iter().position(|stmt| stmt.kind == StmtKind::Declare(var)) {
        body.splice(at..=at, declarations.iter().cloned());
    }
}
