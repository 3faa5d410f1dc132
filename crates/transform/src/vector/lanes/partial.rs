//! Lets lanes accumulate apart from one another, or else one after another.

use hotloop_analysis::{Buffer, ReductionOp, Selection};
use hotloop_ir::{BinaryOp, Expr, Loop, Node, Place, Stmt, Type, VarId};

use crate::dataflow::{Vars, has_loop, mentions, one};
use crate::kernel::{Facts, Kernel, shape};
use crate::make::{self, bind};

/// What lanes share, so that statements which touch it run for one lane after another.
#[derive(Clone, Default)]
pub struct InOrder {
    vars: Vars,
    shapes: Vec<Place>,
}

impl InOrder {
    pub fn with_histograms(&self, histograms: &[(Buffer, ReductionOp)]) -> InOrder {
        let shapes = histograms.iter().flat_map(|(buffer, _)| &buffer.uses).map(shape).collect();
        InOrder { vars: self.vars.clone(), shapes }
    }

    pub fn covers(&self, stmt: &Stmt) -> bool {
        Node::Stmt(stmt).any(&mut |node| match node {
            Node::Place(place) => match place.as_var() {
                Some(var) => self.vars.contains(&var),
                None => !self.shapes.is_empty() && self.shapes.contains(&shape(place)),
            },
            _ => false,
        })
    }
}

/// Variables that each lane keeps from block to block.
#[derive(Default)]
pub struct Lasting {
    pub vars: Vec<VarId>,
    /// Sets them, for one lane.
    pub start: Vec<Stmt>,
    /// Runs once before the merges.
    pub prepare: Vec<Stmt>,
    /// Merges those of one lane into the loop's own accumulators.
    pub merge: Vec<Stmt>,
    /// They may last for a thread's whole share of the nest.
    pub is_per_thread: bool,
}

#[derive(Default)]
pub struct Parts {
    pub in_order: InOrder,
    pub lasting: Lasting,
}

/// Where the last of equal values wins, a part that found nothing can't be told from one that found an equal.
pub fn can_merge(selection: &Selection) -> bool {
    matches!(selection.test, BinaryOp::Lt | BinaryOp::Gt) || selection.companions.is_empty()
}

pub fn separate(kernel: &mut Kernel, repeated: &mut Loop, facts: &Facts) -> Parts {
    let mut parts = Parts::default();
    let is_innermost = !has_loop(&repeated.body);
    let is_in_inner_loop = |body: &[Stmt], place: &Place| {
        place.as_var().is_some_and(|var| body.iter().any(|stmt| has_loop(one(stmt)) && mentions(stmt, var)))
    };
    let mut own = Lasting::default();
    for (total, op) in &facts.reductions {
        if is_innermost || is_in_inner_loop(&repeated.body, total) {
            let part = own.split(kernel, repeated, total, make::identity(*op, &total.ty));
            own.merge.push(make::combine(*op, total.clone(), part.load()));
        }
    }
    for selection in facts.selections.iter().filter(|selection| can_merge(selection)) {
        let is_strict = matches!(selection.test, BinaryOp::Lt | BinaryOp::Gt);
        if (is_innermost && (is_strict || kernel.may_round || !selection.key.ty.is_float()))
            || is_in_inner_loop(&repeated.body, &selection.key)
        {
            own.select(kernel, repeated, selection, is_innermost);
        }
    }

    if is_innermost {
        let shared = kernel.shared_facts();
        own.is_per_thread = kernel.is_shared(repeated)
            || (facts.reductions.iter().all(|it| shared.reductions.contains(it))
                && facts.selections.iter().all(|it| {
                    it.companions.is_empty()
                        && (kernel.may_round || !it.key.ty.is_float())
                        && shared.selections.iter().any(|outer| outer.key == it.key && outer.companions.is_empty())
                }));
        parts.lasting = own;
    } else {
        let declarations = own.vars.iter().zip(own.start).flat_map(|(var, start)| [make::declare(*var), start]);
        repeated.body = declarations.chain(std::mem::take(&mut repeated.body)).chain(own.merge).collect();
    }
    let is_used = |var: &VarId| repeated.body.iter().any(|stmt| mentions(stmt, *var));
    parts.in_order.vars = facts.accumulators().filter_map(Place::as_var).filter(is_used).collect();
    parts.in_order = parts.in_order.with_histograms(&facts.histograms);
    parts
}

impl Lasting {
    fn add(&mut self, kernel: &mut Kernel, name: &str, start: Expr) -> Place {
        let var = kernel.region.temporary(name, start.ty.clone());
        self.vars.push(var);
        self.start.push(Stmt::assign(kernel.region.place(var), start));
        kernel.region.place(var)
    }

    fn split(&mut self, kernel: &mut Kernel, repeated: &mut Loop, total: &Place, start: Option<Expr>) -> Place {
        let name = format!("{}_part", make::hint(&kernel.region, total));
        let part = self.add(kernel, &name, start.unwrap_or_else(|| total.clone().load()));
        part.as_var().into_iter().for_each(|var| kernel.redirect(&mut repeated.body, total, var));
        part
    }

    fn select(&mut self, kernel: &mut Kernel, repeated: &mut Loop, selection: &Selection, is_lasting: bool) {
        let Selection { key, test, companions } = selection;
        let places: Vec<&Place> = std::iter::once(key).chain(companions).collect();
        let own: Vec<Place> = places.iter().map(|total| self.split(kernel, repeated, total, None)).collect();
        let mut wins = Expr::binary(*test, own[0].clone().load(), key.clone().load());
        let mut keep: Vec<Stmt> =
            places.iter().zip(&own).map(|(total, part)| Stmt::assign((*total).clone(), part.clone().load())).collect();
        if is_lasting && companions.is_empty() && (kernel.may_round || !key.ty.is_float()) {
            // Of two zeros, the one with the other sign may win.
            kernel.is_exact &= !key.ty.is_float();
        } else if let Some(counter) = repeated.counter().cloned().filter(|_| is_lasting) {
            // A lane meets every so-manyth iteration, so a tie between lanes goes to the one that met it first.
            let found_at = self.add(kernel, "found_at", Expr::int(i64::MAX.into(), Type::LONG));
            let first_at = bind(&mut kernel.region, &mut self.prepare, "first_at", Expr::int(-1, Type::LONG));
            let mut before = Vec::new();
            let previous = bind(&mut kernel.region, &mut before, "previous", own[0].clone().load());
            let now = make::iteration(&counter, kernel.region.read(counter.var));
            let improved = Expr::binary(*test, own[0].clone().load(), previous.load());
            repeated.body.splice(0..0, before);
            repeated.body.push(Stmt::when(improved, vec![Stmt::assign(found_at.clone(), now)]));
            let ties = Expr::binary(BinaryOp::Eq, own[0].clone().load(), key.clone().load());
            let is_earlier = Expr::binary(BinaryOp::Lt, found_at.clone().load(), first_at.clone().load());
            wins = Expr::binary(BinaryOp::Or, wins, Expr::binary(BinaryOp::And, ties, is_earlier));
            keep.push(Stmt::assign(first_at, found_at.load()));
        }
        self.merge.push(Stmt::when(wins, keep));
    }
}
