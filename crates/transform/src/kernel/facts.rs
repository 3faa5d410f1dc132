//! The independent loops of a nest, gathered once before any rewrite.

use std::collections::BTreeMap;

use hotloop_analysis::{
    Accumulator, Analyzer, Buffer, Independence, Induction, LastValue, Private, Reduction, ReductionOp, Scratch,
    Selection,
};
use hotloop_ir::{
    BinaryOp, Counter, Expr, ExprKind, Loop, LoopId, Node, NodeMut, Place, Stmt, StmtKind, Type, VarId, walk,
};

use super::{Stability, shape};
use crate::dataflow::{address_taken, any_node, counter_of, each_stmt, target};
use crate::make;

/// Tells apart the copies that inlining makes of one loop.
pub type Key = (LoopId, VarId);

pub fn key(repeated: &Loop) -> Option<Key> {
    Some((repeated.site?, repeated.counter()?.var))
}

/// What the iterations of an independent loop share, as in [`Independence`].
#[derive(Clone, Debug, Default)]
pub struct Facts {
    pub counter_is_live: bool,
    pub privates: Vec<Private>,
    pub inductions: Vec<Induction>,
    pub reductions: Vec<(Place, ReductionOp)>,
    pub histograms: Vec<(Buffer, ReductionOp)>,
    /// The [`shape`] of each use of a histogram, under every name that rewrites have given it.
    pub histogram_shapes: Vec<Place>,
    pub selections: Vec<Selection>,
    pub scratch: Vec<Scratch>,
}

impl Facts {
    fn of(proof: &Independence) -> Facts {
        let mut facts = Facts {
            counter_is_live: proof.counter_is_live,
            privates: proof.privates.clone(),
            inductions: proof.inductions.clone(),
            selections: proof.selections.clone(),
            scratch: proof.scratch.clone(),
            ..Facts::default()
        };
        for Reduction { target, op } in proof.reductions.iter().cloned() {
            match target {
                Accumulator::Scalar(place) => facts.reductions.push((place, op)),
                Accumulator::Elements(buffer) => facts.histograms.push((buffer, op)),
            }
        }
        facts.histogram_shapes = facts.histograms.iter().flat_map(|(buffer, _)| &buffer.uses).map(shape).collect();
        facts.privates.retain(|private| {
            let op = flag_operator(private, &proof.region.root.body);
            facts.reductions.extend(op.map(|op| (private.place.clone(), op)));
            op.is_none()
        });
        facts
    }

    /// The scalars that iterations combine their values into.
    pub fn accumulators(&self) -> impl Iterator<Item = &Place> {
        let selected = self.selections.iter().flat_map(|it| std::iter::once(&it.key).chain(&it.companions));
        self.reductions.iter().map(|(place, _)| place).chain(selected)
    }

    /// Whether another order of iterations rounds differently, or finds the zero of the other sign.
    pub fn rounds(&self) -> bool {
        let takes_last_zero = |it: &Selection| {
            it.key.ty.is_float() && it.companions.is_empty() && matches!(it.test, BinaryOp::Le | BinaryOp::Ge)
        };
        let elements = self.histograms.iter().flat_map(|(buffer, op)| buffer.uses.iter().map(move |it| (it, op)));
        (self.reductions.iter().map(|(place, op)| (place, op)).chain(elements))
            .any(|(place, op)| place.ty.is_float() && matches!(op, ReductionOp::Sum | ReductionOp::Product))
            || self.selections.iter().any(takes_last_zero)
    }

    /// For each `bool` that decides whether `body` evaluates something, as in `ok = ok && a[i] > 0`: the condition that
    /// it is still undecided. A clause starts its copies so, whatever the original's value.
    pub fn undecided_flags(&self, body: &[Stmt]) -> Vec<Expr> {
        let is_tested = |flag: &Place| {
            any_node(body, &mut |node| {
                matches!(node, Node::Expr(Expr { kind: ExprKind::Binary(BinaryOp::And | BinaryOp::Or, first, _), .. })
                    if first.as_place() == Some(flag))
            })
        };
        (self.reductions.iter().filter(|(flag, _)| flag.ty == Type::Bool && is_tested(flag)))
            .map(
                |(flag, op)| if *op == ReductionOp::And { flag.clone().load() } else { make::not(flag.clone().load()) },
            )
            .collect()
    }

    /// Whether something that the last iterations leave behind is read later. A workspace sees to that itself.
    pub fn has_last_values(&self) -> bool {
        let privates = self.privates.iter().map(|it| it.last_value);
        privates
            .chain(self.scratch.iter().filter(|it| it.workspace.is_none()).map(|it| it.last_value))
            .any(|value| value != LastValue::Dead)
    }

    /// Keeps the histograms' shapes true through a replacement in `body`, which may be just a part of the loop.
    pub(super) fn follow(&mut self, body: &[Stmt], replace: &mut dyn FnMut(NodeMut) -> bool) {
        walk(if self.histogram_shapes.is_empty() { &[] } else { body }, &mut |node| match node {
            Node::Place(place) if place.as_var().is_none() && self.histogram_shapes.contains(&shape(place)) => {
                let mut changed = place.clone();
                make::descend(NodeMut::Place(&mut changed), replace);
                let changed = Some(shape(&changed)).filter(|it| !self.histogram_shapes.contains(it));
                self.histogram_shapes.extend(changed);
            }
            _ => {}
        });
    }

    pub(super) fn nodes(&mut self, each: &mut dyn FnMut(NodeMut)) {
        let selected = self.selections.iter_mut().flat_map(|it| std::iter::once(&mut it.key).chain(&mut it.companions));
        (self.privates.iter_mut().map(|it| &mut it.place))
            .chain(self.reductions.iter_mut().map(|(place, _)| place))
            .chain(selected)
            .for_each(|place| each(NodeMut::Place(place)));
        let scratch = self.scratch.iter_mut().map(|it| &mut it.buffer);
        for buffer in self.histograms.iter_mut().map(|(buffer, _)| buffer).chain(scratch) {
            buffer.uses.iter_mut().for_each(|place| each(NodeMut::Place(place)));
        }
        for induction in &mut self.inductions {
            each(NodeMut::Expr(&mut induction.step));
            let mut place = Place::var(induction.var, hotloop_ir::Type::Void);
            each(NodeMut::Place(&mut place));
            induction.var = place.as_var().unwrap_or(induction.var);
        }
    }
}

/// A flag that iterations only ever set, or only ever clear, needs no record of which did so last.
fn flag_operator(private: &Private, body: &[Stmt]) -> Option<ReductionOp> {
    let is_direct = private.place.as_var().is_some_and(|var| !address_taken(body).contains(&var));
    (private.last_value == LastValue::Conditional && is_direct && !private.place.ty.is_pointer()).then_some(())?;
    let mut values = Vec::new();
    each_stmt(body, &mut |stmt| match &stmt.kind {
        StmtKind::Assign(place, value) if *place == private.place => values.push(value.as_int()),
        _ if target(stmt) == Some(&private.place) || counter_of(stmt) == private.place.as_var() => values.push(None),
        _ => {}
    });
    values.dedup();
    match values[..] {
        [Some(1)] => Some(ReductionOp::Or),
        [Some(0)] => Some(ReductionOp::And),
        _ => None,
    }
}

/// An independent loop with what is known of the loops inside it.
pub struct Nest<'p> {
    pub proof: Independence<'p>,
    pub(crate) counter: Counter,
    /// It is the user's nest with its two loops swapped.
    pub(crate) is_interchanged: bool,
    pub(super) facts: BTreeMap<Key, Facts>,
    pub(super) stability: Stability,
}

impl<'p> Nest<'p> {
    pub fn new(analyzer: &Analyzer<'p>, mut proof: Independence<'p>) -> Option<Nest<'p>> {
        let counter = proof.region.root.counter()?.clone();
        let mut found: BTreeMap<Key, Vec<Option<Facts>>> = BTreeMap::new();
        let mut loops = Vec::new();
        each_stmt(&proof.region.root.body, &mut |stmt| loops.extend(stmt.as_loop().filter(|it| key(it).is_some())));
        analyzer.each_nested(&proof, &loops, &mut |inner, proved| {
            let facts = proved.as_ref().map(Facts::of).filter(|it| it.undecided_flags(&inner.body).is_empty());
            key(inner).into_iter().for_each(|key| found.entry(key).or_default().push(facts.clone()));
        });
        let unambiguous = found.into_iter().filter(|(_, facts)| facts.len() == 1);
        let mut facts: BTreeMap<Key, Facts> =
            unambiguous.filter_map(|(key, mut facts)| Some((key, facts.pop()??))).collect();
        proof.region.root.site = Some(proof.region.site);
        facts.insert((proof.region.site, counter.var), Facts::of(&proof));
        let stability = Stability::new(analyzer, &proof);
        Some(Nest { proof, counter, is_interchanged: false, facts, stability })
    }

    /// How many loops deep it is, itself included.
    pub fn depth(&self) -> usize {
        crate::dataflow::height(&self.proof.region.root.body) + 1
    }

    pub fn has_histograms(&self) -> bool {
        !self.root_facts().histograms.is_empty()
    }

    pub(crate) fn stability(&self) -> &Stability {
        &self.stability
    }

    pub(crate) fn root_facts(&self) -> &Facts {
        &self.facts[&(self.proof.region.site, self.counter.var)]
    }

    pub(crate) fn facts_of(&self, inner: &Loop) -> Option<&Facts> {
        self.facts.get(&key(inner)?)
    }
}
