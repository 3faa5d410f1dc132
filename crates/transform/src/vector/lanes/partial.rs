//! Lets lanes accumulate apart from one another, or else one after another.

use hotloop_analysis::Selection;
use hotloop_ir::{BinaryOp, Expr, Loop, Node, Place, Stmt, StmtKind, Type, VarId};

use crate::dataflow::{Vars, assigned, each_stmt, has_loop, mentioned, mentions, one};
use crate::kernel::{Facts, Kernel, shape};
use crate::make::{self, bind};

/// What lanes share, so that statements which touch it run for one lane after another.
#[derive(Clone, Default)]
pub struct InOrder {
    vars: Vars,
    /// Those of `vars` of which lanes have no parts of their own.
    whole: Vars,
    /// Those of `whole` whose updates must not overtake one another.
    keys: Vars,
    shapes: Vec<Place>,
}

impl InOrder {
    pub fn with_histograms(&self, facts: &Facts) -> InOrder {
        InOrder { shapes: facts.histogram_shapes.clone(), ..self.clone() }
    }

    fn touches(&self, node: Node, vars: &Vars) -> bool {
        node.any(&mut |node| match node {
            Node::Place(place) => match place.as_var() {
                Some(var) => vars.contains(&var),
                None => !self.shapes.is_empty() && self.shapes.contains(&shape(place)),
            },
            _ => false,
        })
    }

    pub fn covers(&self, stmt: &Stmt) -> bool {
        self.touches(Node::Stmt(stmt), &self.vars)
    }

    /// Which statements of the loop's body run in order. No other lane may come between reading shared data into a
    /// variable and storing it back, or between two contests for one key.
    pub fn marks(&self, body: &[Stmt]) -> Vec<bool> {
        let mut carriers = self.whole.clone();
        each_stmt(body, &mut |stmt| match &stmt.kind {
            StmtKind::Assign(place, value) if self.touches(Node::Expr(value), &carriers) => {
                carriers.extend(place.as_var());
            }
            _ => {}
        });
        let mut marks: Vec<bool> = body.iter().map(|stmt| self.covers(stmt)).collect();
        for &var in carriers.difference(&self.whole).chain(&self.keys) {
            let uses = |stmt: &Stmt| mentions(stmt, var);
            if let Some((first, last)) = body.iter().position(uses).zip(body.iter().rposition(uses)) {
                marks[first..=last].fill(true);
            }
        }
        marks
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
    // A selection may have gone with the borders.
    let changed = assigned(&repeated.body);
    let is_made = |selection: &Selection| selection.key.as_var().is_some_and(|key| changed.contains(&key));
    for selection in facts.selections.iter().filter(|selection| can_merge(selection) && is_made(selection)) {
        let is_strict = matches!(selection.test, BinaryOp::Lt | BinaryOp::Gt);
        if (is_innermost && (is_strict || kernel.may_round || !selection.key.ty.is_float()))
            || is_in_inner_loop(&repeated.body, &selection.key)
        {
            own.select(kernel, repeated, selection, is_innermost);
        }
    }

    let split: Vars = facts.accumulators().filter_map(Place::as_var).collect();
    let split: Vars = split.difference(&mentioned(&repeated.body)).copied().collect();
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
    parts.in_order.whole = parts.in_order.vars.difference(&split).copied().collect();
    let keys = facts.selections.iter().filter_map(|selection| selection.key.as_var());
    parts.in_order.keys = keys.filter(|key| parts.in_order.whole.contains(key)).collect();
    parts.in_order = parts.in_order.with_histograms(facts);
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
