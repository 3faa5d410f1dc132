//! Random loop nests, one for each function of a program.

mod effects;
mod scratch;
mod sweeps;

use std::fmt::Write as _;

use super::values::{Dice, Range, Scope};

const TYPES: [&str; 10] = ["int", "int", "int", "long", "double", "double", "float", "short", "unsigned char", "bool"];
const PARAMETERS: &str = "int n, int m, int d, const int *in, int *out, int *grid, struct settings *set";
const ARGUMENTS: &str = "n, m, d, in, out, grid, set";

pub struct Writer {
    dice: Dice,
    is_cpp: bool,
    names: usize,
    /// What goes before the current function, before its loop, and after its loop.
    above: String,
    before: String,
    after: String,
    /// Statements that may be written again, with `#` for a new value.
    updates: Vec<String>,
}

pub fn program(seed: u64, nests: usize, is_cpp: bool) -> String {
    let dice = Dice(fastrand::Rng::with_seed(seed));
    let (above, before, after, updates) = Default::default();
    // `j1` is a function of <math.h>.
    let mut writer = Writer { dice, is_cpp, names: 1, above, before, after, updates };
    let (mut text, mut calls) = (String::from("#include \"random.h\"\n"), String::new());
    if is_cpp {
        text += "#include <algorithm>\n#include <vector>\n";
    }
    for number in 0..nests {
        let nest = if writer.dice.one_in(8) { writer.sweep() } else { writer.nest() };
        let [above, before, after] = [&mut writer.above, &mut writer.before, &mut writer.after].map(std::mem::take);
        writer.updates.clear();
        writeln!(text, "\n{above}static void nest{number}({PARAMETERS}) {{\n{before}{nest}{after}}}").unwrap();
        let overlaps = [("counts", "counts"), ("sequence + (n > 0)", "sequence"), ("sequence", "sequence + (n > 0)")];
        let (input, output) = overlaps.get(writer.dice.below(12)).unwrap_or(&("in", "out"));
        // Only a nonzero `d` keeps the risky values safe once the input can grow.
        let call = format!("nest{number}(n, m, d, d && m < 9 ? {input} : in, {output}, grid, &settings)");
        writeln!(calls, "set_up(n, m, d), {call}, finish(\"nest{number}\", n, m);").unwrap();
    }
    let shapes = "for (int shape = 0; shape < 6; shape++) {\nint m = \"013589\"[shape] - '0' + shape / 5 * 28, d = shape % 2 * 2;";
    text + &format!("\nint main(int argc, char **argv) {{\nint n = atoi(argv[argc - 1]);\n{shapes}\n{calls}}}\n}}\n")
}

impl Writer {
    fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    fn print(&mut self, scalar: &str) {
        writeln!(self.after, "printf(\"%g \", (double){scalar});").unwrap();
    }

    /// A variable that is declared outside the nest.
    fn outer(&mut self, ty: &str, stem: &str, start: &str) -> String {
        let name = self.name(stem);
        match self.dice.below(8) {
            0 => {
                writeln!(self.above, "static {ty} {name};").unwrap();
                writeln!(self.before, "{name} = {start};").unwrap();
            }
            _ => writeln!(self.before, "{ty} {name} = {start};").unwrap(),
        }
        name
    }

    /// A variable's name and the text that declares it, which is the name alone for one declared outside.
    fn local(&mut self, scope: &Scope, ty: &str, stem: &str) -> (String, String) {
        if scope.is_callee || !self.dice.one_in(3) {
            let name = self.name(stem);
            return (name.clone(), format!("{ty} {name}"));
        }
        let name = self.outer(ty, stem, "1");
        if self.dice.one_in(4) {
            self.print(&name);
        }
        (name.clone(), name)
    }

    fn nest(&mut self) -> String {
        let mut scope = Scope { counters: vec![("i".into(), Range::N)], ..Scope::default() };
        let ty = self.dice.pick(&["int", "int", "int", "int", "long", "unsigned", "size_t", "short"]);
        let own = if self.dice.one_in(4) {
            writeln!(self.before, "{ty} i = 7;").unwrap();
            self.dice.one_in(2).then(|| self.print("i"));
            "i".into()
        } else {
            format!("{ty} i")
        };
        let is_signed = !matches!(ty, "unsigned" | "size_t");
        let (header, mut first) = match self.dice.below(18) {
            0 if is_signed => (format!("{own} = n - 1; i >= 0; i--"), String::new()),
            1 if is_signed => (format!("{own} = n - 1; i > 0; i -= 2"), String::new()),
            2 if is_signed => (format!("{own} = 1; i <= n - 2; i++"), String::new()),
            3 => (format!("{own} = d; i < n; i += {}", self.dice.pick(&["1", "2", "3", "d + 1"])), String::new()),
            4 => (format!("{own} = 0; i != n; ++i"), String::new()),
            5 => (format!("{own} = 0; i < set->n; i++"), String::new()),
            6 => ("int r = -5; r < n - 5; r++".into(), format!("{own} = r + 5;\n")),
            7 => ("const int *p = in; p < in + n; p++".into(), format!("{own} = p - in;\n")),
            8 => (format!("{ty} r = n; r > 0; r--"), format!("{own} = r - 1;\n")),
            9 => ("int r = 2147483647 - n; r < 2147483647; r++".into(), format!("{own} = 2147483646 - r;\n")),
            10 if ty != "size_t" => (format!("{own} = 0; i < n - 2L; i++"), String::new()),
            _ => (format!("{own} = 0; i < n; i++"), String::new()),
        };
        let steps = if self.dice.one_in(10) { "for (int t = 0; t < m; t++) // random\n" } else { "" };
        if steps.is_empty() && self.dice.one_in(8) {
            let (cursor, step) = (self.outer("int", "k", "0"), self.dice.pick(&["++", " += 2"]));
            self.dice.one_in(2).then(|| self.print(&cursor));
            writeln!(first, "sequence[{cursor}] = {};\n{cursor}{step};", self.dice.small(&scope)).unwrap();
        }
        scope.jumps.push("continue;".into());
        if self.dice.one_in(16) {
            let exit = self.dice.pick(&["break;", "return;", "goto end;"]);
            self.after.insert_str(0, "end:;\n");
            writeln!(first, "if ({} && i > 3) {exit}", self.dice.condition(&scope)).unwrap();
        }
        let body = if steps.is_empty() && self.dice.one_in(4) {
            let mut scope = scope.clone();
            self.scratch(&mut scope) + &self.block(&scope, 1) + &self.effect(&scope)
        } else if steps.is_empty() {
            self.block(&scope, 3)
        } else {
            self.block(&scope, 1) + "out[i] = out[i] * 3 % 7 + t;\n"
        };
        format!("{steps}for ({header}) {{ {}\n{first}{body}}}\n", if steps.is_empty() { "// random" } else { "" })
    }

    /// Some statements, and then one that uses their results.
    fn block(&mut self, scope: &Scope, depth: usize) -> String {
        let mut scope = scope.clone();
        let count = self.dice.below(depth + 1) + usize::from(depth == 3);
        let statements: String = (0..count).map(|_| self.statement(&mut scope, depth) + "\n").collect();
        let last = if depth < 3 && !self.dice.one_in(3) { self.assignment(&scope) } else { self.effect(&scope) };
        statements + &last + "\n"
    }

    fn statement(&mut self, scope: &mut Scope, depth: usize) -> String {
        match self.dice.below(27) {
            0..=5 if depth > 0 => {
                let start = if self.dice.one_in(2) { self.scalar(scope) } else { String::new() };
                start + &self.repeat(scope, depth - 1)
            }
            6 | 7 if depth > 0 => {
                let (condition, then) = (self.dice.condition(scope), self.block(scope, depth - 1));
                let otherwise = self.dice.one_in(3).then(|| format!(" else {{\n{}}}", self.block(scope, depth - 1)));
                format!("if ({condition}) {{\n{then}}}{}", otherwise.unwrap_or_default())
            }
            8 => format!("if ({}) {}", self.dice.condition(scope), self.dice.pick(&scope.jumps)),
            9 if scope.loops > 0 => format!("if ({}) {}", self.dice.condition(scope), self.dice.pick(&scope.jumps)),
            10 => self.array(scope),
            11 => {
                let ((condition, value), target) = (self.dice.risky(scope), self.scalar(scope));
                format!("{target}if ({condition}) {} += {value};", scope.scalars[scope.scalars.len() - 1])
            }
            12 if depth > 0 && self.dice.one_in(2) => {
                let [a, b, c] = [(); 3].map(|()| self.assignment(scope));
                let value = self.dice.value(scope, 1);
                format!("switch ({value} & 3) {{\ncase 0: {{ {a} }} break;\ncase 1: {{ {b} }}\ndefault: {{ {c} }}\n}}")
            }
            13 if depth > 0 && !scope.is_callee => self.call(scope),
            14 | 15 => self.effect(scope),
            16 => self.assignment(scope),
            17 | 18 if depth > 0 => self.search(scope),
            20..=23 if depth > 1 && !scope.has_long_loop => self.pairs(scope),
            19 if !scope.is_callee => self.walk(scope),
            24 if !scope.is_callee && scope.loops == 0 && !scope.has_long_loop => self.scratch(scope),
            _ => self.scalar(scope),
        }
    }

    fn scalar(&mut self, scope: &mut Scope) -> String {
        let (ty, value) =
            (self.dice.pick(&TYPES), if self.dice.one_in(3) { "0".into() } else { self.dice.small(scope) });
        if self.dice.one_in(12) && !scope.is_callee {
            scope.scalars.push("set->last".into());
            return format!("set->last = {value};\n");
        }
        if self.dice.one_in(12) {
            let name = self.name("pair");
            scope.scalars.extend([format!("{name}.a"), format!("{name}.b")]);
            return format!("struct pair {name} = {{{value}, 2.0}};\n");
        }
        let (name, declared) = self.local(scope, ty, "t");
        scope.scalars.push(name);
        format!("{declared} = {value};\n")
    }

    fn array(&mut self, scope: &mut Scope) -> String {
        let (name, ty, index) = (self.name("a"), self.dice.pick(&TYPES), self.name("e"));
        let (declaration, element, range) = match self.dice.below(8) {
            0 if !scope.is_callee => (String::new(), "spare[#]".into(), Range::M),
            1 if self.is_cpp => (format!("std::vector<int> {name}(m);"), format!("{name}[#]"), Range::M),
            1 => (format!("{ty} {name}[m + 1];"), format!("{name}[#]"), Range::M),
            2 | 3 => (format!("{ty} {name}[40];"), format!("{name}[#]"), Range::M),
            4 => (format!("{ty} {name}[2][4];"), format!("{name}[1][#]"), Range::Four),
            _ => (format!("{ty} {name}[4];"), format!("{name}[#]"), Range::Four),
        };
        let mut inner = scope.clone();
        inner.counters.push((index.clone(), range));
        let (size, value) = (if range == Range::M { "m" } else { "4" }, self.dice.small(&inner));
        let fill =
            format!("for (int {index} = 0; {index} < {size}; {index}++) {} = {value};", element.replace('#', &index));
        scope.arrays.push((element.clone(), range));
        if scope.is_callee || self.dice.one_in(2) {
            return format!("{declaration}\n{fill}");
        }
        writeln!(self.before, "{declaration}").unwrap();
        if self.dice.one_in(3) {
            let (each, element) = (format!("for (int e = 0; e < {size}; e++)"), element.replace('#', "e"));
            writeln!(self.before, "{each} {element} = 0;").unwrap();
            writeln!(self.after, "{each}").unwrap();
            self.print(&element);
        }
        fill
    }

    /// An inner loop that finds an extreme and where it is.
    fn search(&mut self, scope: &mut Scope) -> String {
        let (ty, test) = (self.dice.pick(&["int", "double"]), self.dice.pick(&["<", "<=", ">", ">="]));
        let [(best, own_best), (at, own_at)] =
            [(ty, "best"), ("int", "at")].map(|(ty, stem)| self.local(scope, ty, stem));
        let (size, range) = if scope.has_long_loop || self.dice.one_in(2) { ("m", Range::M) } else { ("n", Range::N) };
        let (j, mut inner) = (self.name("j"), scope.clone());
        inner.counters.push((j.clone(), range));
        inner.has_long_loop = true;
        inner.jumps = vec!["continue;".into()];
        inner.scalars.retain(|_| self.dice.one_in(8));
        let depth = self.dice.below(2);
        let (first, value) = (self.statement(&mut inner, depth), self.dice.small(&inner));
        scope.scalars.extend([best.clone(), at.clone()]);
        format!(
            "{own_best} = 1;\n{own_at} = -1;\nfor (int {j} = 0; {j} < {size}; {j}++) {{\n{first}\n{ty} v = {value} % 5;\n\
             if (v {test} {best}) {{ {best} = v; {at} = {j}; }}\n}}"
        )
    }

    /// Inner loops that read every record, or one row again and again, which rewrites may copy first.
    fn pairs(&mut self, scope: &mut Scope) -> String {
        let (start, [j, k]) = (self.scalar(scope), ["j", "k"].map(|stem| self.name(stem)));
        let (sum, mut inner) = (scope.scalars[scope.scalars.len() - 1].clone(), scope.clone());
        let first = self.dice.pick(&["0", "0", "1", "i", "i + 1"]);
        let mut header = format!("for (int {j} = {first}; {j} < {}; {j}++) {{\n", self.dice.pick(&["n", "n", "n - 1"]));
        inner.counters.push((j.clone(), Range::N));
        inner.jumps = vec!["continue;".into(), "break;".into()];
        inner.has_long_loop = true;
        let mut value = format!("cells[{j}].x - (int)cells[{j}].w");
        let has_rows = self.dice.one_in(2);
        if has_rows {
            writeln!(header, "for (int {k} = {}; {k} < m; {k}++) {{", self.dice.below(2)).unwrap();
            value = format!("table[i * m + {k}] - table[{j} * m + {k}]");
            inner.counters.push((k, Range::M));
        }
        let skip = self.dice.pick(&[String::new(), format!("if ({j} == i) continue;\n"), format!("if ({j} != d)\n")]);
        let more = if self.dice.one_in(2) { self.statement(&mut inner, 0) } else { String::new() };
        format!("{start}{header}{skip}{sum} += {value};\n{more}\n}}{}", if has_rows { "}" } else { "" })
    }

    /// An inner loop that fills a row through a cursor.
    fn walk(&mut self, scope: &mut Scope) -> String {
        let (j, mut inner) = (self.name("j"), scope.clone());
        inner.counters.push((j.clone(), Range::M));
        let (ty, start, element, step, place) = self.dice.pick(&[
            ("int", "i * m", "grid[@]", "++", "@ - i * m"),
            ("long", "m - 1", "rows[i][@]", "--", "@"),
            ("int *", "grid + i * m", "*@", "++", "@ - grid - i * m"),
        ]);
        let (cursor, own) = if ty == "int *" { (self.name("q"), String::new()) } else { self.local(scope, ty, "k") };
        let (own, left) = (if own.is_empty() { format!("{ty}{cursor}") } else { own }, self.name("t"));
        let value = self.dice.small(&inner);
        scope.scalars.push(left.clone());
        format!("{own} = {start};\nfor (int {j} = 0; {j} < m; {j}++) {{ {element} += {value}; @{step}; }}\nint {left} = {place};")
            .replace('@', &cursor)
    }

    fn call(&mut self, scope: &mut Scope) -> String {
        let (function, result) = (self.name("callee"), self.name("t"));
        let inner = Scope {
            counters: vec![("i".into(), Range::N)],
            scalars: vec!["given".into()],
            jumps: vec!["return given;".into(), "return 5;".into()],
            has_long_loop: true,
            is_callee: true,
            ..Scope::default()
        };
        let body = format!("{{\n{}return given % 97;\n}}", self.block(&inner, 2));
        let (row, given) = (self.dice.index(scope, Range::N).unwrap_or_default(), self.dice.small(scope));
        scope.scalars.push(result.clone());
        if self.is_cpp && self.dice.one_in(2) {
            writeln!(self.before, "auto {function} = [&](int i, int given) -> int {body};").unwrap();
            return format!("int {result} = {function}({row}, {given});");
        }
        writeln!(self.above, "static int {function}({PARAMETERS}, int i, int given) {body}").unwrap();
        format!("int {result} = {function}({ARGUMENTS}, {row}, {given});")
    }

    fn repeat(&mut self, scope: &Scope, depth: usize) -> String {
        let mut inner = scope.clone();
        let ty = self.dice.pick(&["int", "int", "int", "int", "long", "short"]);
        let (j, own) = self.local(scope, ty, "j");
        let upward = |start: &str, end: &str| format!("for ({own} = {start}; {j} < {end}; {j}++) {{");
        let (header, range) = match self.dice.below(18) {
            0 | 1 if !scope.has_long_loop => (upward("0", "n"), Range::N),
            2 if !scope.has_long_loop => (upward(self.dice.pick(&["i", "i + 1"]), "n"), Range::N),
            3 if !scope.has_long_loop => (upward("0", self.dice.pick(&["(int)i", "pick[i]"])), Range::N),
            4 | 5 => (upward("0", self.dice.pick(&["3", "4", "(in[i] & 3)", "d"])), Range::Four),
            6 => (format!("for ({own} = -d; {j} <= d; {j}++) {{"), Range::Any),
            7 => (format!("for ({own} = -1; {j} <= 1; {j}++) {{"), Range::Any),
            8 => (upward("in[i]", "cells[i].y"), Range::Any),
            9 => (format!("for ({own} = m - 1; {j} >= 0; {j} -= {}) {{", self.dice.pick(&[1, 2])), Range::M),
            10 => (format!("{own} = {} & 15;\nwhile ({j} > 0) {{\n{j} /= 2;", self.dice.value(scope, 1)), Range::Any),
            11 => (upward("0", &format!("m && {}", self.dice.condition(scope))), Range::M),
            12 => {
                (upward(self.dice.pick(&["1", "0"]), self.dice.pick(&["m - 1", "set->m", "MIN(m, (int)i)"])), Range::M)
            }
            13 => (format!("for (unsigned {j} = 0; {j} < m - 1L; {j}++) {{"), Range::M),
            14 if self.dice.one_in(2) => (format!("for (size_t {j} = m; {j}-- > 0;) {{"), Range::M),
            _ => (upward("0", "m"), Range::M),
        };
        inner.counters.push((j, range));
        inner.has_long_loop |= range == Range::N || scope.loops > 0;
        inner.loops += 1;
        inner.jumps.push("break;".into());
        inner.jumps.push("continue;".into());
        if self.dice.one_in(10) {
            let label = self.name("out");
            inner.jumps.push(format!("goto {label};"));
            return format!("{{\n{header}\n{}}}\n{label}:;\n}}", self.block(&inner, depth));
        }
        format!("{header}\n{}}}", self.block(&inner, depth))
    }

    fn assignment(&mut self, scope: &Scope) -> String {
        let element = self.dice.element(scope).filter(|_| self.dice.one_in(2));
        let Some(target) = element.or_else(|| (!scope.scalars.is_empty()).then(|| self.dice.pick(&scope.scalars)))
        else {
            return self.effect(scope);
        };
        let value = self.dice.small(scope);
        match self.dice.below(7) {
            0 => format!("{target} = {value};"),
            1 => format!("{target} = ((int){target} * 3 + {value}) % 89;"),
            2 => format!("if ({value} > {target}) {target} = {value};"),
            _ => format!("{target} += {value};"),
        }
    }
}
