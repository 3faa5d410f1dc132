//! Writes one register tile of a product. A tile that is not whole and contiguous in the target is run on a copy, and
//! the updates that only some of its elements get are run one by one, before and after those that all get.

use hotloop_ir::{BinaryOp, Expr, Place, Stmt, StmtKind, Type, VarId};

use super::kernel::{self, Cells};
use super::panels::{Frame, Slab};
use super::region::{COLUMN, DEPTH, ROW, at_corner, holding, solve};
use crate::code::Writer;
use crate::index::{Atom, Condition, Index};

struct Tile<'a> {
    frame: &'a Frame<'a>,
    slab: &'a Slab,
    /// Its first row and column, and how many of each are inside the slab.
    first: [Index; 2],
    count: [Index; 2],
}

/// `offsets` are those of the tile's first row and column in the slab.
pub fn write(writer: &mut Writer, frame: &Frame, slab: &Slab, offsets: [Index; 2]) -> Vec<Stmt> {
    let mut out = Vec::new();
    let first =
        [ROW, COLUMN].map(|axis| writer.bind(&mut out, &frame.names[axis], &(&slab.first[axis] + &offsets[axis])));
    let count = [ROW, COLUMN].map(|axis| {
        let inside = Index::least([&slab.count[axis] - &offsets[axis], frame.side(axis).0.into()]);
        writer.bind(&mut out, ["height", "width"][axis], &inside)
    });
    let tile = Tile { frame, slab, first, count };
    let [first_step, end_step] = tile.steps(false);
    let some = [writer.bind(&mut out, "first_step", &first_step), writer.bind(&mut out, "end_step", &end_step)];
    let mut is_used = holding(&at_corner(&frame.extent.without[DEPTH], &tile.corners(), false));
    let has_fringes = frame.extent.all.iter().any(|it| it.has(&Atom::Dim(DEPTH)));
    if has_fringes {
        is_used = is_used.and(some[0].below(&some[1]));
    }
    let body = tile.run(writer, &offsets, some, has_fringes);
    out.extend(writer.when(&is_used, body, Vec::new()));
    out
}

impl Tile<'_> {
    fn corners(&self) -> Vec<[Index; 2]> {
        [ROW, COLUMN].map(|axis| [self.first[axis].clone(), &self.first[axis] + &self.count[axis] - 1]).into()
    }

    /// The steps into the slab's depth at which all the tile's elements are updated, or else any is.
    fn steps(&self, are_for_all: bool) -> [Index; 2] {
        let ([firsts, ends], _) =
            solve(&at_corner(&self.frame.extent.all, &self.corners(), are_for_all), &Atom::Dim(DEPTH));
        let inside = |all: Vec<Index>| all.into_iter().map(|value| value - &self.slab.first[DEPTH]);
        [
            Index::greatest(inside(firsts).chain([0.into()])),
            Index::least(inside(ends).chain([self.slab.count[DEPTH].clone()])),
        ]
    }

    fn axes(&self, row: &Index, column: &Index, step: &Index) -> [Index; 3] {
        [&self.first[ROW] + row, &self.first[COLUMN] + column, &self.slab.first[DEPTH] + step]
    }

    fn target(&self, writer: &mut Writer, row: &Index, column: &Index) -> Place {
        let point = self.frame.point(self.axes(row, column, &0.into()));
        writer.place_at(&self.frame.operands.target, self.frame.statement, &point)
    }

    /// A loop over the tile's rows, and in each over the columns that `constraints` allow at `step`.
    fn each(
        &self,
        writer: &mut Writer,
        constraints: &[Index],
        step: &Index,
        body: &dyn Fn(&mut Writer, &Index, &Index) -> Stmt,
    ) -> Stmt {
        writer.repeat("r", [&0.into(), &self.count[ROW]], 1, |writer, row| {
            let axes = self.axes(&row, &crate::index::dim(COLUMN), step);
            let own: Vec<Index> = constraints.iter().map(|constraint| constraint.at(&axes)).collect();
            let (([firsts, ends], others), mut out) = (solve(&own, &Atom::Dim(COLUMN)), Vec::new());
            let first = writer.bind(&mut out, "c_first", &Index::greatest(firsts.into_iter().chain([0.into()])));
            let end =
                writer.bind(&mut out, "c_end", &Index::least(ends.into_iter().chain([self.count[COLUMN].clone()])));
            out.push(writer.repeat("c", [&first, &end], 1, |writer, column| vec![body(writer, &row, &column)]));
            writer.when(&holding(&others), out, Vec::new())
        })
    }

    fn run(&self, writer: &mut Writer, offsets: &[Index; 2], some: [Index; 2], has_fringes: bool) -> Vec<Stmt> {
        let (frame, zero) = (self.frame, Index::from(0));
        let (ty, sizes) = (frame.operands.target.ty.clone(), frame.product.sizes);
        let mut out = Vec::new();
        let mut array = |writer: &mut Writer, name: &str, ty: Type| -> VarId {
            let var = writer.region.temporary(name, ty.array_of(Expr::int(sizes.rows, Type::INT)));
            out.push(Stmt::new(StmtKind::Declare(var)));
            var
        };
        let copy = array(writer, "copy", ty.clone().array_of(Expr::int(sizes.columns(), Type::INT)));
        let lines = array(writer, "lines", ty.clone().pointer_to());
        let panels = [ROW, COLUMN].map(|axis| {
            let start = writer.value(&(&offsets[axis] * &self.slab.count[DEPTH] * frame.side(axis).1.len() as i128));
            let start = Expr::binary(BinaryOp::Offset, writer.region.read(self.slab.panels[axis]), start);
            writer.declare(&mut out, ["left", "right"][axis], start)
        });
        let cells = Cells { lines, panels };
        let copied = |writer: &mut Writer, row: &Index, column: &Index| {
            writer.region.place(copy).index(writer.value(row)).index(writer.value(column))
        };

        let ties = &frame.extent.without[DEPTH];
        let is_whole = [ROW, COLUMN].map(|axis| self.count[axis].equals(frame.side(axis).0));
        let is_contiguous = frame.is_contiguous(writer, &frame.operands.target.clone().load(), COLUMN);
        let is_direct = is_contiguous.then(|| {
            let test = writer.truth(&Condition::all(is_whole).and(holding(&at_corner(ties, &self.corners(), true))));
            let var = writer.declare(&mut out, "is_whole", test.cast(Type::INT));
            writer.region.read(var)
        });
        let choose = |direct: Vec<Stmt>, indirect: Vec<Stmt>| match &is_direct {
            Some(test) => vec![Stmt::new(StmtKind::If(test.clone(), direct, indirect))],
            None => indirect,
        };
        let point_at = |writer: &mut Writer, row: &Index, place: Place| {
            Stmt::assign(writer.region.place(lines).index(writer.value(row)), place.address())
        };
        let rows = [&zero, &sizes.rows.into()];
        let direct = writer.repeat("r", rows, 1, |writer, row| {
            let start = self.target(writer, &row, &zero);
            vec![point_at(writer, &row, start)]
        });
        let clear = writer.repeat("r", rows, 1, |writer, row| {
            let start = copied(writer, &row, &zero);
            let cleared = writer.repeat("c", [&zero, &sizes.columns().into()], 1, |writer, column| {
                vec![Stmt::assign(copied(writer, &row, &column), kernel::zero(&ty))]
            });
            vec![point_at(writer, &row, start), cleared]
        });
        let load = self.each(writer, ties, &zero, &|writer, row, column| {
            Stmt::assign(copied(writer, row, column), self.target(writer, row, column).load())
        });
        out.extend(choose(vec![direct], vec![clear, load]));

        if has_fringes {
            let [first, end] = self.steps(true);
            let first = writer.bind(&mut out, "first_common", &first);
            let first = writer.bind(&mut out, "common", &Index::least([first, some[1].clone()]));
            let end = writer.bind(&mut out, "last_common", &end);
            let end = writer.bind(&mut out, "common_end", &Index::greatest([end, first.clone()]));
            out.push(self.fringe(writer, &cells, [&some[0], &first]));
            out.extend(kernel::vectors(writer, frame, &cells, [&first, &end]));
            out.push(self.fringe(writer, &cells, [&end, &some[1]]));
        } else {
            out.extend(kernel::vectors(writer, frame, &cells, [&some[0], &some[1]]));
        }
        let store = self.each(writer, ties, &zero, &|writer, row, column| {
            Stmt::assign(self.target(writer, row, column), copied(writer, row, column).load())
        });
        out.extend(choose(Vec::new(), vec![store]));
        out
    }

    fn fringe(&self, writer: &mut Writer, cells: &Cells, steps: [&Index; 2]) -> Stmt {
        writer.repeat("step", steps, 1, |writer, step| {
            vec![self.each(writer, &self.frame.extent.all, &step, &|writer, row, column| {
                kernel::scalar(writer, self.frame, cells, [row, column, &step])
            })]
        })
    }
}
