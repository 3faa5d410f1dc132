//! What statements do with variables.

use std::collections::BTreeSet;

use hotloop_ir::{Expr, ExprKind, Header, Label, Loop, Node, Place, PlaceKind, Stmt, StmtKind, VarId, walk};

pub type Vars = BTreeSet<VarId>;

/// The lists of statements directly inside `stmt`.
pub fn bodies(stmt: &Stmt) -> Vec<&Vec<Stmt>> {
    match &stmt.kind {
        StmtKind::If(_, then, otherwise) => vec![then, otherwise],
        StmtKind::Loop(inner) => vec![&inner.body],
        StmtKind::Block(_, body) => vec![body],
        _ => Vec::new(),
    }
}

pub fn bodies_mut(stmt: &mut Stmt) -> Vec<&mut Vec<Stmt>> {
    match &mut stmt.kind {
        StmtKind::If(_, then, otherwise) => vec![then, otherwise],
        StmtKind::Loop(inner) => vec![&mut inner.body],
        StmtKind::Block(_, body) => vec![body],
        _ => Vec::new(),
    }
}

pub fn each_stmt<'a>(body: &'a [Stmt], each: &mut dyn FnMut(&'a Stmt)) {
    for stmt in body {
        each(stmt);
        bodies(stmt).into_iter().for_each(|inner| each_stmt(inner, each));
    }
}

pub fn any_stmt(body: &[Stmt], test: &dyn Fn(&Stmt) -> bool) -> bool {
    body.iter().any(|stmt| test(stmt) || bodies(stmt).into_iter().any(|inner| any_stmt(inner, test)))
}

pub fn any_node(body: &[Stmt], test: &mut dyn FnMut(Node) -> bool) -> bool {
    body.iter().any(|stmt| Node::Stmt(stmt).any(&mut |node| test(node)))
}

pub fn one(stmt: &Stmt) -> &[Stmt] {
    std::slice::from_ref(stmt)
}

pub fn has_loop(body: &[Stmt]) -> bool {
    any_stmt(body, &|stmt| stmt.as_loop().is_some())
}

/// The depth of the deepest nest of loops in `body`.
pub fn height(body: &[Stmt]) -> usize {
    let of = |stmt: &Stmt| {
        usize::from(stmt.as_loop().is_some()) + bodies(stmt).into_iter().map(|inner| height(inner)).max().unwrap_or(0)
    };
    body.iter().map(of).max().unwrap_or(0)
}

/// Whether `stmt` may jump to somewhere outside itself.
pub fn may_leave(stmt: &Stmt) -> bool {
    fn leaves(stmt: &Stmt, inside: &mut Vec<Label>) -> bool {
        match &stmt.kind {
            StmtKind::Exit(label) => !inside.contains(label),
            StmtKind::Return(_) | StmtKind::Opaque { .. } => true,
            StmtKind::Call(call) => {
                matches!(call.callee, hotloop_ir::Callee::External { effects: hotloop_ir::Effects::Terminates, .. })
            }
            kind => {
                if let StmtKind::Block(label, _) = kind {
                    inside.push(*label);
                }
                bodies(stmt).into_iter().flatten().any(|inner| leaves(inner, inside))
            }
        }
    }
    leaves(stmt, &mut Vec::new())
}

/// The place that `stmt` itself stores to.
pub fn target(stmt: &Stmt) -> Option<&Place> {
    match &stmt.kind {
        StmtKind::Assign(place, _) => Some(place),
        StmtKind::Call(call) => call.result.as_ref(),
        _ => None,
    }
}

pub fn counter_of(stmt: &Stmt) -> Option<VarId> {
    Some(stmt.as_loop()?.counter()?.var)
}

/// The variables that are stored to by name, or count a loop.
pub fn assigned(body: &[Stmt]) -> Vars {
    let mut vars = Vars::new();
    each_stmt(body, &mut |stmt| vars.extend(target(stmt).and_then(Place::root_var).or(counter_of(stmt))));
    vars
}

pub fn assignments(body: &[Stmt], var: VarId) -> usize {
    let mut count = 0;
    each_stmt(body, &mut |stmt| {
        count += usize::from(target(stmt).and_then(Place::root_var).or(counter_of(stmt)) == Some(var));
    });
    count
}

pub fn declared(body: &[Stmt]) -> Vars {
    let mut vars = Vars::new();
    each_stmt(body, &mut |stmt| match &stmt.kind {
        StmtKind::Declare(var) => vars.extend([*var]),
        StmtKind::Loop(inner) => vars.extend(inner.counter().filter(|counter| counter.declares).map(|it| it.var)),
        _ => {}
    });
    vars
}

/// The variables that `repeated` gives a new value or a new life in each iteration.
pub fn changed_by(repeated: &Loop) -> Vars {
    let mut vars = assigned(&repeated.body);
    vars.extend(declared(&repeated.body));
    vars.extend(repeated.counter().map(|counter| counter.var));
    vars
}

pub fn vars_in(node: Node) -> Vars {
    let mut vars = Vars::new();
    node.walk(&mut |node| match node {
        Node::Place(place) => vars.extend(place.as_var()),
        Node::Stmt(stmt) => vars.extend(counter_of(stmt)),
        Node::Expr(_) => {}
    });
    vars
}

/// The variables that are read, written or counted; a declaration alone is no mention.
pub fn mentioned(body: &[Stmt]) -> Vars {
    body.iter().flat_map(|stmt| vars_in(Node::Stmt(stmt))).collect()
}

pub fn mentions(stmt: &Stmt, var: VarId) -> bool {
    Node::Stmt(stmt).any(&mut |node| match node {
        Node::Place(place) => place.as_var() == Some(var),
        Node::Stmt(stmt) => counter_of(stmt) == Some(var),
        Node::Expr(_) => false,
    })
}

pub fn reads(expr: &Expr, var: VarId) -> bool {
    Node::Expr(expr).mentions(&|found| found == var)
}

pub fn address_taken(body: &[Stmt]) -> Vars {
    let mut vars = Vars::new();
    walk(body, &mut |node| {
        if let Node::Expr(Expr { kind: ExprKind::Address(place), .. }) = node {
            vars.extend(place.root_var());
        }
    });
    vars
}

/// What happens first to the value that a variable has on entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    MayBeRead,
    /// On every path that reaches the end.
    Overwritten,
    MaySurvive,
}

pub fn fate(body: &[Stmt], var: VarId) -> Fate {
    body.iter().map(|stmt| fate_in(stmt, var)).find(|fate| *fate != Fate::MaySurvive).unwrap_or(Fate::MaySurvive)
}

fn fate_in(stmt: &Stmt, var: VarId) -> Fate {
    let at_most_read = |body| if fate(body, var) == Fate::MayBeRead { Fate::MayBeRead } else { Fate::MaySurvive };
    match &stmt.kind {
        _ if !mentions(stmt, var) => Fate::MaySurvive,
        StmtKind::Assign(place, value) if place.as_var() == Some(var) && !reads(value, var) => Fate::Overwritten,
        StmtKind::If(condition, then, otherwise) if !reads(condition, var) => {
            match (fate(then, var), fate(otherwise, var)) {
                (Fate::MayBeRead, _) | (_, Fate::MayBeRead) => Fate::MayBeRead,
                (Fate::Overwritten, Fate::Overwritten) => Fate::Overwritten,
                _ => Fate::MaySurvive,
            }
        }
        StmtKind::Block(_, body) => at_most_read(body),
        StmtKind::Loop(inner) => match &inner.header {
            Header::Counted(counter) if reads(&counter.start, var) => Fate::MayBeRead,
            Header::Counted(counter) if counter.var == var => Fate::Overwritten,
            Header::Counted(counter) if reads(&counter.bound, var) || reads(&counter.step, var) => Fate::MayBeRead,
            Header::While(condition) if reads(condition, var) => Fate::MayBeRead,
            _ => at_most_read(&inner.body),
        },
        _ => Fate::MayBeRead,
    }
}

/// The variables that are declared and then assigned just once, in the same list, with their values. Where such a value
/// reads only variables that keep theirs meanwhile, it can stand for the variable.
pub fn definitions(body: &[Stmt]) -> Vec<(VarId, Expr)> {
    fn collect(list: &[Stmt], escaped: &Vars, found: &mut Vec<(VarId, Expr)>) {
        for stmt in list {
            if let StmtKind::Assign(Place { kind: PlaceKind::Var(var), .. }, value) = &stmt.kind
                && list.iter().any(|other| other.kind == StmtKind::Declare(*var))
                && assignments(list, *var) == 1
                && !escaped.contains(var)
                && !reads(value, *var)
            {
                found.push((*var, value.clone()));
            }
            bodies(stmt).into_iter().for_each(|inner| collect(inner, escaped, found));
        }
    }
    let mut found = Vec::new();
    collect(body, &address_taken(body), &mut found);
    let all: Vec<VarId> = found.iter().map(|(var, _)| *var).collect();
    found.retain(|(var, _)| all.iter().filter(|other| *other == var).count() == 1);
    found
}

/// The loads of scalars from memory that an assignment makes whatever its operands are, the outermost first.
pub fn sure_loads(assignment: &Stmt) -> Vec<&Expr> {
    fn collect<'a>(node: Node<'a>, found: &mut Vec<&'a Expr>) {
        use hotloop_ir::BinaryOp::{And, Or};
        if let Node::Expr(expr) = node {
            match &expr.kind {
                ExprKind::Select(first, ..) | ExprKind::Binary(And | Or, first, _) => {
                    return collect(Node::Expr(first), found);
                }
                ExprKind::Load(place) if place.as_var().is_none() && place.ty.is_scalar() => found.push(expr),
                _ => {}
            }
        }
        node.children(&mut |child| collect(child, found));
    }
    let mut found = Vec::new();
    collect(Node::Stmt(assignment), &mut found);
    found
}
