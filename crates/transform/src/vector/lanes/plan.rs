//! Cuts a loop's body into straight runs, which each become a loop over lanes, and the control that all lanes share.

use hotloop_ir::{
    BinaryOp, Counter, Expr, ExprKind, Header, Label, Loop, Node, NodeMut, Stmt, StmtKind, Type, VarId, walk,
};

use super::Shape;
use super::exits::{leaving_loop, uncount};
use super::partial::InOrder;
use super::stage::Indices;
use super::uniform::is_varying;
use crate::cost;
use crate::dataflow::{Vars, any_node, any_stmt, assigned, declared, definitions, has_loop, mentioned, one};
use crate::kernel::Kernel;
use crate::make::{self, declare};
use crate::scalar::may_fault;

/// How often a short masked loop repeats between looks at whether any lane is left.
const ROUNDS: i128 = 4;
/// The cost, in simple operations, from which a branch is worth a look at whether any lane takes it.
const COSTLY: f64 = 30.0;

pub enum Piece {
    /// Runs once for all lanes.
    Uniform(Stmt),
    Run {
        stmts: Vec<Stmt>,
        in_order: bool,
    },
    /// Sets `flag` if `mask` is set in some lane.
    Any {
        flag: VarId,
        mask: VarId,
    },
    If(Expr, Vec<Piece>, Vec<Piece>),
    Loop(Option<Label>, Header, Vec<Piece>),
}

pub struct Plan {
    pub pieces: Vec<Piece>,
    /// Subscripts, in order of definition, that each run works out again so that the compiler sees their stride.
    pub recomputed: Vec<(VarId, Expr)>,
    pub is_masked: bool,
    pub has_uneven_loops: bool,
}

pub fn has_costly_branch(body: &[Stmt]) -> bool {
    any_stmt(body, &|stmt| matches!(stmt.kind, StmtKind::If(..)) && !has_loop(one(stmt)) && is_costly(stmt))
}

fn is_costly(branch: &Stmt) -> bool {
    crate::dataflow::bodies(branch).into_iter().any(|arm| cost::of_straight_code(arm) >= COSTLY)
}

struct Planner<'k, 'p> {
    kernel: &'k mut Kernel<'p>,
    varying: Vars,
    /// The variables that keep one value while they live.
    settled: Vars,
    reassigned: Vars,
    counter: VarId,
    recomputed: Vec<(VarId, Expr)>,
    /// What the current statement has had evaluated ahead of it, and the variables that hold it.
    shared: Vec<(Expr, Expr)>,
    mask_type: Type,
    shape: Shape,
    is_masked: bool,
    has_uneven_loops: bool,
}

impl Plan {
    pub fn new(
        kernel: &mut Kernel,
        repeated: &Loop,
        counter: VarId,
        varying: Vars,
        in_order: &InOrder,
        shape: Shape,
    ) -> Plan {
        let body = &repeated.body;
        let settled: Vars = definitions(body).into_iter().map(|(var, _)| var).collect();
        let mut reassigned: Vars = assigned(body).difference(&settled).copied().collect();
        crate::dataflow::each_stmt(body, &mut |stmt| {
            crate::dataflow::counter_of(stmt).map(|counter| reassigned.remove(&counter));
        });
        // A mask as wide as the data needs no shuffles.
        let is_wide = any_node(body, &mut |node| matches!(node, Node::Expr(expr) if expr.ty == Type::DOUBLE));
        let mask_type = if is_wide { Type::LONG } else { Type::INT };
        let mut planner = Planner {
            kernel,
            varying,
            settled,
            reassigned,
            counter,
            recomputed: Vec::new(),
            shared: Vec::new(),
            mask_type,
            shape,
            is_masked: false,
            has_uneven_loops: false,
        };
        let mut pieces = Vec::new();
        let (indices, mut is_gathering) = (Indices::of(body, &planner.varying), false);
        for (stmt, is_in_order) in body.iter().zip(in_order.marks(body)) {
            let is_trivial = cost::of_straight_code(one(stmt)) < 2.0 && !indices.gathers(stmt);
            if shape.separates_gathers && !is_trivial && !is_in_order && indices.gathers(stmt) != is_gathering {
                is_gathering = !is_gathering;
                start_run(&mut pieces, false);
            }
            if is_in_order {
                push_run(&mut pieces, stmt.clone(), true);
            } else {
                planner.stmt(stmt, None, &mut pieces);
            }
        }
        Plan {
            pieces,
            recomputed: planner.recomputed,
            is_masked: planner.is_masked,
            has_uneven_loops: planner.has_uneven_loops,
        }
    }
}

/// Whether `value` may well overflow in a lane that is masked off, which a compiler may take as proof that none runs.
fn has_large_factor(value: &Expr) -> bool {
    Node::Expr(value).any(&mut |node| match node {
        Node::Expr(Expr { kind: ExprKind::Binary(BinaryOp::Mul, left, right), ty: Type::INT, .. }) => {
            [left, right].iter().any(|factor| factor.as_int().is_some_and(|factor| factor.abs() > 1 << 16))
        }
        _ => false,
    })
}

fn push_run(out: &mut Vec<Piece>, stmt: Stmt, in_order: bool) {
    match out.last_mut() {
        Some(Piece::Run { stmts, in_order: last }) if *last == in_order => stmts.push(stmt),
        _ => {
            start_run(out, in_order);
            push_run(out, stmt, in_order);
        }
    }
}

/// Declarations at the end of the last run move along, since their variables start life in the new one.
fn start_run(out: &mut Vec<Piece>, in_order: bool) {
    let mut stmts = Vec::new();
    if let Some(Piece::Run { stmts: last, .. }) = out.last_mut() {
        let declarations = last.iter().rev().take_while(|stmt| matches!(stmt.kind, StmtKind::Declare(_))).count();
        stmts = last.split_off(last.len() - declarations);
    }
    out.push(Piece::Run { stmts, in_order });
}

/// Uniform code reads only read-only memory, so it can go ahead of a run that does not use what it sets.
fn push_uniform(out: &mut Vec<Piece>, stmt: Stmt) {
    let overtakes =
        matches!(out.last(), Some(Piece::Run { stmts, .. }) if mentioned(stmts).is_disjoint(&assigned(one(&stmt))));
    out.insert(out.len() - usize::from(overtakes), Piece::Uniform(stmt));
}

impl Planner<'_, '_> {
    fn differs(&self, node: Node) -> bool {
        is_varying(self.kernel, node, &self.varying)
    }

    fn is_on(&self, mask: VarId) -> Expr {
        make::is_set(self.kernel.region.read(mask))
    }

    fn push_masked(&self, out: &mut Vec<Piece>, stmt: Stmt, mask: Option<VarId>) {
        let Some(mask) = mask else { return push_run(out, stmt, false) };
        if let Some(Piece::Run { stmts, in_order: false }) = out.last_mut()
            && let Some(Stmt { kind: StmtKind::If(condition, then, _), .. }) = stmts.last_mut()
            && *condition == self.is_on(mask)
            && !assigned(then).contains(&mask)
        {
            return then.push(stmt);
        }
        // A declaration inside the test would not outlive it.
        let is_declaration = matches!(stmt.kind, StmtKind::Declare(_));
        push_run(out, if is_declaration { stmt } else { Stmt::when(self.is_on(mask), vec![stmt]) }, false);
    }

    /// Plans `body`, for a `mask` that is set in at least one lane.
    fn body(&mut self, body: &[Stmt], mask: Option<VarId>) -> Vec<Piece> {
        let mut out = Vec::new();
        body.iter().for_each(|stmt| self.stmt(stmt, mask, &mut out));
        out
    }

    fn stmt(&mut self, stmt: &Stmt, mask: Option<VarId>, out: &mut Vec<Piece>) {
        self.shared.clear();
        if !self.differs(Node::Stmt(stmt)) {
            return push_uniform(out, stmt.clone());
        }
        if let Some((label, repeated, leave, body)) = leaving_loop(stmt) {
            return self.leaving(label, repeated, leave, body, mask, out);
        }
        match &stmt.kind {
            StmtKind::Assign(place, value) => {
                let mut stmt = stmt.clone();
                let is_safe = self.is_subscript(value) && (mask.is_none() || !has_large_factor(value));
                let recomputable = place.as_var().filter(|var| self.settled.contains(var) && is_safe);
                NodeMut::Stmt(&mut stmt).children(&mut |child| self.share(child, recomputable.is_some(), out));
                match (recomputable, &stmt.kind) {
                    (Some(var), StmtKind::Assign(_, value)) => self.recomputed.push((var, value.clone())),
                    _ => self.push_masked(out, stmt, mask),
                }
            }
            StmtKind::If(condition, then, otherwise) if !self.differs(Node::Expr(condition)) => {
                let arms = (self.body(then, mask), self.body(otherwise, mask));
                out.push(Piece::If(condition.clone(), arms.0, arms.1));
            }
            StmtKind::If(condition, then, otherwise) if self.needs_a_taker(stmt) => {
                let mut condition = condition.clone();
                self.share(NodeMut::Expr(&mut condition), false, out);
                let taken = self.new_mask("taken", condition, mask, out);
                let skipped = (!otherwise.is_empty())
                    .then(|| self.new_mask("not_taken", make::not(self.is_on(taken)), mask, out));
                for (arm, mask) in std::iter::once((then, taken)).chain(skipped.map(|mask| (otherwise, mask))) {
                    let any = self.any(mask, out);
                    out.push(Piece::If(any, self.body(arm, Some(mask)), Vec::new()));
                }
            }
            StmtKind::Loop(repeated) => match &repeated.header {
                Header::Counted(counter) if self.varying.contains(&counter.var) => {
                    self.uncounted(counter, None, &repeated.body, mask, out);
                }
                header => out.push(Piece::Loop(None, header.clone(), self.body(&repeated.body, mask))),
            },
            _ => self.push_masked(out, stmt.clone(), mask),
        }
    }

    fn uncounted(
        &mut self,
        counter: &Counter,
        left: Option<Expr>,
        body: &[Stmt],
        mask: Option<VarId>,
        out: &mut Vec<Piece>,
    ) {
        for stmt in uncount(self.kernel, counter, left, body.to_vec()) {
            self.stmt(&stmt, mask, out);
        }
    }

    fn leaving(
        &mut self,
        label: Label,
        repeated: &Loop,
        leave: &Expr,
        body: &[Stmt],
        mask: Option<VarId>,
        out: &mut Vec<Piece>,
    ) {
        if let Some(counter) = repeated.counter().filter(|counter| self.varying.contains(&counter.var)) {
            return self.uncounted(counter, Some(leave.clone()), body, mask, out);
        }
        let exit = |condition| Piece::Uniform(Stmt::when(condition, vec![Stmt::new(StmtKind::Exit(label))]));
        if !self.differs(Node::Expr(leave)) {
            let pieces = std::iter::once(exit(leave.clone())).chain(self.body(body, mask)).collect();
            return out.push(Piece::Loop(Some(label), repeated.header.clone(), pieces));
        }
        self.has_uneven_loops = true;
        let active = self.new_mask("active", Expr::truth(true), mask, out);
        let stays = make::not(leave.clone()).cast(self.mask_type.clone());
        let test = Stmt::when(self.is_on(active), vec![Stmt::assign(self.kernel.region.place(active), stays)]);
        let mut pieces = vec![Piece::Run { stmts: vec![test], in_order: false }];
        let mut rest = self.body(body, Some(active));
        // With no shared code in it, the body is harmless where no lane is left.
        let is_one_run = matches!(rest.as_slice(), [Piece::Run { .. }]);
        if let (true, Some(Piece::Run { stmts, .. })) = (is_one_run, rest.first_mut()) {
            std::mem::take(stmts).into_iter().for_each(|stmt| push_run(&mut pieces, stmt, false));
            rest.clear();
            if repeated.counter().is_none() && cost::of_straight_code(body) < COSTLY {
                let round = self.kernel.region.temporary("round", Type::INT);
                let header = Header::Counted(Counter::upward(round, make::int(0), make::int(ROUNDS)));
                pieces = vec![Piece::Loop(None, header, pieces)];
            }
        }
        let any = self.any(active, &mut pieces);
        pieces.push(exit(make::not(any)));
        pieces.extend(rest);
        out.push(Piece::Loop(Some(label), repeated.header.clone(), pieces));
    }

    fn new_mask(&mut self, name: &str, condition: Expr, within: Option<VarId>, out: &mut Vec<Piece>) -> VarId {
        self.is_masked = true;
        let mask = self.kernel.region.temporary(name, self.mask_type.clone());
        self.varying.insert(mask);
        let value = match (within, condition.as_int()) {
            (None, Some(_)) => make::number(1, &self.mask_type),
            (Some(outer), Some(_)) => self.kernel.region.read(outer),
            (None, None) => condition.cast(self.mask_type.clone()),
            (Some(outer), None) => {
                Expr::binary(BinaryOp::And, self.is_on(outer), condition).cast(self.mask_type.clone())
            }
        };
        push_run(out, declare(mask), false);
        push_run(out, Stmt::assign(self.kernel.region.place(mask), value), false);
        mask
    }

    fn any(&mut self, mask: VarId, out: &mut Vec<Piece>) -> Expr {
        let flag = self.kernel.region.temporary(format!("any_{}", self.kernel.name(mask)), self.mask_type.clone());
        out.push(Piece::Any { flag, mask });
        self.is_on(flag)
    }

    /// Whether a branch may run only if some lane takes it: it holds a loop, or a load that lanes share.
    fn needs_a_taker(&self, branch: &Stmt) -> bool {
        let mut shares_a_load = false;
        for arm in crate::dataflow::bodies(branch) {
            walk(arm, &mut |node| {
                shares_a_load |= matches!(node, Node::Expr(expr)
                    if expr.as_place().is_some() && !self.differs(node) && may_fault(self.kernel, expr));
            });
        }
        has_loop(one(branch)) || shares_a_load || (self.shape.skips_idle_branches && is_costly(branch))
    }

    /// Whether `value` is integer or pointer arithmetic on the counter that can't fault.
    fn is_subscript(&self, value: &Expr) -> bool {
        if !self.differs(Node::Expr(value)) {
            return true;
        }
        match &value.kind {
            _ if !value.ty.is_int() && !value.ty.is_pointer() => false,
            ExprKind::Load(place) => place
                .as_var()
                .is_some_and(|var| var == self.counter || self.recomputed.iter().any(|(known, _)| *known == var)),
            ExprKind::Address(place) => {
                let mut is_plain = true;
                fn parts<'a>(node: Node<'a>, each: &mut dyn FnMut(&'a Expr)) {
                    node.children(&mut |child| match child {
                        Node::Expr(expr) => each(expr),
                        _ => parts(child, each),
                    });
                }
                parts(Node::Place(place), &mut |part| is_plain &= self.is_subscript(part));
                is_plain
            }
            ExprKind::Cast(operand) => self.is_subscript(operand),
            ExprKind::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Offset, left, right) => {
                self.is_subscript(left) && self.is_subscript(right)
            }
            _ => false,
        }
    }

    /// Evaluates ahead of the run what is the same in all lanes and is a load or is costly; with `pins`, also whatever
    /// may change later.
    fn share(&mut self, node: NodeMut, pins: bool, out: &mut Vec<Piece>) {
        let NodeMut::Expr(expr) = node else { return node.children(&mut |child| self.share(child, pins, out)) };
        if !self.differs(Node::Expr(expr)) && expr.ty.is_scalar() {
            let is_wanted = Node::Expr(expr).any(&mut |node| match node {
                Node::Place(place) => place.as_var().is_none_or(|var| pins && self.reassigned.contains(&var)),
                Node::Expr(inner) => {
                    matches!(inner.kind, ExprKind::Math(..) | ExprKind::Binary(BinaryOp::Div | BinaryOp::Rem, ..))
                        && Node::Expr(inner).mentions(&|_| true)
                }
                Node::Stmt(_) => false,
            });
            if is_wanted {
                let (name, mut binding) = (make::value_hint(&self.kernel.region, expr), Vec::new());
                let known = self.shared.iter().find(|(value, _)| value == expr).map(|(_, read)| read.clone());
                let read = known
                    .unwrap_or_else(|| make::bind(&mut self.kernel.region, &mut binding, &name, expr.clone()).load());
                self.shared.push((std::mem::replace(expr, read.clone()), read));
                binding.into_iter().for_each(|stmt| push_uniform(out, stmt));
            }
            return;
        }
        match &mut expr.kind {
            ExprKind::Select(first, ..) | ExprKind::Binary(BinaryOp::And | BinaryOp::Or, first, _) => {
                self.share(NodeMut::Expr(first), pins, out);
            }
            _ => NodeMut::Expr(expr).children(&mut |child| self.share(child, pins, out)),
        }
    }
}

impl Piece {
    pub fn each<'a>(pieces: &'a [Piece], each: &mut dyn FnMut(&'a Piece)) {
        for piece in pieces {
            each(piece);
            match piece {
                Piece::If(_, then, otherwise) => [then, otherwise].into_iter().for_each(|arm| Piece::each(arm, each)),
                Piece::Loop(_, _, body) => Piece::each(body, each),
                _ => {}
            }
        }
    }

    /// The variables that need a place for each lane: arrays, and those that carry a value from one run to another.
    pub fn crossing(kernel: &Kernel, pieces: &[Piece]) -> Vars {
        let (mut private, mut crossing) = (Vars::new(), Vars::new());
        Piece::each(pieces, &mut |piece| match piece {
            Piece::Run { stmts, .. } => {
                let own = declared(stmts);
                crossing.extend(mentioned(stmts).difference(&own));
                private.extend(own);
            }
            Piece::Any { mask, .. } => crossing.extend([*mask]),
            _ => {}
        });
        crossing.extend(private.iter().filter(|var| !kernel.region.var(**var).ty.is_scalar()));
        crossing.intersection(&private).copied().collect()
    }
}
