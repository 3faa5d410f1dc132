//! The memory that an array's accesses cover, as expressions that can be evaluated before the nest.

use std::collections::BTreeSet;

use hotloop_analysis::{Footprint, Walk};
use hotloop_ir::{Counter, Expr, ExprKind, Place, Type};
use hotloop_isl::Set;

use super::scan::Points;
use super::{Access, Scop, Step};
use crate::Refusal;
use crate::arithmetic::Arithmetic;
use crate::index::{Atom, Condition, Index, dim, param};
use crate::notation::{Sets, extremes, read_condition};

/// Up to so many offsets are left to isl, which knows from the context which can be the least.
const MOST_ORDERED: usize = 4;
/// The C for the least of them doubles with each.
const MOST_NAMED: usize = 10;

/// The subscripts at some instances.
pub type Use = (Points, Vec<Index>);

/// The smallest box around some subscripts.
pub struct Hull {
    /// Elsewhere there are none, and the bounds mean nothing.
    pub exists: Condition,
    pub bounds: Vec<[Index; 2]>,
}

impl Hull {
    pub fn new(sets: &Sets, context: &Condition, uses: &[Use]) -> Result<Hull, Refusal> {
        if let Some(shifts) = named_shifts(uses) {
            let Hull { exists, bounds } = Hull::new(sets, context, &uses[..1])?;
            let widened = |([least, greatest], shifts): ([Index; 2], Vec<Index>)| {
                [least + Index::least(shifts.clone()), greatest + Index::greatest(shifts)]
            };
            return Ok(Hull { exists, bounds: bounds.into_iter().zip(shifts).map(widened).collect() });
        }
        let (context, image) = (sets.params(context)?, image(sets, uses)?);
        let bounds = (0..uses[0].1.len()).map(|at| extremes(&image, at, &context)).collect::<Result<_, _>>();
        match image.params()?.intersect(&context)?.is_empty()? {
            true => Ok(Hull { exists: Condition::NEVER, bounds: vec![Default::default(); uses[0].1.len()] }),
            false => Ok(Hull { exists: read_condition(&image.condition(&context)?)?, bounds: bounds? }),
        }
    }
}

/// For each subscript, how far each use is from the first, if they are many and differ only by parameters, such as the
/// names of an enumeration. isl would go through every order of those.
fn named_shifts(uses: &[Use]) -> Option<Vec<Vec<Index>>> {
    let (points, first) = uses.first().filter(|_| uses.len() > MOST_ORDERED)?;
    let of_subscript = |at: usize| -> Option<Vec<Index>> {
        uses.iter()
            .map(|(other, own)| Some(&own[at] - &first[at]).filter(|it| other == points && !it.has_dims()))
            .collect()
    };
    let shifts: Vec<_> = (0..first.len()).map(of_subscript).collect::<Option<_>>()?;
    let named = |all: &Vec<Index>| Index::least(all.clone()).alternatives(-1).len();
    (MOST_ORDERED + 1..=MOST_NAMED).contains(&shifts.iter().map(named).max()?).then_some(shifts)
}

/// `uses` with the same hull. Many that differ only by named constants are replaced by their two ends, under a guard that
/// the constants keep their present order, which `context` learns of.
pub fn outermost(scop: &mut Scop, uses: Vec<Use>, context: &mut Condition) -> Vec<Use> {
    let values = Vec::from_iter(scop.params.iter().map(|it| it.value));
    let distance = |to: &Index, from: &Index| {
        let value = |atom: &Atom| if let Atom::Param(number) = atom { values[*number].map(Index::from) } else { None };
        Some(to - from).filter(|it| it.is_affine() && !it.has_dims())?.substitute(&value).as_constant()
    };
    let mut groups: Vec<Vec<Use>> = Vec::new();
    for each in uses.iter().cloned() {
        let is_alike = |(points, subscripts): &Use| {
            *points == each.0 && each.1.iter().zip(subscripts).all(|(own, other)| distance(own, other).is_some())
        };
        match groups.iter_mut().find(|group| is_alike(&group[0])) {
            Some(group) => group.push(each),
            None => groups.push(vec![each]),
        }
    }
    let names = |(_, subscripts): &Use| Vec::from_iter(subscripts.iter().map(|it| it - it.constant));
    let is_large = |group: &[Use]| BTreeSet::from_iter(group.iter().map(names)).len() > MOST_ORDERED;
    if !groups.iter().any(|group| is_large(group)) {
        return uses;
    }
    for group in groups.iter_mut().filter(|group| is_large(group)) {
        let mut ends = vec![group[0].clone(); 2];
        for (at, first) in group[0].1.iter().enumerate() {
            let mut all = Vec::from_iter(group.iter().map(|(_, subscripts)| &subscripts[at]));
            all.sort_by_key(|own| (distance(own, first), *own));
            all.windows(2).for_each(|pair| scop.test(&pair[0].at_most(pair[1])));
            (ends[0].1[at], ends[1].1[at]) = (all[0].clone(), all[all.len() - 1].clone());
            *context = context.and(ends[0].1[at].at_most(&ends[1].1[at]));
        }
        *group = ends;
    }
    groups.concat()
}

/// The least and greatest offset of the elements in `bounds`.
pub fn offsets(bounds: &[[Index; 2]], strides: &[Index]) -> [Index; 2] {
    [0, 1].map(|end| {
        bounds.iter().zip(strides).fold(Index::default(), |sum, (bounds, stride)| sum + &bounds[end] * stride)
    })
}

fn image<'c>(sets: &'c Sets, uses: &[Use]) -> Result<Set<'c>, Refusal> {
    let mut all: Option<Set> = None;
    for (points, subscripts) in uses {
        let named = subscripts.iter().zip(points.dims..).map(|(subscript, at)| dim(at).equals(subscript));
        let pairs = sets.points(points.dims + subscripts.len(), &points.condition.and(Condition::all(named)))?;
        let own = pairs.project_out(0..points.dims)?;
        all = Some(if let Some(all) = all { all.union(&own)?.coalesce()? } else { own });
    }
    all.ok_or(Refusal::TooComplex)
}

/// `None` if a subscript is not known.
pub fn uses(scop: &Scop, array: usize, keeps: impl Fn(&Access) -> bool) -> Option<Vec<Use>> {
    let mut found = Vec::new();
    for statement in &scop.statements {
        for access in statement.accesses.iter().filter(|access| access.array == array && keeps(access)) {
            let points = Points { dims: statement.depth(), condition: statement.domain.and(access.when.clone()) };
            let each = (points, access.subscripts.clone()?);
            if !found.contains(&each) {
                found.push(each);
            }
        }
    }
    Some(found)
}

pub fn footprint(scop: &mut Scop, number: usize) -> Result<Footprint, Refusal> {
    let array = scop.arrays[number].clone();
    let unknown = || Refusal::NotAffine(format!("the extent of `{}` is not known", array.name));
    let mut all = uses(scop, number, |_| true).ok_or_else(unknown)?;
    let last_pointer = array.steps.iter().rposition(|step| *step == Step::Element).ok_or_else(unknown)?;
    let rows = array.steps[..last_pointer].iter().filter(|step| matches!(step, Step::Element | Step::Index)).count();
    let (first_row, strides) = (scop.params.len(), &array.strides[rows]);
    let sets = Sets::new(first_row + rows);
    let leading = |uses: &[Use], count: usize| -> Vec<Use> {
        uses.iter().map(|(points, subscripts)| (points.clone(), subscripts[..count].into())).collect()
    };
    if rows > 0 {
        // A row's pointer is read only if the nest is sure to read it too.
        let certain = uses(scop, number, |access| access.is_certain).filter(|it| !it.is_empty()).ok_or_else(unknown)?;
        let is_certain = image(&sets, &leading(&all, rows))?.is_subset(&image(&sets, &leading(&certain, rows))?)?;
        (is_certain && array.strides[..rows].iter().all(|strides| strides.len() == 1))
            .then_some(())
            .ok_or_else(unknown)?;
    }

    // Each row's subscript in turn becomes a parameter, for which a variable of the walk stands.
    let (mut context, mut walk, mut values) = (scop.context(), Vec::new(), Vec::<Index>::new());
    let known = |values: &[Index], atom: &Atom| match atom {
        Atom::Param(number) => values.get(number.checked_sub(first_row)?).cloned(),
        _ => None,
    };
    if rows == 0 {
        all = outermost(scop, all, &mut context);
    }
    for row in 0..rows {
        let Hull { exists, bounds } = Hull::new(&sets, &context, &leading(&all, 1))?;
        let own = param(first_row + row);
        let [least, greatest] = bounds[0].clone().map(|bound| bound.substitute(&|atom| known(&values, atom)));
        let var = (least != greatest).then(|| scop.region.temporary("row", Type::LONG));
        let long = Arithmetic::long(scop);
        if exists != Condition::ALWAYS {
            walk.push(Walk::When(long.truth(&exists.substitute(&|atom| known(&values, atom)))));
        }
        walk.extend(var.map(|var| Walk::For(Counter::upward(var, long.value(&least), long.value(&(greatest + 1))))));
        values.push(var.map_or(least, Index::from));
        let limits = Condition::all([exists, own.at_least(&bounds[0][0]), own.at_most(&bounds[0][1])]);
        if !limits.mentions(&|atom| matches!(atom, Atom::Select(..))) {
            context = context.and(limits);
        }
        for (points, subscripts) in &mut all {
            points.condition = points.condition.and(subscripts.remove(0).equals(&own));
        }
    }

    let Hull { exists, bounds } = Hull::new(&sets, &context, &leading(&all, strides.len()))?;
    let exists = exists.substitute(&|atom| known(&values, atom));
    let [start, last] = offsets(&bounds, strides).map(|offset| offset.substitute(&|atom| known(&values, atom)));
    let long = Arithmetic::long(scop);
    if exists != Condition::ALWAYS {
        walk.push(Walk::When(long.truth(&exists)));
    }
    let base = pointer(scop, &array.base, &array.steps[..last_pointer], values.iter().map(|value| long.value(value)));
    Ok(Footprint { name: array.name.clone(), walk, base, range: Some((long.value(&start), long.value(&(last + 1)))) })
}

/// The pointer that `steps`, which end in a `Follow` if there are any, lead to.
fn pointer(scop: &Scop, base: &Expr, steps: &[Step], offsets: impl Iterator<Item = Expr>) -> Expr {
    follow(scop, base, steps, offsets).0
}

/// The last pointer on the way that `steps` take from `base`, and the place at its end.
pub fn follow(scop: &Scop, base: &Expr, steps: &[Step], mut offsets: impl Iterator<Item = Expr>) -> (Expr, Place) {
    let (mut pointer, mut place) = (base.clone(), base.clone().deref());
    let mut offset = || offsets.next().unwrap_or(Expr::int(0, Type::LONG));
    for step in steps {
        match step {
            Step::Element => place = at(pointer.clone(), offset()),
            Step::Index => place = place.index(offset()),
            Step::Field(field) => place = place.field(*field, scop.region.program[*field].ty.clone()),
            Step::Follow => {
                pointer = match &place.ty {
                    Type::Vector(element) => {
                        Expr::new(ExprKind::VectorData(place.clone().into()), (**element).clone().pointer_to())
                    }
                    _ => place.clone().load(),
                }
            }
        }
    }
    (pointer, place)
}

fn at(pointer: Expr, offset: Expr) -> Place {
    if offset.as_int() == Some(0) && !matches!(pointer.kind, ExprKind::VectorData(_)) {
        pointer.deref()
    } else {
        pointer.at(offset)
    }
}
