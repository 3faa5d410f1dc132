//! A sweep over a grid in which each cell needs its neighbours' new values, as in a triangular solve. At best it runs
//! as a wavefront, and some of the neighbours rule that out.

use std::fmt::Write as _;

use super::{ARGUMENTS, PARAMETERS, Writer};
use crate::generated::values::{Range, Scope};

impl Writer {
    pub(super) fn sweep(&mut self) -> String {
        let (cell, weights) = (self.field(), self.name("weights"));
        let scope = Scope { counters: vec![("i".into(), Range::N), ("j".into(), Range::M)], ..Scope::default() };
        let at = |row: &str, column: &str| cell.replace('@', row).replace('$', column);
        let columns = self.interior("j", "m");
        let mut passes = Vec::new();
        let has_weights = self.dice.one_in(2);
        if has_weights {
            writeln!(self.above, "static int {weights}[40];").unwrap();
            passes.push(format!("{columns} {weights}[j] = {};", self.dice.small(&scope)));
        }
        for _ in 0..=self.dice.below(2) {
            let mut sum = match has_weights {
                true => format!("{weights}[{}]", self.dice.pick(&["j", "j", "j", "j", "j", "j - 1", "j + 1"])),
                false => self.dice.small(&scope),
            };
            for factor in 2..self.dice.below(3) + 4 {
                let (row, column) = self.neighbour();
                write!(sum, " + {factor} * (int){}", at(row, column)).unwrap();
            }
            let own = at("i", "j");
            let body = match self.dice.below(6) {
                0 => format!("if ({}) {own} = ({sum}) % 97;", self.dice.condition(&scope)),
                1 => format!(
                    "int two[2] = {{{sum}, j}};\nfor (int k = 0; k < 2; k++) {own} = ((int){own} + two[k]) % 97;"
                ),
                _ => format!("{own} = ({sum}) % 97;"),
            };
            let header = if self.dice.one_in(5) { self.interior("j", "m") } else { columns.clone() };
            passes.push(format!("{header} {{\n{body}\n}}"));
        }
        let mut body = String::new();
        for pass in passes {
            if self.dice.one_in(2) {
                writeln!(body, "{pass}").unwrap();
                continue;
            }
            let function = self.name("pass");
            writeln!(self.above, "static void {function}({PARAMETERS}, int i) {{\n{pass}\n}}").unwrap();
            writeln!(body, "{function}({ARGUMENTS}, i);").unwrap();
        }
        if self.dice.one_in(5) {
            let total = self.reduction().replace('#', &format!("((int){} % 97)", at("i", "j")));
            writeln!(body, "{columns} {{ {total} }}").unwrap();
        }
        format!("{} {{ // random\n{body}}}\n", self.interior("i", "n"))
    }

    /// A cell, with `@` for its row and `$` for its column.
    fn field(&mut self) -> String {
        let (ty, name) = (self.dice.pick(&["int", "double"]), self.name("field"));
        let (sizes, cell) = match self.dice.below(6) {
            0 | 1 => return "grid[(@) * m + ($)]".into(),
            2 => return "rows[@][$]".into(),
            3 => ("[131][40][2]", format!("{name}[@][$][1]")),
            _ => ("[131][40]", format!("{name}[@][$]")),
        };
        let (each, own) =
            ("for (int i = 0; i < n; i++) for (int j = 0; j < m; j++)", cell.replace('@', "i").replace('$', "j"));
        writeln!(self.above, "static {ty} {name}{sizes};").unwrap();
        writeln!(self.before, "{each} {own} = table[i * m + j];").unwrap();
        writeln!(self.after, "{each} grid[i * m + j] = (int){own};").unwrap();
        cell
    }

    fn interior(&mut self, counter: &str, size: &str) -> String {
        match self.dice.one_in(3) {
            true => format!("for (int {counter} = {size} - 2; {counter} >= 1; {counter}--)"),
            false => format!("for (int {counter} = 1; {counter} < {size} - 1; {counter}++)"),
        }
    }

    fn neighbour(&mut self) -> (&'static str, &'static str) {
        let far = ["m - 1 - j", "0", "j - 1 + d", "(wide[j] + 9) % m"];
        match self.dice.below(12) {
            0 => (self.dice.pick(&["i - 1", "i + 1", "pick[i]"]), self.dice.pick(&far)),
            1 | 2 => (self.dice.pick(&["i - 1", "i + 1"]), self.dice.pick(&["j - 1", "j + 1"])),
            _ => self.dice.pick(&[("i - 1", "j"), ("i + 1", "j"), ("i", "j - 1"), ("i", "j + 1")]),
        }
    }
}
