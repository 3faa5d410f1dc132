//! Statements with the reuse of a matrix product: each element of a two-dimensional target is updated many times, from
//! operands that vary with only its row or only its column.
//!
//! Any update will do that vectors can compute: `c += alpha * a * b`, `c += (a - b) * (a - b)`, `c = min(c, a + b)`.

mod kernel;
mod operands;
mod panels;
mod region;
mod tiles;

pub(crate) use kernel::zero;

pub use operands::Operands;
pub use panels::write;
pub use region::Extent;

use crate::Machine;
use crate::index::{Atom, Condition};
use crate::scop::{Scop, Statement};

/// The coordinates that a product runs over. An axis with several goes through all their values in order.
#[derive(Clone, Debug, PartialEq)]
pub struct Axes {
    pub rows: Vec<usize>,
    pub column: usize,
    /// Those that the target does not depend on.
    pub depth: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Product {
    pub axes: Axes,
    pub sizes: Sizes,
    pub uses_threads: bool,
    /// The terms of a sum go into the target one by one, which rounds differently.
    pub spreads_sum: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sizes {
    /// The tile that stays in registers, in rows and in vectors of so many lanes.
    pub rows: i128,
    pub vectors: i128,
    pub lanes: i128,
    /// The depth of a panel, such that those of one tile fit in the first cache.
    pub depth: i128,
    /// The columns whose panels stay in the second cache.
    pub block: i128,
}

impl Axes {
    /// The axes among `free`, for the instances in `domain`. Any other of `free` must get a loop around the product.
    pub fn find(scop: &Scop, statement: &Statement, domain: &Condition, free: &[usize]) -> Option<Axes> {
        let target = statement.accesses.iter().find(|access| access.is_write && statement.is_target(access))?;
        let (own, depth): (Vec<usize>, Vec<usize>) = free.iter().partition(|&&at| target.mentions(at));
        let last = target.subscripts.as_ref()?.iter().rfind(|it| own.iter().any(|&at| it.has(&Atom::Dim(at))))?;
        let column = own.iter().copied().rfind(|&at| last.has(&Atom::Dim(at)))?;
        let is_with_column = |at| {
            let mut operands = statement.accesses.iter().filter(|access| !statement.is_target(access));
            operands.any(|access| access.mentions(at) && access.mentions(column))
        };
        let rows: Vec<usize> = own.into_iter().filter(|&at| at != column && !is_with_column(at)).collect();

        let parts = if let Condition::All(parts) = domain { &parts[..] } else { std::slice::from_ref(domain) };
        let has = |part: &Condition, at| part.mentions(&|atom| *atom == Atom::Dim(at));
        let is_tied =
            |at| parts.iter().any(|part| has(part, at) && free.iter().any(|&other| other != at && has(part, other)));
        let axis = |all: Vec<usize>| {
            let last = *all.last()?;
            Some(if all.iter().any(|&at| is_tied(at)) { vec![last] } else { all })
        };
        let axes = Axes { rows: axis(rows)?, column, depth: axis(depth)? };
        Operands::of(scop, statement, &axes).map(|_| axes)
    }

    pub fn all(&self) -> [Vec<usize>; 3] {
        [self.rows.clone(), vec![self.column], self.depth.clone()]
    }

    pub fn has(&self, dimension: usize) -> bool {
        self.all().concat().contains(&dimension)
    }
}

impl Sizes {
    /// With `is_wide`, the tile has a vector more and fewer rows, and panels are deeper.
    pub fn new(machine: &Machine, operands: &Operands, columns: f64, is_wide: bool) -> Sizes {
        let (left, right) = (operands.left.len() as i128, operands.right.len() as i128);
        let (registers, bytes) = (i128::from(machine.vector_registers), operands.element_bytes);
        let lanes = (i128::from(machine.vector_bytes) / bytes).max(2);
        let most = if registers >= 32 && right == 1 { 3 } else { 2 } + i128::from(is_wide);
        let padded = |vectors: i128| (columns / (vectors * lanes) as f64).ceil() * (vectors * lanes) as f64;
        let fewest = (columns / lanes as f64).ceil().min(2.0) as i128;
        let cost = |vectors: i128| padded(vectors) * (1.0 + 0.08 * (most - vectors) as f64);
        let vectors = (fewest.max(1)..=most).min_by(|&a, &b| cost(a).total_cmp(&cost(b))).unwrap_or(1);
        let spare = registers - vectors * right - left - operands.fixed.len() as i128 - operands.scratch_registers();
        let rows = (spare / vectors).clamp(2, 8);
        let width = vectors * lanes;
        let room = i128::from(machine.first_cache) * if is_wide { 4 } else { 2 } / 3;
        let depth = (room / ((rows * left + width * right) * bytes) / 32 * 32).clamp(32, 512);
        // Pages collide in the second cache long before it is full.
        let block = (i128::from(machine.second_cache) / 5 / (depth * bytes * right) / width).max(1) * width;
        Sizes { rows, vectors, lanes, depth, block }
    }

    pub fn columns(&self) -> i128 {
        self.vectors * self.lanes
    }
}
