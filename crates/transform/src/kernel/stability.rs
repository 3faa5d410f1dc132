//! Which loads give the same value wherever in the nest they are made: the licence to move them.

use std::collections::HashSet;

use hotloop_analysis::{Analyzer, Independence};
use hotloop_ir::{
    ArgumentUse, BinaryOp, Callee, Effects, Expr, ExprKind, Node, NodeMut, Place, PlaceKind, Stmt, StmtKind, Storage,
    Type, VarId, walk,
};

use crate::dataflow::{Vars, address_taken, any_stmt, changed_by, declared, mentioned, target, vars_in};
use crate::make;

/// `place` without its subscripts. Rewrites change those, but never lead a load to other data.
pub fn shape(place: &Place) -> Place {
    let mut shape = place.clone();
    NodeMut::Place(&mut shape).rewrite(&mut |node| match node {
        NodeMut::Place(Place { kind: PlaceKind::Index(_, index), .. }) => *index = make::int(0),
        NodeMut::Expr(expr) => {
            if let ExprKind::Binary(BinaryOp::Offset, pointer, _) = &expr.kind {
                *expr = (**pointer).clone();
            }
        }
        _ => {}
    });
    shape
}

#[derive(Clone)]
pub struct Stability {
    /// The shapes of which every load is read-only.
    shapes: HashSet<Place>,
    /// The variables that keep one value throughout the nest.
    fixed: Vars,
    /// The variables that may change without being named.
    escaped: Vars,
    lengths: Vars,
    vectors_are_fixed: bool,
}

fn loads(body: &[Stmt]) -> Vec<&Place> {
    let mut loads = Vec::new();
    walk(body, &mut |node| {
        if let Node::Expr(expr) = node {
            loads.extend(expr.as_place());
        }
    });
    loads
}

fn collect_lengths(ty: &Type, lengths: &mut Vars) {
    if let Type::Array(array) = ty {
        lengths.extend(array.length.iter().flat_map(|length| vars_in(Node::Expr(length))));
    }
    if let Some(element) = ty.element() {
        collect_lengths(element, lengths);
    }
}

impl Stability {
    pub fn new(analyzer: &Analyzer, proof: &Independence) -> Stability {
        let region = &proof.region;
        let code = [make::as_stmt(region.root.clone())];
        let read_only: HashSet<&Place> = proof.read_only.iter().collect();
        let mut shapes: HashSet<Place> = read_only.iter().map(|place| shape(place)).collect();
        for place in loads(&code).into_iter().filter(|place| !read_only.contains(place)) {
            shapes.remove(&shape(place));
        }

        let (changed, inside, taken) = (changed_by(&region.root), declared(&code), address_taken(&code));
        let is_reachable = |var: VarId| match region.var(var).storage {
            _ if inside.contains(&var) => taken.contains(&var),
            Storage::Static { .. } | Storage::ThreadLocal => true,
            _ => (var.0 as usize) < region.program.vars.len() && analyzer.whole.is_address_taken(var),
        };
        let vars = mentioned(&code);
        let is_constant = |var: VarId| region.var(var).constant.is_some() || read_only.contains(&region.place(var));
        let escaped: Vars = (vars.iter().copied())
            .filter(|&var| is_reachable(var) && (changed.contains(&var) || !is_constant(var)))
            .collect();
        let fixed = vars.iter().copied().filter(|var| !changed.contains(var) && !escaped.contains(var)).collect();

        let mut lengths = Vars::new();
        vars.iter().chain(&inside).for_each(|var| collect_lengths(&region.var(*var).ty, &mut lengths));
        let only_reads = |used: &ArgumentUse| matches!(used, ArgumentUse::Value | ArgumentUse::Reads(_));
        let vectors_are_fixed = !any_stmt(&code, &|stmt| match &stmt.kind {
            StmtKind::Call(call) => match &call.callee {
                Callee::External { effects: Effects::Arguments(uses), .. } => !uses.iter().all(only_reads),
                _ => true,
            },
            StmtKind::Opaque { .. } => true,
            _ => target(stmt).is_some_and(|place| matches!(place.ty, Type::Vector(_))),
        });
        Stability { shapes, fixed, escaped, lengths, vectors_are_fixed }
    }

    pub fn fix(&mut self, var: VarId) {
        self.fixed.insert(var);
    }

    /// Keeps its reads where they are, as for a variable that exists only inside the team of threads.
    pub fn pin(&mut self, var: VarId) {
        self.escaped.insert(var);
    }

    pub fn inherit(&mut self, from: VarId, to: VarId) {
        if self.escaped.contains(&from) {
            self.escaped.insert(to);
        }
    }

    /// Declares that what `place` names, under any subscripts, is not written in the nest.
    pub fn add(&mut self, place: &Place) {
        self.shapes.insert(shape(place));
    }

    pub fn is_a_length(&self, var: VarId) -> bool {
        self.lengths.contains(&var)
    }

    pub fn is_escaped(&self, var: VarId) -> bool {
        self.escaped.contains(&var)
    }

    pub fn is_read_only(&self, place: &Place) -> bool {
        self.shapes.contains(&shape(place))
    }

    /// Keeps loads known as read-only through a replacement of their parts by new variables.
    pub(super) fn follow(&mut self, body: &[Stmt], replace: &mut dyn FnMut(NodeMut) -> bool) {
        for place in loads(body) {
            if place.as_var().is_none() && self.is_read_only(place) {
                let mut changed = place.clone();
                make::descend(NodeMut::Place(&mut changed), replace);
                self.add(&changed);
            }
        }
    }

    /// Whether `node` has one value while only the variables in `changing` are assigned.
    pub fn is_invariant(&self, node: Node, changing: &Vars) -> bool {
        !node.any(&mut |node| match node {
            Node::Place(place) => place.as_var().is_some_and(|var| changing.contains(&var)),
            Node::Expr(expr) => match &expr.kind {
                ExprKind::Load(place) => match place.as_var() {
                    Some(var) => self.escaped.contains(&var),
                    None => !self.is_read_only(place),
                },
                ExprKind::VectorData(_) | ExprKind::VectorSize(_) => !self.vectors_are_fixed,
                ExprKind::Unknown => true,
                _ => false,
            },
            Node::Stmt(_) => true,
        })
    }

    /// Whether `expr` can be evaluated before the nest, whatever the input, with the value that it has inside.
    pub fn is_fixed(&self, expr: &Expr) -> bool {
        !Node::Expr(expr).any(&mut |node| match node {
            Node::Place(place) => !place.as_var().is_some_and(|var| self.fixed.contains(&var)),
            Node::Expr(expr) => match &expr.kind {
                ExprKind::Binary(BinaryOp::Div | BinaryOp::Rem, _, divisor) => {
                    expr.ty.is_int() && divisor.as_int().is_none_or(|value| value < 1)
                }
                ExprKind::VectorData(_) | ExprKind::VectorSize(_) => !self.vectors_are_fixed,
                ExprKind::Unknown => true,
                _ => false,
            },
            Node::Stmt(_) => true,
        })
    }
}
