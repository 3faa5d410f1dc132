//! The innermost loop of a product, on the vector types of GCC and Clang, which suit any instruction set.

use std::sync::Arc;

use hotloop_ir::{
    BinaryOp, Call, Callee, Effects, Expr, ExprKind, OpaqueType, Place, Stmt, StmtKind, Type, UnaryOp, VarId,
};

use super::panels::{CACHE_LINE, Frame};
use super::region::{COLUMN, ROW};
use crate::code::Writer;
use crate::index::Index;
use crate::scop::reads;

/// How far ahead the right panels, which come from the second cache, are asked for.
pub const PREFETCHED_STEPS: i128 = 8;
const VECTOR: &str = "hl_vector";
const MASK: &str = "hl_mask";

/// Where a tile's data are.
pub struct Cells {
    /// An array of pointers, one to each row of the target.
    pub lines: VarId,
    /// Of the left operands and of the right ones.
    pub panels: [VarId; 2],
}

fn named(writer: &Writer, usual: &str, frame: &Frame) -> Type {
    let size = (frame.product.sizes.lanes * frame.operands.element_bytes) as u64;
    Type::Opaque(Arc::new(OpaqueType { spelling: writer.region.program.prefix.apply(usual), size: Some(size) }))
}

pub fn zero(ty: &Type) -> Expr {
    if ty.is_float() { Expr::float(0.0, ty.clone()) } else { Expr::int(0, ty.clone()) }
}

/// Vectors are loaded from the user's arrays, so that they may alias their elements and are no more aligned.
pub fn vector_types(writer: &Writer, frame: &Frame) -> Vec<Stmt> {
    let (bytes, ty) = (frame.operands.element_bytes, &frame.operands.target.ty);
    let size = frame.product.sizes.lanes * bytes;
    let element = hotloop_ir::print::Printer::new(&writer.region).declarator(ty, "").unwrap_or_default();
    let [vector, mask] = [VECTOR, MASK].map(|usual| writer.region.program.prefix.apply(usual));
    let mut lines =
        format!("typedef {element} {vector} __attribute__((vector_size({size}), aligned({bytes}), may_alias));");
    if frame.operands.needs_masks() {
        lines += &format!(
            "\ntypedef {} {mask} __attribute__((vector_size({size})));",
            if bytes == 4 { "int" } else { "long" }
        );
    }
    vec![Stmt::verbatim(lines)]
}

fn update(frame: &Frame) -> Expr {
    frame.operands.spread_sum().filter(|_| frame.product.spreads_sum).unwrap_or(frame.operands.update.clone())
}

/// The packed value of operand `number` on one side, at `lane` of the tile.
fn packed(
    writer: &mut Writer,
    frame: &Frame,
    cells: &Cells,
    axis: usize,
    number: usize,
    [lane, step]: [&Index; 2],
) -> Place {
    let (width, operands) = frame.side(axis);
    let offset = writer.value(&((step * operands.len() as i128 + number as i128) * width + lane));
    writer.region.read(cells.panels[axis]).at(offset)
}

fn cell(writer: &mut Writer, cells: &Cells, row: &Index, column: &Index) -> Place {
    writer.region.place(cells.lines).index(writer.value(row)).load().at(writer.value(column))
}

fn fixed_values(writer: &mut Writer, frame: &Frame) -> Vec<(Expr, Expr)> {
    let point = frame.point(Default::default());
    frame.operands.fixed.iter().map(|it| (it.clone(), writer.expr_at(it, frame.statement, &point))).collect()
}

/// One update of one element.
pub fn scalar(writer: &mut Writer, frame: &Frame, cells: &Cells, [row, column, step]: [&Index; 3]) -> Stmt {
    let target = cell(writer, cells, row, column);
    let mut values = fixed_values(writer, frame);
    values.push((frame.operands.target.clone().load(), target.clone().load()));
    for (axis, lane) in [(ROW, row), (COLUMN, column)] {
        for (number, operand) in frame.side(axis).1.iter().enumerate() {
            values.push((operand.clone(), packed(writer, frame, cells, axis, number, [lane, step]).load()));
        }
    }
    let mut value = update(frame);
    replace(&mut value, &values);
    Stmt::assign(target, value)
}

fn replace(expr: &mut Expr, values: &[(Expr, Expr)]) {
    match values.iter().find(|(own, _)| own == expr) {
        Some((_, value)) => *expr = value.clone(),
        None => hotloop_ir::NodeMut::Expr(expr).children(&mut |child| {
            if let hotloop_ir::NodeMut::Expr(child) = child {
                replace(child, values);
            }
        }),
    }
}

/// The updates of the whole tile over `steps`, with the tile in registers.
pub fn vectors(writer: &mut Writer, frame: &Frame, cells: &Cells, steps: [&Index; 2]) -> Vec<Stmt> {
    let (sizes, vector) = (frame.product.sizes, named(writer, VECTOR, frame));
    let length = |count: i128| Expr::int(count, Type::INT);
    let tile =
        writer.region.temporary("tile", vector.clone().array_of(length(sizes.vectors)).array_of(length(sizes.rows)));
    let zeros = writer.text("{0}", vector.clone());
    let mut out = Vec::new();
    let zeros = writer.declare(&mut out, "zeros", zeros);
    let zeros = writer.region.read(zeros);
    // Subtracting zero keeps the sign of every number.
    let spread =
        |value: Expr| Expr::new(ExprKind::Binary(BinaryOp::Sub, value.into(), zeros.clone().into()), vector.clone());
    let as_vector = |place: Place| place.address().cast(vector.clone().pointer_to()).deref();
    let each = |writer: &mut Writer, body: &dyn Fn(&mut Writer, &Index, &Index, Place) -> Stmt| {
        let unrolled = |count: i128| Stmt::verbatim(format!("#pragma GCC unroll {count}"));
        let rows = writer.repeat("r", [&0.into(), &sizes.rows.into()], 1, |writer, row| {
            let inner = writer.repeat("v", [&0.into(), &sizes.vectors.into()], 1, |writer, at| {
                let own = writer.region.place(tile).index(writer.value(&row)).index(writer.value(&at));
                vec![body(writer, &row, &(at * sizes.lanes), own)]
            });
            vec![unrolled(sizes.vectors), inner]
        });
        vec![unrolled(sizes.rows), rows]
    };

    out.push(Stmt::new(StmtKind::Declare(tile)));
    let mut fixed = fixed_values(writer, frame);
    for (_, value) in &mut fixed {
        let var = writer.declare(&mut out, "factor", spread(value.clone()));
        *value = writer.region.read(var);
    }
    out.extend(each(writer, &|writer, row, column, own| {
        Stmt::assign(own, as_vector(cell(writer, cells, row, column)).load())
    }));
    out.push(writer.repeat("step", steps, 1, |writer, step| {
        let prefetches = prefetches(writer, frame, cells, &step);
        let updates = each(writer, &|writer, row, column, own| {
            let (mut values, mut body) = (fixed.clone(), Vec::new());
            values.push((frame.operands.target.clone().load(), own.clone().load()));
            for (axis, lane) in [(ROW, row), (COLUMN, column)] {
                for (number, operand) in frame.side(axis).1.iter().enumerate() {
                    let place = packed(writer, frame, cells, axis, number, [lane, &step]);
                    let value = if axis == ROW { spread(place.load()) } else { as_vector(place).load() };
                    let var = writer.declare(&mut body, &format!("{}_lanes", name(writer, frame, operand)), value);
                    values.push((operand.clone(), writer.region.read(var)));
                }
            }
            body.push(Stmt::assign(own, on_vectors(&update(frame), &values, &zeros, &named(writer, MASK, frame))));
            Stmt::new(StmtKind::Block(writer.region.label(), body))
        });
        [prefetches, updates].concat()
    }));
    out.extend(each(writer, &|writer, row, column, own| {
        Stmt::assign(as_vector(cell(writer, cells, row, column)), own.load())
    }));
    // C89 allows the braces of `zeros` only where it is declared, at the start of a block.
    [vec![Stmt::verbatim("{")], out, vec![Stmt::verbatim("}")]].concat()
}

fn prefetches(writer: &mut Writer, frame: &Frame, cells: &Cells, step: &Index) -> Vec<Stmt> {
    let (width, operands) = frame.side(COLUMN);
    let lines = (0..width * operands.len() as i128).step_by((CACHE_LINE / frame.operands.element_bytes) as usize);
    let prefetch = |lane: i128| {
        let ahead = packed(writer, frame, cells, COLUMN, 0, [&lane.into(), &(step + PREFETCHED_STEPS)]).address();
        let callee = Callee::External { name: "__builtin_prefetch".into(), is_plain: true, effects: Effects::Unknown };
        Stmt::new(StmtKind::Call(Call { result: None, callee, args: vec![ahead] }))
    };
    lines.map(prefetch).collect()
}

/// That of the first array that an operand reads.
fn name(writer: &Writer, frame: &Frame, operand: &Expr) -> String {
    let mut own = frame.statement.accesses.iter().filter(|it| it.place.ty == operand.ty && reads(operand, &it.place));
    own.find(|it| it.mentions(frame.product.axes.depth[0]))
        .map_or("operand".into(), |it| writer.scop.arrays[it.array].name.clone())
}

/// C has no `?:` on vectors, so a choice is made by a mask.
fn on_vectors(expr: &Expr, values: &[(Expr, Expr)], zeros: &Expr, mask: &Type) -> Expr {
    if let Some((_, value)) = values.iter().find(|(own, _)| own == expr) {
        return value.clone();
    }
    let own = |part: &Expr| on_vectors(part, values, zeros, mask);
    let bits = |value: Expr| value.cast(mask.clone());
    let without = |value: Expr, cleared: Expr| {
        Expr::binary(BinaryOp::BitAnd, bits(value), Expr::unary(UnaryOp::Complement, bits(cleared)))
    };
    match &expr.kind {
        ExprKind::Binary(op, a, b) => Expr::binary(*op, own(a), own(b)),
        ExprKind::Unary(op, a) => Expr::unary(*op, own(a)),
        ExprKind::Math(_, args) => {
            without(own(&args[0]), Expr::unary(UnaryOp::Negate, zeros.clone())).cast(zeros.ty.clone())
        }
        ExprKind::Select(condition, then, otherwise) => {
            let chosen = Expr::binary(BinaryOp::BitAnd, bits(own(then)), bits(own(condition)));
            Expr::binary(BinaryOp::BitOr, chosen, without(own(otherwise), own(condition))).cast(zeros.ty.clone())
        }
        // `Operands` lets nothing else through, and printing refuses this.
        _ => Expr::new(ExprKind::Unknown, zeros.ty.clone()),
    }
}
