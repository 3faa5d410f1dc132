//! Statements whose results outlive the iteration.

use std::fmt::Write as _;

use super::{TYPES, Writer};
use crate::generated::values::{Range, Scope};

impl Writer {
    pub(super) fn effect(&mut self, scope: &Scope) -> String {
        if scope.is_callee {
            return format!("given += {};", self.dice.small(scope));
        }
        let mut value = self.dice.small(scope);
        if let Some(latest) = scope.scalars.last().filter(|_| !self.dice.one_in(4)) {
            value = format!("({value} + (int){latest}) % {}", self.dice.pick(&[5, 97]));
        }
        let update = match self.dice.below(12) {
            0 if !self.updates.is_empty() => self.dice.pick(&self.updates),
            1 | 2 => self.reduction(),
            3 | 4 => return self.selection(scope, &value),
            5 => return self.histogram(scope, &value),
            6 if self.dice.one_in(2) => return self.near_miss(scope, &value),
            _ => return self.store(scope, &value),
        };
        self.updates.push(update.clone());
        update.replace('#', &format!("({value})"))
    }

    fn store(&mut self, scope: &Scope, value: &str) -> String {
        let target = match (self.dice.below(14), self.dice.counter(scope, Range::M)) {
            (0..=2, Some(j)) => format!("grid[i * m + {j}]"),
            (3 | 4, Some(j)) => format!("rows[i][{j}]"),
            (5, Some(j)) => format!("grid[{j} * n + i]"),
            (6, _) => self.dice.pick(&["bytes[i]", "marks[i]"]).into(),
            (7, _) => format!("moved[i].{}", self.dice.pick(&["x", "y", "w", "v[1]"])),
            (8 | 9, _) => "reals[i]".into(),
            (10, _) if self.dice.one_in(2) => "out[order[i]]".into(),
            (10, _) => format!("out[{}]", self.dice.index(scope, Range::N).unwrap_or_default()),
            _ => "out[i]".into(),
        };
        format!("{target} {} {value};", self.dice.pick(&["=", "+="]))
    }

    /// Much like a store or a reduction, but mostly with a dependence between iterations.
    fn near_miss(&mut self, scope: &Scope, value: &str) -> String {
        let (ty, other) = (self.dice.pick(&TYPES), self.dice.index(scope, Range::N).unwrap_or_default());
        let update = self.dice.pick(&[
            "out[i] = (out[$] + #) % 97;",
            "if (i + d < n) out[i] = out[i + d] % 97 + #;",
            "if (2 * i + 1 < n) out[2 * i] = out[2 * i + 1] % 97 + #;",
            "out[(unsigned char)(i * 64) % n] = #;",
            "if ((signed char)(i * 8) >= 0 && (signed char)(i * 8) < n) out[(signed char)(i * 8)] = #;",
            "*((char *)out + 4 * (n - 1 - i)) = #;",
            "shifted[(int)i % 13 - 3] = bins[i & 15] % 97 + #;",
            "if (i < 13) shifted[i] = bins[i + 3 - d] % 97 + #;",
            "{ out[i] = (int)@; @ = #; }",
            "{ if (# > 2) @ = i % 97; out[i] = (int)@; }",
            "{ @ += #; out[i] = (int)@; }",
            "@ = # - @;",
            "@ = (short)(@ + #) / 2;",
            "@ = (signed char)((int)@ + #);",
            "if (@ < 50) @ += #;",
            "if (# > 2) @ = 0; else @ += 1;",
            "if (# > 2) @ += 3; else @ = (int)@ ^ 5;",
        ]);
        let carried = if update.contains('@') { self.outer(ty, "carried", "1") } else { String::new() };
        if !carried.is_empty() {
            self.print(&carried);
        }
        format!("{{ {update} }}").replace('@', &carried).replace('$', &other).replace('#', &format!("({value})"))
    }

    pub(super) fn reduction(&mut self) -> String {
        let (ty, start, update) = self.dice.pick(&[
            ("long", "5", "@ += #;"),
            ("double", "0", "@ = @ - #;"),
            ("int", "0", "if (# > 2) @++;"),
            ("short", "0", "if (# > 2) @ = # + @;"),
            ("unsigned long", "1", "@ += (unsigned long)# << 40;"),
            ("signed char", "0", "@ -= #;"),
            ("unsigned", "7", "if ((unsigned)# > @) @ = #;"),
            ("long", "0", "@ |= 1L << (# & 31) << 9;"),
            ("unsigned char", "9", "@ += #;"),
            ("unsigned", "3", "@ *= # | 1;"),
            ("int", "0", "@ ^= #;"),
            ("int", "-1", "@ &= # | 64;"),
            ("int", "50", "@ = MIN(@, #);"),
            ("double", "-1", "@ = fmax(@, #);"),
            ("int", "4", "if (# == 3) @ = 1;"),
            ("bool", "true", "if (# == 3) @ = false;"),
            ("int", "4", "@ = @ && # != 3;"),
            ("int", "0", "@ = @ || # == 3;"),
            ("int", "-1", "if (# == 3) @ = i;"),
            ("long", "0", "{ long old = @; int more = #; reals[i] += more; @ = old + more; }"),
        ]);
        if update == "@ += #;" && self.dice.one_in(2) {
            return update.replace('@', self.dice.pick(&["set->total", "bins[0]", "bins[d]"]));
        }
        let total = self.outer(ty, "total", start);
        self.print(&total);
        update.replace('@', &total)
    }

    fn selection(&mut self, scope: &Scope, value: &str) -> String {
        let (ty, test) = (self.dice.pick(&["int", "double", "float"]), self.dice.pick(&["<", "<=", ">", ">="]));
        let is_odd = ty != "int" && self.dice.one_in(2);
        let value = if is_odd {
            format!("real[{}]", self.dice.index(scope, Range::N).unwrap_or_default())
        } else {
            value.into()
        };
        let start = self.dice.pick(&["0", "2", "-4", "4"]);
        let (best, own) = (self.outer(ty, "best", start), self.name("v"));
        self.print(&best);
        let mut companions = String::new();
        for _ in 0..self.dice.below(3) {
            let at = self.outer("int", "at", "-1");
            self.print(&at);
            write!(companions, " {at} = {};", self.dice.pick(&scope.counters).0).unwrap();
        }
        let wins = format!("{own} {test} {best}");
        let update = match self.dice.below(6) {
            0 => format!("if ({wins}) {{{companions} }} {best} = {wins} ? {own} : {best};"),
            1 => format!("bool wins = {wins}; reals[i] += 1; if (wins) {{ {best} = {own};{companions} }}"),
            _ => format!("if ({wins}) {{ {best} = {own};{companions} }}"),
        };
        format!("{{ {ty} {own} = {value}; {update} }}")
    }

    fn histogram(&mut self, scope: &Scope, value: &str) -> String {
        let element = match (self.dice.below(5), self.dice.index(scope, Range::M)) {
            (0 | 1, Some(column)) => format!("columns[{column}]"),
            (2, _) => format!("counts[{}]", self.dice.pick(&["pick[i]", "i / 2"])),
            (3, _) => "bins[in[i] & 15]".into(),
            _ => format!("bins[{} & 15]", self.dice.value(scope, 1)),
        };
        match self.dice.below(8) {
            0 => format!("{element} |= {value};"),
            1 => format!("if ({value} > {element}) {element} = {value};"),
            _ => format!("{element} += {value};"),
        }
    }
}
