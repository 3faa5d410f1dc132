//! Finds room for the scalars that outlive an inner loop, so that they don't tie the iterations around it together.
//!
//! ```text
//! s = 0;                                  c[i][j] = 0;
//! for (k ...) s += a[i][k] * b[k][j];     for (k ...) c[i][j] += a[i][k] * b[k][j];
//! c[i][j] = s / n;                        c[i][j] = c[i][j] / n;
//! ```
//!
//! Legality: the element gets its last value whenever the scalar gets its first, and nothing else touches it in between.
//! Any other scalar becomes a new array, no larger than one that its statements use.

use hotloop_ir::{NodeMut, StmtKind, VarId};

use super::scan::{Scan, dims_of};
use super::{Access, Statement, Step};
use crate::Refusal;
use crate::index::{Condition, dim};
use crate::notation::Sets;

pub fn settle(scan: &mut Scan) -> Result<(), Refusal> {
    for (var, depth) in scan.temporaries.clone() {
        move_into_result(scan, var, depth)?;
    }
    let is_idle = |statement: &Statement| matches!(&statement.stmt.kind, StmtKind::Assign(place, value) if value.as_place() == Some(place));
    scan.statements.retain(|statement| !is_idle(statement));
    for (var, depth) in scan.temporaries.clone() {
        choose_dimensions(scan, var, depth);
    }
    Ok(())
}

fn users(scan: &Scan, var: VarId) -> Vec<usize> {
    let uses = |statement: &Statement| statement.accesses.iter().any(|access| access.place.as_var() == Some(var));
    (0..scan.statements.len()).filter(|&number| uses(&scan.statements[number])).collect()
}

fn move_into_result(scan: &mut Scan, var: VarId, depth: usize) -> Result<(), Refusal> {
    let users = users(scan, var);
    let [first, .., last] = users[..] else { return Ok(()) };
    let (start, end) = (&scan.statements[first], &scan.statements[last]);
    let Some(result) = end.accesses.iter().find(|access| access.is_write && end.is_target(access)) else {
        return Ok(());
    };
    let is_suitable = start.target().and_then(|place| place.as_var()) == Some(var)
        && (start.depth(), end.depth(), &start.domain) == (depth, depth, &end.domain)
        && result.place.ty == scan.region.var(var).ty
        && result.subscripts.is_some()
        && scan.arrays[result.array].temporary.is_none()
        // One element for many iterations would tie them together again.
        && result.mentions(depth.saturating_sub(1));
    if !is_suitable {
        return Ok(());
    }
    let sets = Sets::new(scan.params.len());
    for (number, statement) in scan.statements.iter().enumerate().take(last + 1).skip(first + 1) {
        for other in statement.accesses.iter().filter(|other| other.array == result.array) {
            let is_result = number == last && other.is_write;
            if !is_result && sets.is_possible(statement.depth(), &statement.domain.and(may_meet(other, result)))? {
                return Ok(());
            }
        }
    }
    let place = result.place.clone();
    for number in users {
        NodeMut::Stmt(&mut scan.statements[number].stmt).rewrite(&mut |node| match node {
            NodeMut::Place(found) if found.as_var() == Some(var) => *found = place.clone(),
            _ => {}
        });
        scan.rescan(number)?;
    }
    Ok(())
}

/// Flat subscripts are not split yet, so that any two of different rows may.
fn may_meet(a: &Access, b: &Access) -> Condition {
    let (Some(first), Some(second)) = (&a.subscripts, &b.subscripts) else { return Condition::ALWAYS };
    let differences = first.iter().zip(second).map(|(a, b)| a - b);
    Condition::all(differences.filter(|difference| difference.is_affine()).map(|difference| difference.equals(0)))
}

/// Keeps the loops around the scalar that one access beside it has as separate subscripts.
fn choose_dimensions(scan: &mut Scan, var: VarId, depth: usize) {
    let users = users(scan, var);
    let beside = users.iter().flat_map(|&number| &scan.statements[number].accesses);
    let spanned = |access: &Access| {
        let separate = access.subscripts.iter().flatten().flat_map(|subscript| {
            let dims = dims_of(subscript);
            // In a flat subscript each stride stands for a subscript of its own.
            let rank = 1 + subscript.terms().filter(|(atom, _)| atom.factors().len() > 1).count();
            dims.into_iter().filter(|&at| at < depth).rev().take(rank)
        });
        separate.collect::<std::collections::BTreeSet<usize>>()
    };
    let is_real = |access: &&Access| scan.arrays[access.array].temporary.is_none();
    let kept =
        beside.filter(is_real).map(spanned).max_by_key(|dims| (dims.len(), dims.last().copied())).unwrap_or_default();
    for statement in &mut scan.statements {
        for access in statement.accesses.iter_mut().filter(|access| access.place.as_var() == Some(var)) {
            access.subscripts = Some(kept.iter().copied().map(dim).collect());
            scan.arrays[access.array].steps = vec![Step::Index; kept.len()];
        }
    }
}
