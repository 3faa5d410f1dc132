//! The tests that make two accesses touch the same memory only if they have the same array and subscripts.

use hotloop_analysis::{Footprint, Guard, Walk};
use hotloop_ir::{BinaryOp, Expr, ExprKind, Place, PlaceKind, Type, VarId};

use super::footprints::{Hull, footprint, offsets, outermost, uses};
use super::scan::Needs;
use super::{Access, Array, Scop, Step, Surroundings, flat};
use crate::Refusal;
use crate::arithmetic::Arithmetic;
use crate::index::{Atom, Condition};
use crate::notation::Sets;

pub fn guard(whole: &dyn Surroundings, sets: &Sets, scop: &mut Scop, needs: &Needs) -> Result<(), Refusal> {
    let accesses: Vec<Access> = scop.statements.iter().flat_map(|statement| statement.accesses.clone()).collect();
    let example = |array: usize, test: fn(&Access) -> bool| accesses.iter().find(|it| it.array == array && test(it));
    let written: Vec<&Access> = (0..scop.arrays.len()).filter_map(|array| example(array, |it| it.is_write)).collect();
    let is_written = |array: usize| written.iter().any(|write| write.array == array);

    for (points, value, greatest) in &needs.limited {
        let strides = flat::strides(&[value]);
        let hull = Hull::new(sets, &scop.context(), &[(points.clone(), flat::split(sets, points, value, &strides)?)])?;
        let [least, most] = offsets(&hull.bounds, &strides);
        require(sets, scop, Condition::any([hull.exists.negated(), least.at_least(0).and(most.at_most(*greatest))]))?;
    }
    for write in &written {
        keep_rows_apart(sets, scop, write.array)?;
    }
    for write in &written {
        if scop.arrays[write.array].temporary.is_some() {
            continue;
        }
        let own = footprint(scop, write.array)?;
        let mut others = Vec::new();
        for other in (0..scop.arrays.len()).filter_map(|array| example(array, |_| true)) {
            let is_new_pair = other.array > write.array || !is_written(other.array);
            if is_new_pair && !are_separate(whole, scop, write, other) {
                others.push(footprint(scop, other.array)?);
            }
        }
        for read in needs.fixed_reads.iter().filter(|read| !are_separate(whole, scop, write, read)) {
            let single = single(scop.arrays[read.array].name.clone(), read.place.clone());
            if !read.is_certain {
                return Err(Refusal::NotAffine(format!("`{}` may overlap `{}`", own.name, single.name)));
            } else if !others.contains(&single) {
                others.push(single);
            }
        }
        if !others.is_empty() {
            scop.guards.push(Guard::Apart { written: own.clone(), others });
        }
        let has_rows = own.walk.iter().any(|level| matches!(level, Walk::For(_)));
        if has_rows && !are_rows_distinct(whole, scop, &scop.arrays[write.array], &own.base) {
            scop.guards.push(Guard::Distinct(own.clone()));
        }
        scop.results.push(own);
    }
    Ok(())
}

pub fn single(name: String, place: Place) -> Footprint {
    let range = Some((Expr::int(0, Type::LONG), Expr::int(1, Type::LONG)));
    Footprint { name, walk: Vec::new(), base: place.address(), range }
}

fn require(sets: &Sets, scop: &mut Scop, condition: Condition) -> Result<(), Refusal> {
    let is_affine = !condition.mentions(&|atom| matches!(atom, Atom::Product(_) | Atom::Select(..)));
    if is_affine && !sets.is_possible(0, &scop.context().and(condition.clone()))? {
        return Err(Refusal::NotAffine("the rows of a flat array overlap".into()));
    } else if !is_affine || sets.is_possible(0, &scop.context().and(condition.negated()))? {
        scop.test(&condition);
    }
    Ok(())
}

impl Scop<'_> {
    /// Adds a guard, unless it is needless or is there already.
    pub(super) fn test(&mut self, condition: &Condition) {
        let truth = Arithmetic::long(self).truth(condition);
        // Expressions that differ only in the names of their constants are equal.
        let text = |truth: &Expr| hotloop_ir::print::describe(&self.region, truth);
        let is_known =
            |guard: &Guard| matches!(guard, Guard::Holds(known) if *known == truth && text(known) == text(&truth));
        if *condition != Condition::ALWAYS && !self.guards.iter().any(is_known) {
            self.guards.push(Guard::Holds(truth));
        }
    }
}

/// Makes each stride exceed the span below it, or notes the size of a temporary.
fn keep_rows_apart(sets: &Sets, scop: &mut Scop, number: usize) -> Result<(), Refusal> {
    let Array { strides, temporary, .. } = scop.arrays[number].clone();
    if temporary.is_none() && strides.iter().all(|strides| strides.len() == 1) {
        return Ok(());
    }
    let mut context = scop.context();
    let all = outermost(scop, uses(scop, number, |_| true).ok_or(Refusal::TooComplex)?, &mut context);
    let hull = Hull::new(sets, &context, &all)?;
    let mut bounds = &hull.bounds[..];
    for strides in &strides {
        for level in 1..strides.len() {
            let [least, greatest] = offsets(&bounds[level..], &strides[level..]);
            require(
                sets,
                scop,
                Condition::any([hull.exists.negated(), (greatest - least).below(&strides[level - 1])]),
            )?;
        }
        bounds = &bounds[strides.len()..];
    }
    if let Some(temporary) = &mut scop.arrays[number].temporary {
        temporary.bounds =
            hull.bounds.into_iter().map(|pair| pair.map(|it| hull.exists.clone().select(it, 0.into()))).collect();
    }
    Ok(())
}

/// The variable whose own storage the array is in.
fn variable(array: &Array) -> Option<VarId> {
    let ExprKind::Address(place) = &array.base.kind else { return None };
    place.root_var().filter(|_| !array.steps.contains(&Step::Follow))
}

fn are_separate(whole: &dyn Surroundings, scop: &Scop, write: &Access, other: &Access) -> bool {
    let (a, b) = (&scop.arrays[write.array], &scop.arrays[other.array]);
    let by_name = match (variable(a), variable(b)) {
        (Some(a), Some(b)) => a != b,
        (Some(var), None) | (None, Some(var)) => !whole.is_address_taken(var),
        (None, None) => false,
    };
    let shared = a.steps.iter().zip(&b.steps).take_while(|(a, b)| a == b).count();
    let is_member = |rest: &[Step]| matches!(rest.first(), Some(Step::Field(_))) && !rest.contains(&Step::Follow);
    let by_member = a.base == b.base && is_member(&a.steps[shared..]) && is_member(&b.steps[shared..]);
    let by_type = match (&a.ty, &b.ty) {
        (Type::Int(int), _) | (_, Type::Int(int)) if int.bits() == 8 => false,
        (Type::Int(a), Type::Int(b)) => a.bits() != b.bits(),
        (a, b) => a != b,
    };
    let address = |access: &Access| access.place.clone().address();
    write.array == other.array
        || b.temporary.is_some()
        || by_name
        || by_member
        || (by_type && scop.region.program.strict_aliasing)
        || !whole.may_share_object(&scop.region, &address(write), &address(other))
}

/// `row` points at any one of the array's rows.
fn are_rows_distinct(whole: &dyn Surroundings, scop: &Scop, array: &Array, row: &Expr) -> bool {
    let mut pointer = row;
    // Vectors share no elements, whatever holds them.
    while let ExprKind::VectorData(vector) = &pointer.kind {
        let mut place: &Place = vector;
        while let PlaceKind::Field(whole, _) | PlaceKind::Index(whole, _) = &place.kind {
            place = whole;
        }
        pointer = match &place.kind {
            PlaceKind::Deref(Expr { kind: ExprKind::Binary(BinaryOp::Offset, outer, _), .. }) => outer,
            PlaceKind::Deref(outer) => outer,
            _ => return true,
        };
    }
    let is_table = array.steps.starts_with(&[Step::Element, Step::Follow]) && !array.steps[2..].contains(&Step::Follow);
    *pointer == array.base || (is_table && whole.holds_distinct_allocations(&scop.region, &array.base))
}
