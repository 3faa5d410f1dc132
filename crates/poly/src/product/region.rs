//! The instances that one run of a product covers, as constraints on its three axes.

use super::Axes;
use crate::Refusal;
use crate::index::{Atom, Condition, Index, dim, param};
use crate::notation::Sets;
use crate::tree::Piece;

pub const ROW: usize = 0;
pub const COLUMN: usize = 1;
pub const DEPTH: usize = 2;

/// Indices that must not be negative.
pub type Constraints = Vec<Index>;

/// In these, the dimensions are the three axes, and the parameters from `first_outer` on are the rows of the loops around.
#[derive(Clone, Debug)]
pub struct Extent {
    pub first_outer: usize,
    /// There is an instance.
    pub exists: Condition,
    /// The first value of each axis, and the one after its last.
    pub ranges: [[Index; 2]; 3],
    /// What ties axes together: in all the instances, and in their shadows along each axis.
    pub all: Constraints,
    pub without: [Constraints; 3],
    /// The statement's coordinates.
    pub point: Vec<Index>,
}

/// The values of `atom` that `constraints` allow, and the constraints that don't have it.
pub fn solve(constraints: &[Index], atom: &Atom) -> ([Vec<Index>; 2], Constraints) {
    let (mut firsts, mut ends, mut others) = (Vec::new(), Vec::new(), Vec::new());
    for constraint in constraints {
        let factor = constraint.coefficient(atom);
        let rest = constraint - Index::from(atom.clone()) * factor;
        match factor {
            0 => others.push(rest),
            1.. => firsts.push((-rest + factor - 1).floor(factor)),
            _ => ends.push(rest.floor(-factor) + 1),
        }
    }
    ([firsts, ends], others)
}

impl Extent {
    /// It is too complex unless the instances and their shadows are convex, without holes.
    pub fn new(
        params: usize,
        context: &Condition,
        domain: &Condition,
        dims: usize,
        piece: &Piece,
        axes: &Axes,
    ) -> Result<Extent, Refusal> {
        let sets = Sets::new(params + piece.rows.len());
        let outer = |at| param(params + at);
        let mut point = (0..dims)
            .map(|at| match axes.has(at) {
                true => Ok(dim(at)),
                false => piece.rows.iter().position(|row| *row == dim(at)).map(outer).ok_or(Refusal::TooComplex),
            })
            .collect::<Result<Vec<_>, _>>()?;
        let mut own = domain.and(piece.part.clone());
        for (at, row) in piece.rows.iter().enumerate() {
            own = own.substitute(&|atom| {
                (matches!(atom, Atom::Floor(..)) && row.as_atom() == Some(atom)).then(|| outer(at))
            });
            own = own.and(match row.as_atom() {
                Some(Atom::Floor(inner, size)) => {
                    inner.at_least(outer(at) * *size).and(inner.below((outer(at) + 1) * *size))
                }
                _ => row.equals(outer(at)),
            });
        }
        let given = sets.params(context)?;
        let instances = sets.points(dims, &own.at(&point))?;
        let shadow = |kept: &[usize]| -> Result<Constraints, Refusal> {
            let mut set = instances.clone();
            for at in (0..dims).rev().filter(|at| !kept.contains(at)) {
                set = set.project_out(at..at + 1)?;
            }
            let set = set.coalesce()?.gist(&sets.points(kept.len(), context)?)?;
            let [piece] = &sets.pieces(&set)?[..] else { return Err(Refusal::TooComplex) };
            if !sets.points(kept.len(), &Condition::all(piece.clone()))?.is_subset(&set)? {
                return Err(Refusal::TooComplex);
            }
            let mut sorted = kept.to_vec();
            sorted.sort_unstable();
            let back: Vec<Index> = sorted.into_iter().map(dim).collect();
            Ok(piece.iter().flat_map(inequalities).map(|constraint| constraint.at(&back)).collect())
        };

        let lists = axes.all();
        let mut ranges: [[Index; 2]; 3] = Default::default();
        for (axis, list) in lists.iter().enumerate() {
            let mut inner_count = Index::from(1);
            for &at in list.iter().rev() {
                let ([firsts, ends], _) = solve(&shadow(&[at])?, &Atom::Dim(at));
                let (first, end) = (Index::greatest(firsts), Index::least(ends));
                if list.len() == 1 {
                    (ranges[axis], point[at]) = ([first, end], dim(axis));
                    continue;
                }
                let (count, position) = (end - &first, dim(axis).quotient(&inner_count));
                let turns = if at == list[0] { 0.into() } else { position.quotient(&count) * &count };
                point[at] = first + position - turns;
                inner_count = inner_count * count;
                ranges[axis] = [0.into(), inner_count.clone()];
            }
        }
        let ties = |kept: &[usize]| -> Result<Constraints, Refusal> {
            let count = |constraint: &Index| (0..dims).filter(|&at| constraint.has(&Atom::Dim(at))).count();
            let ties = shadow(&kept.iter().flat_map(|&axis| lists[axis].clone()).collect::<Vec<_>>())?;
            let ties: Constraints = ties.iter().filter(|it| count(it) > 1).map(|it| it.at(&point)).collect();
            if ties.iter().all(Index::is_affine) { Ok(ties) } else { Err(Refusal::TooComplex) }
        };
        Ok(Extent {
            first_outer: params,
            exists: crate::notation::read_condition(&instances.condition(&given)?)?,
            all: ties(&[ROW, COLUMN, DEPTH])?,
            without: [ties(&[COLUMN, DEPTH])?, ties(&[ROW, DEPTH])?, ties(&[ROW, COLUMN])?],
            ranges,
            point,
        })
    }

    /// With `outer` in the place of the rows of the loops around.
    pub fn inside(&self, outer: &[Index]) -> Extent {
        let value = |atom: &Atom| match atom {
            Atom::Param(number) => outer.get(number.checked_sub(self.first_outer)?).cloned(),
            _ => None,
        };
        let each = |all: &[Index]| all.iter().map(|index| index.substitute(&value)).collect::<Vec<_>>();
        Extent {
            first_outer: self.first_outer,
            exists: self.exists.substitute(&value),
            ranges: self.ranges.clone().map(|range| range.map(|end| end.substitute(&value))),
            all: each(&self.all),
            without: self.without.clone().map(|constraints| each(&constraints)),
            point: each(&self.point),
        }
    }
}

fn inequalities(condition: &Condition) -> Constraints {
    match condition {
        Condition::NotNegative(value) => vec![value.clone()],
        Condition::Zero(value) => vec![value.clone(), -value],
        _ if *condition == Condition::NEVER => vec![(-1).into()],
        _ => Vec::new(),
    }
}

/// The constraints where they are hardest to meet in a box of each axis's first and last values, or else easiest.
pub fn at_corner(constraints: &[Index], corners: &[[Index; 2]], is_hardest: bool) -> Constraints {
    let corner = |constraint: &Index| {
        let ends = corners.iter().enumerate().map(|(axis, ends)| {
            ends[usize::from((constraint.coefficient(&Atom::Dim(axis)) < 0) == is_hardest)].clone()
        });
        constraint.at(&ends.collect::<Vec<_>>())
    };
    constraints.iter().map(corner).collect()
}

pub fn holding(constraints: &[Index]) -> Condition {
    Condition::all(constraints.iter().map(|constraint| constraint.at_least(0)))
}
