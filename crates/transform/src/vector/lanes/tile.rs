//! Copies a row that an iteration reads again and again into an array of its own, which lanes then hold transposed.
//!
//! ```text
//! for (c = 0; c < k; c++)                     for (d = 0; d < dims; d++) p_tile[d] = p[i * dims + d];
//!     for (d = 0; d < dims; d++)              for (c = 0; c < k; c++)
//!         ... p[i * dims + d] ...                 for (d = 0; d < dims; d++) ... p_tile[d] ...
//! ```
//!
//! Legality: the row is read-only, and the iteration is sure to read all of it.

use hotloop_ir::{BinaryOp, Counter, Loop, Node, NodeMut, Place, Stmt};

use crate::dataflow::{Vars, changed_by, each_stmt, has_loop, may_leave};
use crate::kernel::{Kernel, certain};
use crate::make;
use crate::vector::access::{Access, Strides};

/// Longer rows are left to the original loop: the tile is on the stack.
const LONGEST: i128 = 1024;
const MOST_TILES: usize = 3;

pub fn pack_tiles(kernel: &mut Kernel, repeated: &mut Loop, varying: &Vars) {
    for _ in 0..MOST_TILES {
        let Some((at, counter, place)) = find(kernel, repeated, varying) else { return };
        let count = make::trip_count(&counter);
        let length = kernel.constant(&count).filter(|length| (1..LONGEST).contains(length)).unwrap_or(LONGEST);
        kernel.assume(make::apply(count, BinaryOp::Le, make::int(length)));
        let name = format!("{}_tile", make::hint(&kernel.region, &place));
        let tile = kernel.region.temporary(name, place.ty.clone().array_of(make::int(length)));
        let index = make::apply(kernel.region.read(counter.var), BinaryOp::Sub, counter.start.clone());
        let element = kernel.region.place(tile).index(index);
        make::descend(NodeMut::Stmt(&mut repeated.body[at]), &mut |node| match node {
            NodeMut::Expr(expr) if expr.as_place() == Some(&place) => {
                *expr = element.clone().load();
                true
            }
            _ => false,
        });
        let mut fill = [Stmt::counted(counter, vec![Stmt::assign(element, place.load())])];
        kernel.freshen(&mut fill);
        repeated.body.splice(at..at, std::iter::once(make::declare(tile)).chain(fill));
        kernel.did("reused rows transposed into a tile");
    }
}

/// A load in an innermost loop that only that loop's counter moves, with the position of the nest that repeats it.
fn find(kernel: &mut Kernel, repeated: &Loop, varying: &Vars) -> Option<(usize, Counter, Place)> {
    let strides = Strides::new(repeated, repeated.counter()?.var, varying);
    let reached = certain(kernel, repeated);
    for (at, nest) in repeated.body.iter().enumerate().filter_map(|(at, stmt)| Some((at, stmt.as_loop()?))) {
        let mut innermost = Vec::new();
        each_stmt(&nest.body, &mut |stmt| innermost.extend(stmt.as_loop().filter(|inner| !has_loop(&inner.body))));
        for inner in innermost.into_iter().filter(|inner| !inner.body.iter().any(may_leave)) {
            let Some(counter) = inner.counter().filter(|it| it.declares && make::unit_end(it).is_some()) else {
                continue;
            };
            let mut changing = changed_by(nest);
            changing.remove(&counter.var);
            for (place, access) in strides.accesses(&inner.body) {
                let sure =
                    reached.iter().find(|it| matches!(it.node, Node::Place(found) if std::ptr::eq(found, place)));
                if let Some(sure) = sure.filter(|sure| !sure.skips_one)
                    && access == Access::Scattered
                    && place.ty.is_scalar()
                    && crate::dataflow::assignments(&nest.body, counter.var) == 1
                    && kernel.stability.is_invariant(Node::Expr(&place.clone().load()), &changing)
                {
                    sure.provided.iter().for_each(|condition| kernel.assume(condition.clone()));
                    return Some((at, counter.clone(), place.clone()));
                }
            }
        }
    }
    None
}
