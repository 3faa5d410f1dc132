//! `break`, `continue`, forward `goto` and `switch`, as blocks with exits and as chains of `if`.

use hotloop_source::{NodeId, NodeKind};

use super::Tree;
use super::arithmetic::convert;
use super::body::Body;
use crate::*;

/// Somewhere that the code being lowered may jump to.
pub(super) struct Target {
    /// `Break`, `Continue` or `Goto`.
    kind: NodeKind,
    /// The loop, switch or label.
    node: NodeId,
    label: Option<Label>,
    /// How many scopes are still open there.
    scopes: usize,
}

/// The statements from one run of case labels to the next.
struct Arm {
    labels: Vec<NodeId>,
    statements: Vec<NodeId>,
}

impl Body<'_, '_> {
    fn new_label(&mut self) -> Label {
        self.labels += 1;
        Label(self.labels - 1)
    }

    /// Runs `work`, in a block if it jumps to the end of it. Returns whether it does.
    pub fn with_target(&mut self, kind: NodeKind, node: NodeId, work: impl FnOnce(&mut Self)) -> bool {
        let mark = self.out.len();
        self.targets.push(Target { kind, node, label: None, scopes: self.scopes.len() });
        work(self);
        let label = self.targets.pop().and_then(|target| target.label);
        label.inspect(|&label| self.enclose(label, mark)).is_some()
    }

    fn enclose(&mut self, label: Label, mark: usize) {
        let inside = self.out.split_off(mark);
        self.out.push(Stmt {
            kind: StmtKind::Block(label, inside),
            origin: Origin { editable: false, ..self.origin.clone() },
        });
    }

    /// Likewise, but the variables declared in the block stay in scope after it.
    fn enclose_keeping_variables(&mut self, label: Label, mark: usize) {
        let has_fixed_size = |var: VarId| self.lowering.program.size_of(&self.lowering.program[var].ty).is_some();
        let is_hoisted = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Declare(var) if has_fixed_size(var));
        let (declarations, rest): (Vec<Stmt>, Vec<Stmt>) = self.out.split_off(mark).into_iter().partition(is_hoisted);
        self.out.extend(declarations);
        let mark = self.out.len();
        self.out.extend(rest);
        self.enclose(label, mark);
    }

    pub fn jump(&mut self, id: NodeId) {
        let node = &self.model[id];
        let is_meant = |target: &Target| {
            target.kind == node.kind && (node.kind != NodeKind::Goto || self.model[target.node].name == node.name)
        };
        match self.targets.iter().rposition(is_meant) {
            Some(index) => self.exit(index),
            None => self.opaque("a goto", Vec::new()),
        }
    }

    fn exit(&mut self, target: usize) {
        let label = self.targets[target].label.unwrap_or_else(|| self.new_label());
        self.targets[target].label = Some(label);
        self.leave_scopes(self.targets[target].scopes);
        self.emit(StmtKind::Exit(label));
    }

    /// `if (condition) break;`
    pub fn break_when(&mut self, condition: Expr) {
        if let Some(index) = self.targets.iter().rposition(|target| target.kind == NodeKind::Break) {
            let exit = self.nested(|body| body.exit(index));
            self.emit(StmtKind::If(condition, exit, Vec::new()));
        }
    }

    /// The statements of a block, where a `goto` to a later one is an exit.
    pub fn sequence(&mut self, statements: &[NodeId]) {
        let model = self.model;
        let labels_of = |statement: NodeId| {
            let inner = |&outer: &NodeId| model[outer].children.last().copied();
            std::iter::successors(Some(statement), inner).take_while(|&node| model[node].kind == NodeKind::Label)
        };
        let (mark, scopes) = (self.out.len(), self.scopes.len());
        let labels: Vec<NodeId> = statements.iter().flat_map(|&statement| labels_of(statement)).collect();
        self.targets.extend(labels.iter().rev().map(|&node| Target {
            kind: NodeKind::Goto,
            node,
            label: None,
            scopes,
        }));
        for (position, &statement) in statements.iter().enumerate() {
            let mut inner = statement;
            for node in labels_of(statement) {
                if let Some(label) = self.targets.pop().and_then(|target| target.label) {
                    let leaves =
                        |part: Node| matches!(part, Node::Stmt(Stmt { kind: StmtKind::Exit(to), .. }) if *to == label);
                    let first = self.out[mark..].iter().position(|stmt| Node::Stmt(stmt).any(&mut { leaves }));
                    self.enclose_keeping_variables(label, mark + first.unwrap_or_default());
                }
                if !self.is_reached_only_from(node, &statements[..position]) {
                    self.at(node, |body| body.opaque("a label", Vec::new()));
                }
                inner = model[node].children.last().copied().unwrap_or(node);
            }
            self.statement(inner);
        }
    }

    fn is_reached_only_from(&self, label: NodeId, statements: &[NodeId]) -> bool {
        let model = self.model;
        let is_jump = |&node: &NodeId| match model[node].kind {
            NodeKind::Goto => model[node].name == model[label].name,
            kind => matches!(kind, NodeKind::OtherStatement | NodeKind::Asm),
        };
        let root = model.outermost_function(label);
        let is_exit = |node: NodeId| {
            model[node].kind == NodeKind::Goto
                && model.ancestors(node).chain([node]).any(|outer| statements.contains(&outer))
        };
        model.descendants(root).filter(is_jump).all(is_exit)
    }

    pub fn switch(&mut self, id: NodeId, value: NodeId, cases: NodeId) {
        let value = self.value(value);
        let (before, arms) = self.arms(cases);
        let owned = |&node: &NodeId| {
            matches!(self.model[node].kind, NodeKind::Case | NodeKind::Default)
                && self.model.ancestors(node).find(|&outer| self.model[outer].kind == NodeKind::Switch) == Some(id)
        };
        let is_regular = self.model.descendants(cases).filter(owned).count()
            == arms.iter().map(|arm| arm.labels.len()).sum::<usize>();
        self.with_target(NodeKind::Break, id, |body| {
            if !is_regular {
                let mentions = body.variables_in(id);
                body.opaque("a switch with cases inside other statements", mentions);
                return body.statement(cases);
            }
            // Nothing before the first case runs, but its variables exist.
            let (skipped, ()) = body.capture(|body| body.sequence(&before));
            body.out.extend(skipped.into_iter().filter(|stmt| matches!(stmt.kind, StmtKind::Declare(_))));
            let ends = |arm: &Arm| arm.statements.last().is_some_and(|&last| body.always_jumps(last));
            let shares_variables =
                |arm: &Arm| arm.statements.iter().any(|&node| body.model[node].kind == NodeKind::Declarations);
            if arms.iter().rev().skip(1).all(|arm| ends(arm) && !shares_variables(arm)) {
                body.chain(value, &arms);
            } else {
                body.fall_through(value, &arms);
            }
        });
    }

    fn arms(&self, cases: NodeId) -> (Vec<NodeId>, Vec<Arm>) {
        let model = self.model;
        let statements = if model[cases].kind == NodeKind::Compound { &model[cases].children[..] } else { &[cases] };
        let (mut before, mut arms) = (Vec::new(), Vec::<Arm>::new());
        for &statement in statements {
            let (mut statement, mut labels) = (statement, Vec::new());
            while let (NodeKind::Case | NodeKind::Default, Some(&inner)) =
                (model[statement].kind, model[statement].children.last())
            {
                labels.push(statement);
                statement = inner;
            }
            if !labels.is_empty() {
                arms.push(Arm { labels, statements: Vec::new() });
            }
            arms.last_mut().map_or(&mut before, |arm| &mut arm.statements).push(statement);
        }
        (before, arms)
    }

    fn always_jumps(&self, statement: NodeId) -> bool {
        match self.model[statement].kind {
            NodeKind::Compound => self.model[statement].children.last().is_some_and(|&last| self.always_jumps(last)),
            kind => matches!(kind, NodeKind::Break | NodeKind::Continue | NodeKind::Return | NodeKind::Goto),
        }
    }

    /// When `value` chooses `arm`; `None` for the default.
    fn chooses(&mut self, value: &Expr, arm: &Arm) -> Option<Expr> {
        let (model, mut tests) = (self.model, Vec::new());
        for &label in &arm.labels {
            let mut compare = |op, node: NodeId| {
                let written = self.value(node);
                let constant =
                    if written.as_int().is_some() { written } else { self.known_value(node).unwrap_or(written) };
                Expr::binary(op, value.clone(), convert(constant, &value.ty))
            };
            tests.push(match model[label].children[..] {
                [only, _] => compare(BinaryOp::Eq, only),
                [low, high, _] => Expr::binary(BinaryOp::And, compare(BinaryOp::Ge, low), compare(BinaryOp::Le, high)),
                _ => return None,
            });
        }
        tests.into_iter().reduce(|either, or| Expr::binary(BinaryOp::Or, either, or))
    }

    fn chain(&mut self, value: Expr, arms: &[Arm]) {
        let value = self.shareable(value);
        let (mut branches, mut rest) = (Vec::new(), Vec::new());
        let own = self.targets.len() - 1;
        for arm in arms {
            let mut statements = self.nested(|body| body.sequence(&arm.statements));
            statements.pop_if(|last| Some(&last.kind) == self.targets[own].label.map(StmtKind::Exit).as_ref());
            match self.chooses(&value, arm) {
                Some(test) => branches.push((test, statements)),
                None => rest = statements,
            }
        }
        for (test, statements) in branches.into_iter().rev() {
            rest = vec![Stmt { kind: StmtKind::If(test, statements, rest), origin: self.origin.clone() }];
        }
        let label = self.targets[own].label;
        let leaves =
            |part: Node| matches!(part, Node::Stmt(Stmt { kind: StmtKind::Exit(to), .. }) if Some(*to) == label);
        if !rest.iter().any(|stmt| Node::Stmt(stmt).any(&mut { leaves })) {
            self.targets[own].label = None;
        }
        self.out.extend(rest);
    }

    /// Each arm follows a block whose exit starts it.
    fn fall_through(&mut self, value: Expr, arms: &[Arm]) {
        let value = self.shareable(value);
        let mark = self.out.len();
        let labels: Vec<Label> = arms.iter().map(|_| self.new_label()).collect();
        let mut default = None;
        for (arm, &label) in std::iter::zip(arms, &labels) {
            match self.chooses(&value, arm) {
                Some(test) => self.emit(StmtKind::If(test, vec![Stmt::new(StmtKind::Exit(label))], Vec::new())),
                None => default = Some(label),
            }
        }
        match default {
            Some(label) => self.emit(StmtKind::Exit(label)),
            None => self.exit(self.targets.len() - 1),
        }
        for (arm, label) in std::iter::zip(arms, labels) {
            self.enclose_keeping_variables(label, mark);
            self.sequence(&arm.statements);
        }
    }
}
