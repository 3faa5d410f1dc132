//! Evaluates once, before a loop, what does not change in it. A compiler often may not, since it can't tell that the
//! loop's stores leave the data alone.
//!
//! ```text
//! for (j = 0; j < g->n; j++)              int g_n = g->n; double *g_u = g->u; double b_x = b[i].x;
//!     g->u[j] *= b[i].x;                  for (j = 0; j < g_n; j++) g_u[j] *= b_x;
//! ```
//!
//! Legality: the data is read-only ([`crate::kernel::Stability`]), and the load either can't fault or is one that the
//! loop is sure to make ([`certain`]).

use hotloop_ir::{BinaryOp, Expr, ExprKind, Loop, Node, NodeMut, Place, PlaceKind, Stmt, StmtKind, Storage, walk};

use crate::dataflow::{Vars, any_node, any_stmt, bodies_mut, changed_by, definitions, one};
use crate::kernel::{Kernel, certain, outer_loops_first};
use crate::make::{self, bind};

pub fn hoist_invariants(kernel: &mut Kernel, code: &mut Vec<Stmt>) {
    let mut is_top = true;
    let top: Vec<Stmt> = std::mem::take(code);
    for stmt in top {
        if !stmt.as_loop().is_some_and(|repeated| kernel.is_shared(repeated)) {
            code.push(stmt);
            continue;
        }
        let mut nest = vec![stmt];
        let mut pinned = Vec::new();
        outer_loops_first(&mut nest, &mut |stmt| hoist(kernel, stmt, std::mem::take(&mut is_top), &mut pinned));
        code.extend(nest);
    }
}

/// The same for the loops in a part of the nest.
pub fn hoist_from(kernel: &mut Kernel, body: &mut Vec<Stmt>) {
    outer_loops_first(body, &mut |stmt| hoist(kernel, stmt, false, &mut Vec::new()));
}

/// `pinned` are the accumulators of the loops so far. Their facts name them, so inner loops must not spell them anew.
fn hoist(kernel: &mut Kernel, stmt: Stmt, is_top: bool, pinned: &mut Vec<Place>) -> Vec<Stmt> {
    let mut code = [stmt];
    let mut before = Vec::new();
    let mut needs_a_run = false;
    while let Some(repeated) = code[0].as_loop() {
        let Some(choice) = choose(kernel, repeated, is_top, pinned) else { break };
        choice.provided.into_iter().for_each(|condition| kernel.assume(condition));
        needs_a_run |= choice.may_fault;
        let name = match choice.defines {
            Some(var) => kernel.name(var).to_owned(),
            None => make::value_hint(&kernel.region, &choice.value),
        };
        let place = bind(&mut kernel.region, &mut before, &name, choice.value.clone());
        if let Some(var) = place.as_var().filter(|_| is_top) {
            kernel.bind_outside(var, choice.value.clone());
        }
        if let Some(var) = choice.defines {
            remove_definition(&mut code[0], var);
        }
        let read = place.load();
        kernel.replace(&mut code, &mut |node| match node {
            NodeMut::Expr(expr)
                if *expr == choice.value || (choice.defines.is_some() && expr.as_var() == choice.defines) =>
            {
                *expr = read.clone();
                true
            }
            _ => false,
        });
    }
    let [stmt] = code;
    let facts = stmt.as_loop().and_then(|repeated| kernel.facts_of(repeated));
    pinned.extend(facts.into_iter().flat_map(|facts| facts.accumulators().cloned()));
    let counter = stmt.as_loop().and_then(Loop::counter).cloned();
    before.push(stmt);
    match counter {
        Some(counter) if needs_a_run && !is_top && !kernel.assume_runs(&counter) => {
            let entry = with_values(make::continues(&counter, counter.start.clone()), &before);
            vec![Stmt::when(entry, before)]
        }
        _ => before,
    }
}

/// `expr` without the variables that `bindings` define.
fn with_values(mut expr: Expr, bindings: &[Stmt]) -> Expr {
    for stmt in bindings.iter().rev() {
        if let StmtKind::Assign(Place { kind: PlaceKind::Var(var), .. }, value) = &stmt.kind {
            make::substitute(NodeMut::Expr(&mut expr), *var, value);
        }
    }
    expr
}

fn remove_definition(stmt: &mut Stmt, var: hotloop_ir::VarId) {
    for body in bodies_mut(stmt) {
        body.retain(|inner| match &inner.kind {
            StmtKind::Declare(declared) => *declared != var,
            StmtKind::Assign(place, _) => place.as_var() != Some(var),
            _ => true,
        });
        body.iter_mut().for_each(|inner| remove_definition(inner, var));
    }
}

struct Choice {
    value: Expr,
    /// The variable that the loop defines as `value`, and that moves out with it.
    defines: Option<hotloop_ir::VarId>,
    provided: Vec<Expr>,
    may_fault: bool,
}

fn choose(kernel: &Kernel, repeated: &Loop, is_top: bool, pinned: &[Place]) -> Option<Choice> {
    let changing: Vars = changed_by(repeated);
    // A counter that outlives its loop must be set even where the loop does not run.
    let can_be_skipped = repeated.counter().is_some_and(|counter| counter.declares);
    let reached = if can_be_skipped { certain(kernel, repeated) } else { Vec::new() };
    let movable = |value: &Expr, defines| {
        if !value.ty.is_scalar() || !kernel.stability.is_invariant(Node::Expr(value), &changing) {
            return None;
        }
        let mut is_value = |node: Node| matches!(node, Node::Expr(expr) if expr == value);
        let is_used =
            |place: &&Place| any_node(&repeated.body, &mut |it| matches!(it, Node::Place(it) if it == *place));
        if pinned.iter().filter(|place| Node::Place(place).any(&mut is_value)).any(|place| is_used(&place)) {
            return None;
        }
        if !may_fault(kernel, value) {
            return Some(Choice { value: value.clone(), defines, provided: Vec::new(), may_fault: false });
        }
        let found = reached.iter().find(|it| matches!(it.node, Node::Expr(expr) if expr == value))?;
        Some(Choice { value: value.clone(), defines, provided: found.provided.clone(), may_fault: true })
    };

    let is_opaque = any_stmt(&repeated.body, &|stmt| matches!(stmt.kind, StmtKind::Opaque { .. }));
    let mut choice = (definitions(&repeated.body).iter())
        .filter(|(var, value)| !is_opaque && !kernel.stability.is_a_length(*var) && value.as_int().is_none())
        .find_map(|(var, value)| movable(value, Some(*var)));
    let whole = make::as_stmt(repeated.clone());
    walk(one(&whole), &mut |node| {
        if let (None, Node::Expr(expr)) = (&choice, node)
            && is_worth_a_variable(kernel, expr, is_top)
        {
            choice = movable(expr, None);
        }
    });
    choice
}

fn is_worth_a_variable(kernel: &Kernel, expr: &Expr, is_top: bool) -> bool {
    match &expr.kind {
        ExprKind::Load(place) => match place.as_var().map(|var| kernel.region.var(var)) {
            // A compiler reloads a global after each store that might be to it.
            Some(var) => is_top && matches!(var.storage, Storage::Static { .. }) && var.constant.is_none(),
            None => true,
        },
        ExprKind::VectorData(_) | ExprKind::VectorSize(_) => true,
        ExprKind::Math(..) | ExprKind::Binary(BinaryOp::Div, ..) if expr.ty.is_float() => {
            Node::Expr(expr).mentions(&|var| kernel.region.var(var).constant.is_none())
        }
        _ => false,
    }
}

/// Whether evaluating `expr` where the program does not could trap, or be undefined in a way that compilers exploit.
pub fn may_fault(kernel: &Kernel, expr: &Expr) -> bool {
    may_fault_in(&kernel.region, expr, &|divisor| kernel.constant(divisor))
}

pub fn may_fault_in(region: &hotloop_ir::Region, expr: &Expr, constant: &dyn Fn(&Expr) -> Option<i128>) -> bool {
    Node::Expr(expr).any(&mut |node| match node {
        Node::Place(place) => match &place.kind {
            PlaceKind::Var(_) | PlaceKind::Field(..) => false,
            PlaceKind::Deref(pointer) => !pointer
                .as_var()
                .map(|var| region.var(var))
                .is_some_and(|var| var.storage == Storage::Parameter && (var.is_reference || var.name == "this")),
            PlaceKind::Index(array, index) => {
                let length = match &array.ty {
                    hotloop_ir::Type::Array(array) => array.length.as_ref().and_then(Expr::as_int),
                    _ => None,
                };
                !index.as_int().zip(length).is_some_and(|(index, length)| (0..length).contains(&index))
            }
        },
        Node::Expr(Expr { kind: ExprKind::Binary(BinaryOp::Div | BinaryOp::Rem, _, divisor), ty, .. }) => {
            ty.is_int() && constant(divisor).is_none_or(|value| value < 1)
        }
        _ => false,
    })
}
