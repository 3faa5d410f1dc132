//! The host code that tests a loop's guards and names the ranges of its arrays.

use std::collections::BTreeSet;

use hotloop_analysis::{Guard, Touched, Walk};
use hotloop_ir::closed::{Closed, is_vector_field};
use hotloop_ir::print::Unprintable;
use hotloop_ir::{Expr, Node, PlaceKind, Stmt, VarId};
use hotloop_transform::guard;

use super::host::Writer;
use super::records::numbers;
use super::{FAILED_GUARD, indented, listed, literal};
use crate::gpu::offload::{Space, guard_parts, slot_of};

fn counters(walk: &[Walk]) -> Vec<VarId> {
    walk.iter().filter_map(|level| if let Walk::For(counter) = level { Some(counter.var) } else { None }).collect()
}

fn walkers(guard: &Guard) -> Vec<VarId> {
    match guard {
        Guard::Holds(_) | Guard::Rehearsed(_) => Vec::new(),
        Guard::Apart { written, others } => others.iter().chain([written]).flat_map(|it| counters(&it.walk)).collect(),
        Guard::Distinct(rows) => counters(&rows.walk),
    }
}

fn usage(range: &Touched) -> String {
    let flags = [
        (!range.is_written, "hl::READ"),
        (range.is_written, "hl::WRITE"),
        (range.is_tight, "hl::TIGHT"),
        (range.is_overwritten && range.is_tight, "hl::OVERWRITE"),
    ];
    flags.iter().filter(|(applies, _)| *applies).map(|(_, name)| *name).collect::<Vec<_>>().join(" | ")
}

impl Writer<'_> {
    pub fn guards(&mut self) -> Result<(), Unprintable> {
        let guards = &self.unit.guards;
        if guards.is_empty() {
            return Ok(());
        }
        let code = guard::print(&mut self.printer, "", guards)?;
        let mut holds = format!("({})", code.condition);
        if !code.setup.is_empty() {
            let values: Vec<&Expr> = guards.iter().flat_map(guard_parts).collect();
            let pass = format!("{}return {};\n", code.setup, code.condition);
            holds =
                self.pass("int", "is_safe", &pass, &values, &guards.iter().flat_map(walkers).collect::<Vec<_>>())?;
        }

        self.line(format!("if (!{holds})\n\treturn {}.refuse({});", self.run, literal(FAILED_GUARD)));
        Ok(())
    }

    /// Declares a variable for what `lines` return. They run again only once what they read may have changed.
    fn pass(
        &mut self,
        ty: &str,
        hint: &str,
        lines: &str,
        values: &[&Expr],
        own: &[VarId],
    ) -> Result<String, Unprintable> {
        let (mut keys, mut spaces) = (BTreeSet::new(), BTreeSet::new());
        for value in values {
            Node::Expr(value).walk(&mut |node| match node {
                Node::Place(place) => keys.extend(place.as_var().filter(|var| !own.contains(var))),
                Node::Expr(expr) => {
                    spaces.extend(expr.as_place().into_iter().flat_map(|it| self.unit.spaces.holding(it)))
                }
                Node::Stmt(_) => {}
            });
        }
        spaces.remove(&Space::Private);
        let group = |space: &Space| {
            let at = self.unit.arrays.iter().position(|array| array.space == *space && !array.ranges.is_empty())?;
            Some(self.groups.arrays[at].as_str())
        };
        let groups = spaces.iter().map(group).collect::<Option<BTreeSet<_>>>().filter(|groups| !groups.is_empty());
        let (name, pass) = (self.printer.fresh_name(hint), format!("[&]() -> {ty} {{\n{}}}", indented(lines)));
        let Some(groups) = groups else {
            self.line(format!("{ty} {name} = {pass}();"));
            return Ok(name);
        };
        let memo = self.printer.fresh_name(&format!("{name}_memo"));
        let keys = keys.into_iter().map(|var| Ok(format!(", {}", self.printer.name(var)?)));
        let (keys, groups) = (keys.collect::<Result<String, _>>()?, Vec::from_iter(groups).join(" | "));
        self.line(format!("static hl::Memo<{ty}> {memo};"));
        self.line(format!("{ty} {name} = {}.remember({memo}, {groups}, {pass}{keys});", self.run));
        Ok(name)
    }

    pub fn ranges(&mut self, closed: &Closed) -> Result<(), Unprintable> {
        for (at, array) in self.unit.arrays.iter().enumerate() {
            let written =
                array.ranges.iter().find(|range| range.is_written).and_then(|it| it.footprint.base.ty.element());
            let numbers = written.map_or(Vec::new(), |ty| numbers(closed.program(), ty, 0));
            let head = format!("hl::Array &{} = {}.array", self.arrays[at], self.run);
            let numbers = format!("{{{}}}", numbers.join(", "));
            self.line(listed(&head, &[literal(&array.name), self.groups.arrays[at].clone(), numbers]) + ";");
            array.ranges.iter().try_for_each(|range| self.range(closed, at, range))?;
        }
        Ok(())
    }

    fn range(&mut self, closed: &Closed, at: usize, range: &Touched) -> Result<(), Unprintable> {
        let (footprint, array) = (&range.footprint, &self.unit.arrays[at]);
        let Some((start, end)) = &footprint.range else {
            return Err(Unprintable(format!("the extent of `{}` is not known", footprint.name)));
        };
        let own = counters(&footprint.walk);
        let [base, start, end] = [&footprint.base, start, end].map(|value| self.text(closed, value));
        let (base, start, end) = (base?, start?, end?);
        let head = match (&array.space, slot_of(&footprint.base)) {
            (Space::Rows(table, _), Some(slot)) => {
                let table = self.unit.arrays.iter().position(|other| other.space == **table);
                let table = table.ok_or_else(|| Unprintable(format!("the table of `{}` is not known", array.name)))?;
                let is_vector =
                    matches!(slot.kind, PlaceKind::Field(_, field) if is_vector_field(closed.program(), field, 0));
                let slot = self.text(closed, &slot.clone().address())?;
                format!(
                    "{}.use_row({}, {slot}, {}, ",
                    self.arrays[at],
                    self.arrays[table],
                    if is_vector { 2 } else { 1 }
                )
            }
            _ => format!("{}.use(", self.arrays[at]),
        };
        let walked = |line: String| {
            footprint.walk.iter().rev().fold(Stmt::verbatim(line), |inner, level| match level {
                Walk::For(counter) => Stmt::counted(counter.clone(), vec![inner]),
                Walk::When(test) => Stmt::when(test.clone(), vec![inner]),
            })
        };
        if own.is_empty() || Node::Expr(&footprint.base).mentions(&|var| own.contains(&var)) {
            return self.stmts(&[walked(format!("{head}{base}, {start}, {end}, {});", usage(range)))]);
        }

        // Many ranges of one array.
        let hull = self.printer.fresh_name("hull");
        let cover = format!("cover({hull}, {start}, {end});");
        let walk = self.printer.stmts(&[walked(cover)])?;
        let pass = format!("hl_hull {hull} = HL_EMPTY_HULL;\n{walk}return {hull};\n");
        let values: Vec<&Expr> =
            footprint.parts().into_iter().filter(|part| !std::ptr::eq(*part, &footprint.base)).collect();
        let name = self.pass("hl_hull", &format!("{}_hull", array.name), &pass, &values, &own)?;
        let usage = usage(&Touched { is_overwritten: false, ..range.clone() });
        let line =
            format!("if ({name}.hl_start < {name}.hl_end)\n\t{head}{base}, {name}.hl_start, {name}.hl_end, {usage});");
        self.stmts(&[Stmt::verbatim(line)])
    }
}
