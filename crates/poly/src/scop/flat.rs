//! Splits flat subscripts such as `i * n + j` into one subscript for each stride.
//!
//! Any split gives the same addresses. Two of them are equal only if all their subscripts are, provided that each stride
//! exceeds the span of the subscripts below it, which a guard tests.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::Scop;
use super::scan::{Points, dims_of};
use crate::Refusal;
use crate::index::{Atom, Index, gcd, monomial};
use crate::notation::Sets;

/// Returns the parameters in the strides, which must be positive.
pub fn split_subscripts(sets: &Sets, scop: &mut Scop) -> Result<Vec<Atom>, Refusal> {
    let mut factors = Vec::new();
    for (number, array) in scop.arrays.iter_mut().enumerate() {
        let mut uses: Vec<(Points, &mut Vec<Index>)> = Vec::new();
        for statement in &mut scop.statements {
            for access in statement.accesses.iter_mut().filter(|access| access.array == number) {
                let points =
                    Points { dims: statement.loops.len(), condition: statement.domain.and(access.when.clone()) };
                uses.extend(access.subscripts.as_mut().map(|subscripts| (points, subscripts)));
            }
        }
        let rank = uses.first().map_or(0, |(_, subscripts)| subscripts.len());
        array.strides =
            (0..rank).map(|at| strides(&uses.iter().map(|(_, all)| &all[at]).collect::<Vec<_>>())).collect();
        for (points, subscripts) in uses {
            let parts =
                subscripts.iter().zip(&array.strides).map(|(flat, strides)| split(sets, &points, flat, strides));
            *subscripts = parts.collect::<Result<Vec<_>, _>>()?.concat();
        }
        factors.extend(
            array.strides.iter().flatten().flat_map(|stride| stride.terms()).flat_map(|term| term.0.factors().to_vec()),
        );
    }
    Ok(factors)
}

/// The sizes that a term is a multiple of, and what else it has.
fn sizes_and_rest(atom: &Atom) -> (Vec<Atom>, Vec<Atom>) {
    atom.factors().iter().cloned().partition(|factor| matches!(factor, Atom::Param(_)))
}

/// What is left of `factors` without `divisor`'s.
fn divided(factors: &[Atom], divisor: &[Atom]) -> Option<Vec<Atom>> {
    divisor.iter().try_fold(factors.to_vec(), |mut left, factor| {
        left.remove(left.iter().position(|other| other == factor)?);
        Some(left)
    })
}

/// Largest first, as far as can be told, and ending in one.
pub fn strides(offsets: &[&Index]) -> Vec<Index> {
    // With the outermost loop that moves by it.
    let mut found: BTreeMap<Vec<Atom>, usize> = BTreeMap::new();
    let terms = || offsets.iter().flat_map(|offset| offset.terms());
    for (atom, _) in terms() {
        let (sizes, rest) = sizes_and_rest(atom);
        if let (false, Some(&depth)) = (sizes.is_empty(), dims_of(&monomial(rest)).first()) {
            found.entry(sizes).and_modify(|known| *known = depth.min(*known)).or_insert(depth);
        }
    }
    for (atom, _) in terms().filter(|(atom, _)| atom.factors().len() > 1) {
        if !found.keys().any(|stride| divided(atom.factors(), stride).is_some_and(|left| left.len() <= 1)) {
            found.insert(atom.factors()[..atom.factors().len() - 1].into(), 0);
        }
    }
    let mut sorted: Vec<_> = found.into_iter().collect();
    sorted.sort_by_key(|(sizes, depth)| (Reverse(sizes.len()), *depth));
    let scaled = |(sizes, _): (Vec<Atom>, usize)| {
        let multiples = terms().filter(|(atom, _)| divided(atom.factors(), &sizes).is_some_and(|left| left.len() == 1));
        let scale = multiples.fold(0, |scale, (_, factor)| gcd(scale, factor));
        monomial(sizes) * scale.max(1)
    };
    sorted.into_iter().map(scaled).chain([1.into()]).collect()
}

/// The subscripts that `strides` are multiplied by to give `offset`.
pub fn split(sets: &Sets, points: &Points, offset: &Index, strides: &[Index]) -> Result<Vec<Index>, Refusal> {
    let (mut rest, mut subscripts) = (offset.clone(), Vec::new());
    for stride in strides {
        let subscript = match stride.terms().next() {
            Some((sizes, scale)) => rest.terms().fold(Index::default(), |sum, (atom, factor)| {
                let left =
                    divided(atom.factors(), sizes.factors()).filter(|left| left.len() <= 1 && factor % scale == 0);
                sum + left.map_or(0.into(), |left| monomial(left) * (factor / scale))
            }),
            None => rest.clone(),
        };
        rest = rest - &subscript * stride;
        subscripts.push(subscript);
    }
    if !subscripts.iter().all(Index::is_affine) {
        return Err(Refusal::NotAffine("a subscript multiplies counters".into()));
    }
    // The last `n` of `i * n + n - 1 - j` is part of the column.
    if let ([.., row, column], [.., length, _]) = (&mut subscripts[..], strides)
        && length.is_affine()
        && !sets.is_possible(points.dims, &points.condition.and(column.at_least(0)))?
    {
        (*row, *column) = (&*row - 1, &*column + length);
    }
    Ok(subscripts)
}
