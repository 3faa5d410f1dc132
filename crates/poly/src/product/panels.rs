//! Writes a product: its operands are copied into panels, in the order in which register tiles read them.
//!
//! ```text
//! for each slab of rows, of columns and of the depth, in order:
//!     pack the left operands, a tile's rows at a time; pack the right ones, a tile's columns at a time
//!     for each block of columns, whose panels stay in the second cache, and each chunk of rows:
//!         for each register tile in them: run the slab's updates
//! ```
//!
//! Each element gets its updates in the user's order, so that the result keeps its bits.

use hotloop_ir::{BinaryOp, Expr, Stmt, Type, VarId};

use super::kernel::PREFETCHED_STEPS;
use super::region::{COLUMN, DEPTH, Extent, ROW, at_corner, holding};
use super::{Operands, Product};
use crate::Refusal;
use crate::code::{Allocation, Writer};
use crate::index::{Atom, Condition, Index};
use crate::scop::{Statement, reads};
use crate::tree::Piece;

/// The most rows or columns that are packed at once, which bounds the memory for panels.
const SLAB: i128 = 2304;
/// The tiles, down the rows, that a thread takes at once.
const CHUNK: i128 = 16;
const WORTH_THREADS: f64 = 400_000.0;
pub const CACHE_LINE: i128 = 64;

/// What the parts of one product's code share.
pub struct Frame<'a> {
    pub statement: &'a Statement,
    pub product: &'a Product,
    pub extent: &'a Extent,
    pub operands: Operands,
    /// The user's names for the axes.
    pub names: [String; 3],
}

/// The part of a product that is packed.
pub struct Slab {
    pub first: [Index; 3],
    pub count: [Index; 3],
    /// Of the left operands and of the right ones.
    pub panels: [VarId; 2],
}

impl Frame<'_> {
    /// The statement's coordinates at these values of the axes.
    pub fn point(&self, axes: [Index; 3]) -> Vec<Index> {
        self.extent.point.iter().map(|coordinate| coordinate.at(&axes)).collect()
    }

    /// The rows or columns of a tile, and the operands that vary with them.
    pub fn side(&self, axis: usize) -> (i128, &[Expr]) {
        let sizes = self.product.sizes;
        if axis == ROW { (sizes.rows, &self.operands.left) } else { (sizes.columns(), &self.operands.right) }
    }

    /// The largest value that an axis's extent can have.
    fn most(&self, axis: usize) -> Index {
        let extents = self.product.axes.all()[axis]
            .iter()
            .map(|&at| &self.statement.bounds[at])
            .map(|[a, b]| b - a + 1)
            .collect::<Vec<_>>();
        let all = extents.into_iter().fold(Index::from(1), |all, extent| all * extent);
        let limit = if axis == DEPTH { self.product.sizes.depth } else { SLAB };
        Index::least([all, limit.into()])
    }

    /// The elements that `expr` reads along `axis` are next to each other in memory.
    pub fn is_contiguous(&self, writer: &Writer, expr: &Expr, axis: usize) -> bool {
        let [own] = self.product.axes.all()[axis][..] else { return false };

        self.statement.accesses.iter().filter(|it| it.mentions(own) && reads(expr, &it.place)).all(|access| {
            let slopes: Vec<_> = access.subscripts.iter().flatten().map(|it| it.slope(&Atom::Dim(own))).collect();
            matches!(&slopes[..], [outer @ .., Some(1)] if outer.iter().all(|it| *it == Some(0)))
                && writer.scop.arrays[access.array].is_dense()
        })
    }
}

pub fn write(writer: &mut Writer, piece: &Piece, extent: &Extent) -> Result<Vec<Stmt>, Refusal> {
    let scop = writer.scop;
    let (statement, product) = (&scop.statements[piece.statement], piece.product.as_ref().ok_or(Refusal::Illegal)?);
    let operands = Operands::of(scop, statement, &product.axes).ok_or(Refusal::Illegal)?;
    let names = product.axes.all().map(|dims| {
        dims.iter().map(|&at| scop.region.var(statement.loops[at].counter).name.as_str()).collect::<Vec<_>>().join("_")
    });
    let frame = Frame { statement, product, extent, operands, names };
    Ok(writer.widely(|writer| {
        let code = slabs(writer, &frame);
        match extent.exists == Condition::ALWAYS {
            true => [vec![Stmt::verbatim("{")], code, vec![Stmt::verbatim("}")]].concat(),
            false => writer.when(&extent.exists, code, Vec::new()),
        }
    }))
}

/// Allocates the panels of one side, for each thread if the product is inside a loop that threads share.
fn allocate(writer: &mut Writer, out: &mut Vec<Stmt>, frame: &Frame, axis: usize) -> VarId {
    let ((width, operands), ty) = (frame.side(axis), frame.operands.target.ty.clone());
    let bytes = frame.operands.element_bytes;
    let long = |value| Expr::int(value, Type::LONG);
    let binary = Expr::binary;
    let area = binary(
        BinaryOp::Mul,
        writer.value(&((frame.most(axis) + width) * operands.len() as i128)),
        writer.value(&frame.most(DEPTH)),
    );
    let each =
        binary(BinaryOp::Add, area, long(CACHE_LINE / bytes + PREFETCHED_STEPS * width * operands.len() as i128));
    let name = if axis == ROW { "left" } else { "right" };
    let room = writer.region.temporary(format!("{name}_room"), ty.clone().pointer_to());
    let (mut start, mut count) = (writer.region.read(room), each.clone());
    if writer.is_in_threads {
        writer.needs_omp = true;
        let call = |usual: &str| {
            let answer = writer.text(&writer.region.program.prefix.apply(usual), Type::INT);
            binary(BinaryOp::Mul, each.clone(), answer.cast(Type::LONG))
        };
        count = call("hl_max_threads()");
        let own = binary(BinaryOp::Offset, start, call("hl_thread_num()"));
        let own = writer.declare(out, &format!("own_{name}_room"), own);
        start = writer.region.read(own);
    }
    writer.allocations.push(Allocation { pointer: room, count });
    let size = |value| Expr::int(value, Type::SIZE);
    let gap = binary(
        BinaryOp::Rem,
        Expr::unary(hotloop_ir::UnaryOp::Negate, start.clone().cast(Type::SIZE)),
        size(CACHE_LINE),
    );
    writer.declare(
        out,
        &format!("{name}_panels"),
        binary(BinaryOp::Offset, start, binary(BinaryOp::Div, gap, size(bytes))),
    )
}

fn slabs(writer: &mut Writer, frame: &Frame) -> Vec<Stmt> {
    let (mut out, names, product) = (super::kernel::vector_types(writer, frame), &frame.names, frame.product);
    let panels = [ROW, COLUMN].map(|axis| allocate(writer, &mut out, frame, axis));
    let mut ranges = frame.extent.ranges.clone();
    for (name, [first, end]) in names.iter().zip(&mut ranges) {
        *first = writer.bind(&mut out, &format!("{name}_first"), first);
        *end = writer.bind(&mut out, &format!("{name}_end"), end);
    }
    let lengths = ranges.clone().map(|[first, end]| end - first);
    // Slabs of equal depth, as a thin last one would cost as much traffic in the target as a whole one.
    let count =
        writer.bind(&mut out, "slabs", &(&lengths[DEPTH] + product.sizes.depth - 1).quotient(product.sizes.depth));
    let depth = writer.bind(&mut out, "slab_depth", &(&lengths[DEPTH] + &count - 1).quotient(count));
    let steps = [SLAB.into(), SLAB.into(), depth];
    if product.uses_threads {
        let test = writer.is_large(&lengths, WORTH_THREADS);
        let is_large = writer.declare(&mut out, "is_large", test);
        out.push(Stmt::verbatim(format!("#pragma omp parallel{}", writer.team(is_large))));
    }
    let counters = [ROW, COLUMN, DEPTH].map(|axis| {
        writer.counter(&format!("{}_slab", names[axis]), [&ranges[axis][0], &ranges[axis][1]], &steps[axis])
    });
    let (first, mut body) = (counters.clone().map(|counter| Index::from(counter.var)), Vec::new());
    let count = [ROW, COLUMN, DEPTH].map(|axis| {
        let left = Index::least([&ranges[axis][1] - &first[axis], steps[axis].clone()]);
        writer.bind(&mut body, ["rows", "columns", "depth"][axis], &left)
    });
    let slab = Slab { first, count, panels };
    let share = |clauses: &str| product.uses_threads.then(|| Stmt::verbatim(format!("#pragma omp for {clauses}")));
    for axis in [ROW, COLUMN] {
        body.extend(share(if axis == ROW { "schedule(static) nowait" } else { "schedule(static)" }));
        body.push(pack(writer, frame, &slab, axis));
    }
    body.extend(share("collapse(2) schedule(dynamic)"));
    body.push(blocks(writer, frame, &slab));
    out.extend(counters.into_iter().rev().fold(body, |body, counter| vec![Stmt::counted(counter, body)]));
    out
}

/// Copies one side's operands. What is outside the product is zero, and never reaches the target.
fn pack(writer: &mut Writer, frame: &Frame, slab: &Slab, axis: usize) -> Stmt {
    let ((width, operands), zero) = (frame.side(axis), Index::from(0));
    let ties = &frame.extent.without[ROW + COLUMN - axis];
    let is_contiguous = operands.iter().all(|operand| frame.is_contiguous(writer, operand, axis));
    let copy = |writer: &mut Writer, offset: Index, step: Index| {
        let mut out = Vec::new();
        let start = (&offset * &slab.count[DEPTH] + &step * width) * operands.len() as i128;
        let start = Expr::binary(BinaryOp::Offset, writer.region.read(slab.panels[axis]), writer.value(&start));
        let to = writer.declare(&mut out, "to", start);
        let at = |lane: &Index| {
            let mut axes = slab.first.clone();
            (axes[axis], axes[DEPTH]) = (&axes[axis] + &offset + lane, &axes[DEPTH] + &step);
            axes
        };
        let is_inside = |first: &Index, last: &Index| {
            let corners: Vec<_> = at(first).into_iter().zip(at(last)).map(<[Index; 2]>::from).collect();
            (&offset + last).below(&slab.count[axis]).and(holding(&at_corner(ties, &corners, true)))
        };
        let [whole, part] = [false, true].map(|tests| {
            writer.repeat("lane", [&zero, &width.into()], 1, |writer, lane| {
                let store = |(number, operand): (usize, &Expr)| {
                    let mut value = writer.expr_at(operand, frame.statement, &frame.point(at(&lane)));
                    if tests {
                        value = Expr::select(
                            writer.truth(&is_inside(&lane, &lane)),
                            value,
                            super::kernel::zero(&operand.ty),
                        );
                    }
                    Stmt::assign(writer.region.read(to).at(writer.value(&(&lane + number as i128 * width))), value)
                };
                operands.iter().enumerate().map(store).collect()
            })
        });

        let whole = is_contiguous.then(|| Stmt::verbatim("#pragma omp simd")).into_iter().chain([whole]).collect();
        out.extend(writer.when(&is_inside(&zero, &(width - 1).into()), whole, vec![part]));
        out
    };
    let (name, across, down) =
        (if axis == ROW { "row" } else { "column" }, [&zero, &slab.count[axis]], [&zero, &slab.count[DEPTH]]);
    // Memory is read in its own order.
    if is_contiguous || frame.product.axes.depth.len() > 1 {
        writer.repeat("step", down, 1, |writer, step| {
            vec![writer.repeat(name, across, width, |writer, offset| copy(writer, offset, step))]
        })
    } else {
        writer.repeat(name, across, width, |writer, offset| {
            vec![writer.repeat("step", down, 1, |writer, step| copy(writer, offset, step))]
        })
    }
}

fn blocks(writer: &mut Writer, frame: &Frame, slab: &Slab) -> Stmt {
    let (sizes, zero) = (frame.product.sizes, Index::from(0));
    let chunk = CHUNK * sizes.rows;
    writer.repeat("block", [&zero, &slab.count[COLUMN]], sizes.block, |writer, block| {
        vec![writer.repeat("chunk", [&zero, &slab.count[ROW]], chunk, |writer, first_row| {
            let mut out = Vec::new();
            let chunk_end =
                writer.bind(&mut out, "chunk_end", &Index::least([&first_row + chunk, slab.count[ROW].clone()]));
            let block_end =
                writer.bind(&mut out, "block_end", &Index::least([&block + sizes.block, slab.count[COLUMN].clone()]));
            out.push(writer.repeat("row", [&first_row, &chunk_end], sizes.rows, |writer, row| {
                vec![writer.repeat("column", [&block, &block_end], sizes.columns(), |writer, column| {
                    super::tiles::write(writer, frame, slab, [row, column])
                })]
            }));
            out
        })]
    })
}
