//! The ranges of memory that accesses touch, as code that is safe to run before the loop.

use std::collections::BTreeSet;

use hotloop_ir::print::describe;
use hotloop_ir::{BinaryOp, Counter, Expr, ExprKind, IntType, Node, PlaceKind, Rank, Type, UnaryOp};
use hotloop_source::Span;

use super::Decision;
use crate::loops::symbolic::{Atom, Cond, Level, Poly, ScopeId, Side, long};
use crate::loops::trace::{Access, first_element};
use crate::types::innermost;
use crate::{Footprint, Walk};

/// The numbers of the loops that a walk repeats.
pub type Walked = BTreeSet<usize>;

#[derive(Clone, PartialEq)]
pub enum Bounds {
    /// From the first byte to just after the last.
    Bytes(Poly, Poly),
    /// With the user's assertion that it comes from.
    Elements(Expr, Expr, Option<Span>),
    Whole,
}

/// A footprint that can still be merged with others.
#[derive(Clone)]
pub struct Extent {
    pub name: String,
    pub base: Expr,
    pub walk: Vec<Walk>,
    pub bounds: Bounds,
}

impl Decision<'_, '_, '_> {
    /// What a cheap walk gives: one range for each row.
    pub fn quick_extent(&self, access: &Access) -> Option<Extent> {
        let rows = self.symbols.get(access.base).loops.clone();
        self.extent_over(access, rows, &[]).or_else(|| {
            let rows = self.symbols.get(access.base).loops.clone();
            self.extent_over(access, rows, &access.facts)
        })
    }

    pub fn extent(&self, access: &Access) -> Option<Extent> {
        let allocated = || {
            let allocation = self.allocation(access)?;
            let bounds = Bounds::Elements(allocation.range.0, allocation.range.1, allocation.assertion);
            Some(Extent { bounds, ..self.whole_extent(access)? })
        };
        self.quick_extent(access).or_else(allocated).or_else(|| self.fine_extent(access, Walked::new()))
    }

    pub fn whole_extent(&self, access: &Access) -> Option<Extent> {
        let walk = self.walk(&[&access.base.into()], access.scope, Walked::new())?;
        Some(Extent { name: self.name(access), base: self.base_expr(access)?, walk, bounds: Bounds::Whole })
    }

    /// Walks `walked`, and as many more of the loops around the access as it takes, from the outside in.
    pub fn fine_extent(&self, access: &Access, mut walked: Walked) -> Option<Extent> {
        walked.extend(&self.symbols.get(access.base).loops);
        let mut more = self.symbols.loops_around(access.scope).into_iter();
        loop {
            if let Some(extent) = self.extent_over(access, walked.clone(), &[]) {
                return Some(extent);
            }
            walked.insert(more.find(|number| !walked.contains(number))?);
        }
    }

    pub fn extent_over(&self, access: &Access, walked: Walked, facts: &[Poly]) -> Option<Extent> {
        let keep = |atom| self.symbols.get(atom).loops.is_subset(&walked) && self.is_safe(atom, access.scope);
        let low = self.symbols.bound(&access.offset, Side::Lower, access.scope, facts, &keep)?;
        let high = self.symbols.bound(&access.offset, Side::Upper, access.scope, facts, &keep)?.plus(access.size);
        let walk = self.walk(&[&access.base.into(), &low, &high], access.scope, walked)?;
        Some(Extent { name: self.name(access), base: self.base_expr(access)?, walk, bounds: Bounds::Bytes(low, high) })
    }

    /// The atoms whose own expressions are evaluated for that of `value`.
    fn leaves(&self, value: &Poly) -> Vec<Atom> {
        let of_atom = |atom| {
            let symbol = self.symbols.get(atom);
            if symbol.expr.is_some() || !symbol.is_derived() {
                vec![atom]
            } else {
                symbol.parts().into_iter().flat_map(|part| self.leaves(part)).collect()
            }
        };
        value.atoms().flat_map(of_atom).collect()
    }

    /// Whether the atom can be computed wherever `scope` runs.
    pub fn is_safe(&self, atom: Atom, scope: ScopeId) -> bool {
        self.symbols.is_expressible(atom)
            && self.leaves(&atom.into()).into_iter().all(|leaf| self.symbols.evaluation(leaf, scope).is_some())
    }

    /// The loops and tests around `scope` under which `values` have a meaning and are safe to compute.
    pub fn walk(&self, values: &[&Poly], scope: ScopeId, mut walked: Walked) -> Option<Vec<Walk>> {
        let (symbols, chain) = (self.symbols, self.symbols.chain(scope));
        let mut needed: Vec<_> = values.iter().flat_map(|value| self.leaves(value)).collect();
        let mut steps = Vec::new();
        // From the inside out, since each level may need more of those around it.
        let mut is_required = false;
        for &level in chain.iter().skip(1).rev() {
            for &atom in &needed {
                walked.extend(&symbols.get(atom).loops);
                is_required |= symbols.evaluation(atom, scope)? == level;
            }
            match symbols.level(level) {
                Level::Loop(number) if walked.remove(number) => {
                    let shape = &symbols.loops[*number];
                    let end = shape.end.as_ref()?;
                    needed.extend(self.leaves(end).into_iter().chain(self.leaves(&shape.stride)));
                    let step = symbols.expr(&shape.stride)?;
                    steps.push(Walk::For(Counter {
                        step,
                        ..Counter::upward(shape.walker, long(0), symbols.expr(end)?)
                    }));
                    needed.retain(|&atom| {
                        let symbol = symbols.get(atom);
                        let is_finished = symbol.loops.contains(number);
                        walked.extend(symbol.loops.iter().filter(|&outer| outer < number));
                        !is_finished
                    });
                }
                Level::Loop(number @ 1..) if is_required => {
                    let end = symbols.loops[*number].end.as_ref()?;
                    if !symbols.is_non_negative(&end.plus(-1), chain[1]) {
                        needed.extend(self.leaves(end));
                        steps.push(Walk::When(symbols.test(&Cond::less(&0.into(), end))?));
                    }
                }
                Level::If(_, test) if is_required => {
                    let test = test.clone()?;
                    let is_used =
                        |&number: &usize| Node::Expr(&test).mentions(&|var| var == symbols.loops[number].walker);
                    walked.extend(symbols.loops_around(level).into_iter().filter(is_used));
                    steps.push(Walk::When(test));
                }
                _ => {}
            }
        }
        steps.reverse();
        let are_known = needed.iter().all(|&atom| symbols.get(atom).expr.is_some() && !symbols.varies(atom, 0));
        (walked.is_empty() && are_known).then_some(steps)
    }

    /// The tests of a walk that has no loops.
    pub fn as_tests(&self, walk: &[Walk]) -> Option<Vec<Expr>> {
        walk.iter().map(|step| if let Walk::When(test) = step { Some(test.clone()) } else { None }).collect()
    }

    /// A test before the loop that `cond` holds, if `scope` runs at all.
    pub fn guard_test(&self, cond: &Cond, scope: ScopeId) -> Option<Expr> {
        self.where_reached(self.symbols.test(cond)?, &cond.polys(), scope)
    }

    /// `test`, which is made of `values`, or true where `scope` would not compute those.
    pub fn where_reached(&self, test: Expr, values: &[&Poly], scope: ScopeId) -> Option<Expr> {
        let premises = self.as_tests(&self.walk(values, scope, Walked::new())?)?;
        let implied = |test, premise| Expr::binary(BinaryOp::Or, Expr::unary(UnaryOp::Not, premise), test);
        Some(premises.into_iter().rfold(test, implied))
    }

    /// The pointer that the access starts from, as one to elements that have a size and are not arrays.
    pub fn base_expr(&self, access: &Access) -> Option<Expr> {
        let program = self.trace.region.program;
        let pointer = match self.trace.variable(access.base) {
            Some(var) if !self.symbols.varies(access.base, 0) => {
                return Some(first_element(self.trace.region.place(var)).address());
            }
            _ => self.symbols.get(access.base).expr.clone()?,
        };
        let has_size = |ty: &Type| program.size_of(ty).is_some_and(|size| size > 0);
        let (pointee, object) = (innermost(pointer.ty.element()?), innermost(&access.object));
        let is_raw = !has_size(pointee) || (program.size_of(pointee) == Some(1) && program.size_of(object) > Some(1));
        if !is_raw {
            return Some(first_element(pointer.deref()).address());
        }
        let size =
            program.size_of(object).map(i128::from).filter(|&size| size > 0 && access.offset.content() % size == 0);
        let is_aligned = size.is_some_and(|size| access.offset.constant_term() % size == 0 || access.ty != *object);
        let element = if is_aligned { object.clone() } else { Type::Int(IntType { rank: Rank::Char, signed: false }) };
        Some(pointer.cast(element.pointer_to()))
    }

    /// The user's name for the data: `a` for `a[i][j]`.
    pub fn name(&self, access: &Access) -> String {
        let region = &self.trace.region;
        let fixed =
            access.slots.iter().map(|slot| slot.0).chain([access.base]).rfind(|&base| !self.symbols.varies(base, 0));
        let base = fixed.unwrap_or(access.root());
        if let Some(var) = self.trace.variable(base) {
            return region.var(var).name.clone();
        }
        match self.symbols.get(base).expr.as_ref().or(access.pointer) {
            Some(Expr { kind: ExprKind::VectorData(vector), .. }) => describe(region, &vector.clone().load()),
            Some(Expr { kind: ExprKind::Address(place), .. }) if !matches!(place.kind, PlaceKind::Index(..)) => {
                describe(region, &place.clone().load())
            }
            Some(pointer) => describe(region, pointer),
            None => "memory".to_owned(),
        }
    }

    /// Extents of one base and walk become one, which covers them all.
    pub fn merged(&self, extents: impl IntoIterator<Item = Extent>) -> Vec<Extent> {
        let mut merged: Vec<Extent> = Vec::new();
        for extent in extents {
            let mut alike = merged.iter_mut().filter(|other| other.base == extent.base && other.walk == extent.walk);
            let is_absorbed = alike.any(|other| match (&mut other.bounds, &extent.bounds) {
                (Bounds::Bytes(low, high), Bounds::Bytes(start, end)) => {
                    let hull = (self.outermost(low, start, Side::Lower), self.outermost(high, end, Side::Upper));
                    // A footprint goes on to divide by the size of an element.
                    let is_short =
                        [&hull.0, &hull.1].iter().all(|end| self.symbols.expr(&self.symbols.floor(end, 2)).is_some());
                    if is_short {
                        (*low, *high) = hull;
                    }
                    is_short
                }
                (known, new) => *known == Bounds::Whole || known == new,
            });
            if !is_absorbed {
                merged.push(extent);
            }
        }
        merged
    }

    fn outermost(&self, a: &Poly, b: &Poly, side: Side) -> Poly {
        let is_above = |a, b| self.symbols.is_non_negative(&(a - b), self.pass.scope);
        let (a, b): (&Poly, &Poly) = (a, b);
        match side {
            Side::Lower if is_above(a, b) => b.clone(),
            Side::Upper if is_above(b, a) => b.clone(),
            _ if is_above(a, b) || is_above(b, a) => a.clone(),
            Side::Lower => self.symbols.min(a, b),
            Side::Upper => self.symbols.max(a, b),
        }
    }

    pub fn footprint(&mut self, extent: Extent) -> Option<Footprint> {
        let Extent { name, base, walk, bounds } = extent;
        let range = match bounds {
            Bounds::Bytes(low, high) => {
                let size = i128::from(self.trace.region.program.size_of(base.ty.element()?)?).max(1);
                let (start, end) = (self.symbols.floor(&low, size), self.symbols.floor(&high.plus(size - 1), size));
                Some((self.symbols.expr(&start)?, self.symbols.expr(&end)?))
            }
            Bounds::Elements(start, end, assertion) => {
                self.assume_extent(assertion, &name);
                Some((start, end))
            }
            Bounds::Whole => None,
        };
        Some(Footprint { name, walk, base, range })
    }
}
