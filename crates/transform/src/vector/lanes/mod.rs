//! Runs a block of iterations side by side, one in each lane of a vector, through whatever loops and branches they hold.
//!
//! ```text
//! for (i = 0; i < n; i++) {           for (block = 0; block < n; block += 16) {
//!     double s = 0;                       double s_lanes[16];
//!     for (j = 0; j < m; j++)             for (lane ...) s_lanes[lane] = 0;
//!         s += f(x[i], y[j]);             for (j = 0; j < m; j++)
//!     r[i] = s;                               for (lane ...) s_lanes[lane] += f(x_lanes[lane], y[j]);
//! }                                       for (lane ...) r[block + lane] = s_lanes[lane];
//!                                     }
//! ```
//!
//! This is strip-mining, distribution and interchange in one. Where lanes disagree on a branch or a trip count, a mask
//! says which take part. Each iteration still makes its own operations in its own order.
//!
//! Legality: the loop's iterations are independent, and [`fits_lanes`].

mod emit;
mod exits;
mod partial;
mod plan;
mod stage;
mod tile;
mod uniform;

use hotloop_ir::{Loop, Stmt, StmtKind, Type, VarId};

use super::access::{Access, Strides};
use crate::dataflow::{address_taken, any_stmt, declared, each_stmt, has_loop, height, mentions, one};
use crate::kernel::{Facts, Kernel, narrow_scopes};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub width: usize,
    /// Full blocks get code of their own, whose loops have a constant length.
    pub stays_in_registers: bool,
    pub separates_gathers: bool,
    /// Tests whether any lane takes a costly branch before running it.
    pub skips_idle_branches: bool,
}

/// Blocks this wide amount to an interchange with the loops inside them.
pub const WIDE: usize = 256;

/// What the lanes' variables may take of a thread's stack, which can be as small as 2 MB.
const STACK_BYTES: u64 = 1 << 20;
const FEWEST_LANES: u64 = 8;

/// What a loop does with memory in its inner loops, once it runs in lanes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Traffic {
    pub contiguous: usize,
    pub scattered: usize,
    /// Lanes idle in an inner loop that others have not finished.
    pub has_uneven_loops: bool,
}

pub fn fits_lanes(kernel: &Kernel, repeated: &Loop, facts: &Facts) -> bool {
    fn has_fixed_size(ty: &Type) -> bool {
        match ty {
            Type::Array(array) => {
                array.length.as_ref().is_some_and(|it| it.as_int().is_some()) && has_fixed_size(&array.element)
            }
            _ => ty.is_scalar(),
        }
    }
    let (body, private) = (&repeated.body, declared(&repeated.body));
    let copies_arrays =
        any_stmt(body, &|stmt| matches!(&stmt.kind, StmtKind::Assign(place, _) if matches!(place.ty, Type::Array(_))));
    let is_in_inner_loop = |var| body.iter().any(|stmt| has_loop(std::slice::from_ref(stmt)) && mentions(stmt, var));
    facts.scratch.is_empty()
        && !copies_arrays
        && private.iter().all(|var| has_fixed_size(&kernel.region.var(*var).ty))
        && private_bytes(kernel, body) <= STACK_BYTES / FEWEST_LANES
        && address_taken(body).is_disjoint(&private)
        && (facts.selections.iter()).all(|it| partial::can_merge(it) || !it.key.as_var().is_some_and(is_in_inner_loop))
}

fn private_bytes(kernel: &Kernel, body: &[Stmt]) -> u64 {
    let size = |var: VarId| kernel.region.program.size_of(&kernel.region.var(var).ty);
    declared(body).into_iter().filter_map(size).fold(0, u64::saturating_add)
}

/// Whether lanes would make a loop's sums in their original order: after the inner loops, one lane at a time.
pub fn keeps_order(repeated: &Loop, facts: &Facts) -> bool {
    let mut nests = repeated.body.iter().filter(|stmt| has_loop(one(stmt))).peekable();
    let is_once = |var| repeated.body.iter().filter(|stmt| mentions(stmt, var)).count() == 1;
    nests.peek().is_some()
        && facts.histograms.is_empty()
        && facts
            .reductions
            .iter()
            .filter_map(|(place, _)| place.as_var())
            .all(|var| is_once(var) && !nests.clone().any(|nest| mentions(nest, var)))
}

pub fn spread_over_lanes(kernel: &mut Kernel, mut repeated: Loop, facts: &Facts, shape: Shape) -> (Vec<Stmt>, Traffic) {
    let Some(counter) = repeated.counter().cloned() else {
        return (vec![crate::make::as_stmt(repeated)], Traffic::default());
    };
    kernel.is_exact &= !facts.rounds() || keeps_order(&repeated, facts);
    let parts = partial::separate(kernel, &mut repeated, facts);
    let varying = uniform::varying(kernel, &repeated.body, counter.var, &parts.in_order);
    tile::pack_tiles(kernel, &mut repeated, &varying);

    kernel.freshen(&mut repeated.body);
    repeated.body = exits::flatten(kernel, std::mem::take(&mut repeated.body));
    if shape.separates_gathers && facts.histograms.is_empty() {
        stage::Indices::of(&repeated.body, &declared(&repeated.body)).separate(kernel, &mut repeated.body);
    }
    narrow_scopes(kernel, &mut repeated.body);
    let in_order = parts.in_order.with_histograms(kernel.facts_of(&repeated).unwrap_or(facts));
    let most_lanes = STACK_BYTES / private_bytes(kernel, &repeated.body).max(1);
    let shape = Shape { width: shape.width.min(1 << most_lanes.max(1).ilog2()), ..shape };
    let varying = uniform::varying(kernel, &repeated.body, counter.var, &in_order);
    let strides = Strides::new(&repeated, counter.var, &varying);
    let mut traffic = Traffic::default();
    let deepest = height(&repeated.body);
    let hottest: Vec<Stmt> = repeated.body.iter().filter(|stmt| height(one(stmt)) == deepest).cloned().collect();
    each_stmt(&hottest, &mut |stmt| {
        if stmt.as_loop().is_some_and(|inner| !has_loop(&inner.body)) && !in_order.covers(stmt) {
            for (_, access) in strides.accesses(std::slice::from_ref(stmt)) {
                traffic.contiguous += usize::from(access == Access::Contiguous);
                traffic.scattered += usize::from(access == Access::Scattered);
            }
        }
    });

    let plan = plan::Plan::new(kernel, &repeated, counter.var, varying, &in_order, shape);
    let name = kernel.name(counter.var).to_owned();
    kernel.did(format!("{} iterations of `{name}` side by side in vector lanes", shape.width));
    traffic.has_uneven_loops = plan.has_uneven_loops;
    if plan.is_masked {
        kernel.did("lanes masked where iterations part ways");
    }
    (emit::blocks(kernel, &repeated, &counter, plan, &parts, shape, traffic), traffic)
}

pub use plan::has_costly_branch;
