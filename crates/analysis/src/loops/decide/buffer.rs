//! Arrays that each thread can have a copy of: scratch space and histograms.

use std::collections::HashSet;

use hotloop_ir::{BinaryOp, Expr, ExprKind, FieldId, Node, Place, PlaceKind, Type};
use hotloop_source::Span;

use super::Decision;
use super::coverage::Coverage;
use super::settle::members;
use crate::loops::symbolic::{Cond, Level, Meaning, Poly, Side, long};
use crate::loops::trace::{Access, Combine, first_element};
use crate::{Accumulator, Buffer, LastValue, Reduction, Scratch, Workspace};

/// What the uses of one buffer have in common.
#[derive(PartialEq)]
struct Shape<'a> {
    /// The array that they subscript, unless they go through a pointer.
    array: Option<&'a Place>,
    element: &'a Type,
    member: Vec<FieldId>,
}

/// A buffer, with what it relies on.
struct Sized {
    buffer: Buffer,
    tests: Vec<Expr>,
    assertion: Option<Span>,
}

/// How much of what a pointer leads into is known to exist.
pub struct Allocation {
    /// The elements `start..end`, as `long`s.
    pub range: (Expr, Expr),
    pub assertion: Option<Span>,
}

fn shape<'a>(access: &Access<'a>) -> Option<Shape<'a>> {
    let (element, member) = members(access.place.filter(|place| place.ty.is_scalar() && access.ty != Type::Void)?);
    let mut array = element;
    while let PlaceKind::Index(whole, _) = &array.kind {
        array = whole;
    }
    let is_pointed_at = matches!(array.kind, PlaceKind::Deref(_));
    (is_pointed_at || matches!(array.ty, Type::Array(_))).then(|| Shape {
        array: Some(array).filter(|_| !is_pointed_at),
        element: &element.ty,
        member,
    })
}

fn element_count(ty: &Type) -> Option<Expr> {
    let Type::Array(array) = ty else { return Some(long(1)) };
    let (length, inner) = (array.length.clone()?.cast(Type::LONG), element_count(&array.element)?);
    Some(if inner.as_int() == Some(1) { length } else { Expr::binary(BinaryOp::Mul, length, inner) })
}

impl Decision<'_, '_, '_> {
    pub fn privatize_buffer(&mut self, write: usize, may_guard: bool) -> bool {
        let is_read = |accesses: &Vec<usize>| accesses.iter().any(|&at| !self.access(at).is_write);
        let Some(accesses) = self.buffer_uses(write).filter(is_read) else { return false };
        let Coverage::Proved(sizes) = self.coverage(&accesses, may_guard) else { return false };
        // A later run whose guard fails may read what this one leaves.
        let is_live = !sizes.is_unconditional() || self.is_data_live(&accesses);
        let Some(last_value) = self.last_value(&accesses, is_live, false) else { return false };
        let Some(sized) = self.sized(&accesses).filter(|sized| sized.buffer.count.is_some()) else { return false };
        self.guard_sizes(sizes);
        let buffer = self.adopt(sized);
        let is_at_start =
            buffer.member.is_empty() && Some(&buffer.first) == self.base_expr(self.access(write)).as_ref();
        let pointer = self.sole_pointer(&accesses).filter(|_| is_at_start);
        let workspace = pointer.zip(buffer.count.clone()).map(|(pointer, count)| Workspace { pointer, count });
        self.found.scratch.push(Scratch { buffer, last_value, workspace });
        self.settle(&accesses, last_value == LastValue::Dead);
        true
    }

    pub fn reduce_buffer(&mut self, write: usize) -> bool {
        let Some(accesses) = self.buffer_uses(write) else { return false };
        let Some((Combine::Reduce(op), sized)) =
            self.combination(&accesses).and_then(|combine| Some((combine, self.sized(&accesses)?)))
        else {
            return false;
        };
        let target = Accumulator::Elements(self.adopt(sized));
        self.found.reductions.push(Reduction { target, op });
        self.settle(&accesses, false);
        true
    }

    /// The name of an array that would be a histogram if its address could be had before the loop.
    pub fn unreachable_histogram(&self, write: usize) -> Option<String> {
        let access = self.access(write);
        let walk = || self.walk(&[&access.base.into()], access.scope, Default::default());
        let is_hidden = access.update.is_some() && walk().and_then(|walk| self.as_tests(&walk)).is_none();
        let combine = is_hidden.then(|| self.combination(&self.buffer_uses(write)?)).flatten();
        matches!(combine, Some(Combine::Reduce(_))).then(|| self.name(access))
    }

    fn adopt(&mut self, sized: Sized) -> Buffer {
        sized.tests.into_iter().for_each(|test| self.add_test(test));
        self.assume_extent(sized.assertion, &sized.buffer.name);
        sized.buffer
    }

    pub fn assume_extent(&mut self, assertion: Option<Span>, name: &str) {
        if assertion.is_some() {
            self.assume(assertion, format!("the loop uses `{name}` only within this extent"));
        }
    }

    /// The accesses to the buffer that `write` stores into, if nothing else touches it.
    fn buffer_uses(&self, write: usize) -> Option<Vec<usize>> {
        let access = self.access(write);
        let wanted = shape(access).filter(|_| self.is_root() && !self.symbols.varies(access.base, 0))?;
        let accesses = self.shared_where(|other| other.base == access.base && shape(other).as_ref() == Some(&wanted));
        let places: HashSet<_> = accesses.iter().map(|&at| self.access(at).place).collect();
        let is_other_use = |at: usize| accesses.binary_search(&at).is_err() && places.contains(&self.access(at).place);
        let is_ambiguous = (0..self.trace.accesses.len()).any(is_other_use);
        let is_taken = accesses.iter().any(|at| self.settled.contains(at));
        (!is_ambiguous && !is_taken && self.is_isolated(&accesses)).then_some(accesses)
    }

    /// Each spelling once.
    pub fn places_of(&self, accesses: &[usize]) -> Vec<Place> {
        let mut seen = HashSet::new();
        accesses.iter().filter_map(|&at| self.access(at).place).filter(|place| seen.insert(*place)).cloned().collect()
    }

    fn sized(&self, accesses: &[usize]) -> Option<Sized> {
        let access = self.access(accesses[0]);
        let Shape { array, element, member } = shape(access)?;
        let uses = self.places_of(accesses);
        let mut tests = self.as_tests(&self.walk(&[&access.base.into()], access.scope, Default::default())?)?;
        let (name, first, count, assertion) = if let Some(array) = array {
            let start = accesses.iter().find_map(|&at| self.access(at).cells.first());
            let is_fixed =
                array.as_var().is_some() || (self.is_nameable(Node::Place(array)) && start?.0.as_constant().is_some());
            let name = hotloop_ir::print::describe(&self.trace.region, &array.clone().load());
            if is_fixed {
                (name, first_element(array.clone()).address(), Some(element_count(&array.ty)?), None)
            } else {
                // The rows of `clusters[label].sum[d]` are not side by side, so no thread gets a copy.
                (name, self.base_expr(access)?, None, None)
            }
        } else {
            let base = self.base_expr(access).filter(|base| base.ty.element() == Some(element))?;
            let size = i128::from(self.trace.region.program.size_of(element)?).max(1);
            let is_aligned = |&at: &usize| {
                let (offset, first) = (&self.access(at).offset, access.offset.constant_term());
                offset.content() % size == 0 && (offset.constant_term() - first) % size == 0
            };
            let used = self.used_range(accesses, size).filter(|_| accesses.iter().all(is_aligned));
            let (range, assertion) = match (used, self.allocation(access)) {
                (Some((range, needed)), allocation) if needed.is_empty() || allocation.is_none() => {
                    tests.extend(needed);
                    (Some(range), None)
                }
                (_, Some(allocation)) => (Some(allocation.range), allocation.assertion),
                _ => (None, None),
            };
            let (first, count) = match range {
                Some((start, end)) if start.as_int() == Some(0) => (base, Some(end)),
                Some((start, end)) => {
                    (Expr::binary(BinaryOp::Offset, base, start.clone()), Some(Expr::binary(BinaryOp::Sub, end, start)))
                }
                None => (base, None),
            };
            (self.name(access), first, count, assertion)
        };
        Some(Sized { buffer: Buffer { name, first, count, member, uses }, tests, assertion })
    }

    /// The elements from the first that is used to the last, with the tests under which both ends are sure to be.
    fn used_range(&self, accesses: &[usize], size: i128) -> Option<((Expr, Expr), Vec<Expr>)> {
        let symbols = self.symbols;
        let keep = |atom| !symbols.varies(atom, 0) && self.is_safe(atom, self.pass.scope);
        let ends = |access: &Access| {
            let [low, high] =
                [Side::Lower, Side::Upper].map(|side| symbols.bound(&access.offset, side, access.scope, &[], &keep));
            Some((symbols.floor(&low?, size), symbols.floor(&high?, size).plus(1)))
        };
        let (mut hull, mut tests, mut loose): (Option<(Poly, Poly)>, _, _) = (None, Vec::new(), Vec::new());
        for &at in accesses {
            let access = self.access(at);
            let inner = symbols.ancestors(access.scope).take_while(|&scope| scope != self.pass.scope);
            let count = |scope| match symbols.level(scope) {
                Level::Loop(number) => Some(&symbols.loops[*number])
                    .filter(|shape| shape.is_dense())?
                    .end
                    .as_ref()
                    .filter(|end| end.atoms().all(keep)),
                Level::If(..) => None,
            };
            let is_box = access.offset.terms().all(|(product, _)| {
                let varying: Vec<_> = product.iter().filter(|&&atom| !keep(atom)).collect();
                varying.len() <= 1 && varying.iter().all(|&&atom| matches!(symbols.get(atom).meaning, Meaning::Counter(number) if symbols.loops[number].is_dense()))
            });
            match inner.map(count).collect::<Option<Vec<_>>>().filter(|_| is_box) {
                Some(counts) => {
                    let (low, high) = ends(access)?;
                    hull =
                        Some(hull.map_or((low.clone(), high.clone()), |(a, b)| {
                            (symbols.min(&a, &low), symbols.max(&b, &high))
                        }));
                    for count in
                        counts.into_iter().filter(|count| !symbols.is_non_negative(&count.plus(-1), self.pass.scope))
                    {
                        tests.push(symbols.test(&Cond::less(&0.into(), count))?);
                    }
                }
                None if access.is_write || !self.is_covered(at, &|_| true) => loose.push(access),
                None => {}
            }
        }
        let (low, high) = hull?;
        let is_inside = |access: &Access| {
            let outside = Cond::any([
                Cond::less(&access.offset, &low.times(size)),
                Cond::at_most(&high.times(size), &access.offset),
            ]);
            self.refutes(&Cond::all([self.domain(access), outside]))
        };
        loose.into_iter().all(is_inside).then_some(((symbols.expr(&low)?, symbols.expr(&high)?), tests))
    }

    /// In elements of [`Decision::base_expr`].
    pub fn allocation(&self, access: &Access) -> Option<Allocation> {
        let region = &self.trace.region;
        let whole = |count| Allocation { range: (long(0), count), assertion: None };
        if let Some(var) = self.trace.variable(access.base) {
            return element_count(&region.var(var).ty).map(whole);
        }
        let pointer = self.symbols.get(access.base).expr.clone()?;
        let row = element_count(
            pointer
                .ty
                .element()
                .filter(|_| self.base_expr(access).is_some_and(|base| !matches!(base.kind, ExprKind::Cast(_))))?,
        )?;
        let scaled = |count: &Expr| match row.as_int() {
            Some(1) => count.clone().cast(Type::LONG),
            _ => Expr::binary(BinaryOp::Mul, count.clone().cast(Type::LONG), row.clone()),
        };
        if let ExprKind::VectorData(vector) = &pointer.kind {
            return Some(whole(scaled(&Expr::new(ExprKind::VectorSize(vector.clone()), Type::SIZE))));
        }
        let asserted = region.program[region.site].asserted_extents.iter().find(|extent| extent.pointer == pointer);
        if let Some(extent) = asserted {
            let start = extent.start.as_int().filter(|&start| start == 0).map_or_else(|| scaled(&extent.start), long);
            let end = if start.as_int() == Some(0) {
                scaled(&extent.count)
            } else {
                Expr::binary(BinaryOp::Add, start.clone(), scaled(&extent.count))
            };
            return Some(Allocation { range: (start, end), assertion: Some(extent.span) });
        }
        let is_asked = !self.symbols.varies(access.base, 0) && region.prelude.is_empty();
        is_asked.then(|| self.trace.whole.allocated_count(region, &pointer))?.map(|count| whole(scaled(&count)))
    }
}
