//! A scratch array that one callee fills and another reads. About half the time something is slightly off, so that an
//! iteration sees what an earlier one left, or the program reads the array afterwards.

use std::fmt::Write as _;

use super::{ARGUMENTS, PARAMETERS, Writer};
use crate::generated::values::{Range, Scope};

/// In these, `@[e]` is an element and `#` a value.
const WHOLE_FILLS: [&str; 7] = [
    "for (int e = 0; e < m; e++) @[e] = #;",
    "for (int e = m - 1; e >= 0; e--) @[e] = #;",
    "if (m > 0) @[0] = given;\nfor (int e = 1; e < m; e++) @[e] = ((int)@[e - 1] + #) % 97;",
    "for (int e = 0; e < m; e += 2) @[e] = #;\nfor (int e = 1; e < m; e += 2) @[e] = given;",
    "for (int e = 0; e < m; e++) @[e] = 0;\nfor (int e = 0; e < m; e++) @[m - 1 - e] += #;",
    "for (int e = 0; e < m; e++) if (in[i] > e) @[e] = #; else @[e] = given;",
    "for (int e = 1; e < m - 1; e++) @[e] = #;\nif (m > 0) @[0] = @[m - 1] = given;",
];
const PARTIAL_FILLS: [&str; 11] = [
    "for (int e = 1; e < m; e++) @[e] = #;",
    "for (int e = 0; e < m - 1; e++) @[e] = #;",
    "for (int e = d; e < m; e++) @[e] = #;",
    "for (int e = 0; e < m; e += d + 1) @[e] = #;",
    "for (int e = 0; e < MIN(m, n - i); e++) @[e] = #;",
    "for (int e = i % 3; e < m; e++) @[e] = #;",
    "for (int e = 0; e < m; e++) if (in[i] + e != 3) @[e] = #;",
    "for (int e = 0; e < m; e++) { if (in[i] == e) break; @[e] = #; }",
    "if (in[i] > 5) return;\nfor (int e = 0; e < m; e++) @[e] = #;",
    "for (int e = 0; e < m; e++) @[e] = ((int)@[e + 1 < m ? e + 1 : e] + #) % 97;",
    "for (int e = 0; e < m; e++) @[(e + wide[e] + 9 + i) % m] = #;",
];
const READS: [&str; 6] = [
    "for (int e = 0; e < m; e++) given = (given * 3 + (int)@[e]) % 97;",
    "for (int e = 0; e < m; e++) given += (int)@[e] % 97;",
    "for (int e = 1; e < m - 1; e++) given += (int)(@[e - 1] - @[e + 1]) % 97;",
    "for (int e = 0; e < MIN(m, i); e++) given += (int)@[e] % 97;",
    "if (m > 0) given += (int)@[(in[i] & 7) % m];",
    "for (int e = m - 2; e >= 0; e--) @[e] = (int)(@[e] + @[e + 1]) % 97;\nif (m > 0) given += (int)@[0];",
];

impl Writer {
    pub(super) fn scratch(&mut self, scope: &mut Scope) -> String {
        let [fill, read, result] = ["fill", "read", "t"].map(|stem| self.name(stem));
        let (ty, array, is_global) = self.storage();
        let is_passed = !is_global || self.dice.one_in(3);
        let (parameter, argument, inside) = match is_passed {
            true => (format!(", {ty} *work"), format!(", {array}"), "work"),
            false => (String::new(), String::new(), array.as_str()),
        };
        let inner = Scope {
            counters: vec![("i".into(), Range::N), ("e".into(), Range::M)],
            scalars: vec!["given".into()],
            ..Scope::default()
        };
        let fills = if self.dice.one_in(3) { &PARTIAL_FILLS[..] } else { &WHOLE_FILLS };
        let mut filling = self.dice.pick(fills).replace('@', inside).replace('#', &self.dice.small(&inner));
        let mut reading = self.dice.pick(&READS).replace('@', inside);
        if self.dice.one_in(3) {
            let handed = self.name("handed");
            writeln!(self.above, "static {ty} {handed};").unwrap();
            filling += &format!("\n{}{handed} = given;", self.dice.pick(&["", "", "", "if (in[i] > 0) "]));
            reading += &format!("\ngiven += (int){handed};");
        }
        let parameters = format!("{PARAMETERS}, int i, int given{parameter}");
        writeln!(self.above, "static void {fill}({parameters}) {{\n{filling}\n}}").unwrap();
        writeln!(self.above, "static int {read}({parameters}) {{\n{reading}\nreturn given % 97;\n}}").unwrap();

        let call =
            |function: &str, row: &str, given: &str| format!("{function}({ARGUMENTS}, {row}, {given}{argument})");
        let (filled, used) = (call(&fill, "i", &self.dice.small(scope)), call(&read, "i", "1"));
        let shown = format!("if (n > 0) printf(\"%d \", {});\n", call(&read, "n - 1", "1"));
        match self.dice.below(8) {
            0 => self.after += &shown,
            // The function is called several times, and sees here what the last call left.
            1 => self.before += &shown,
            2 => writeln!(self.after, "if (n > 0) {{ {}; {shown} }}", call(&fill, "0", "2")).unwrap(),
            _ => {}
        }
        let condition = self.dice.condition(scope);
        scope.scalars.push(result.clone());
        match self.dice.below(12) {
            0 => format!("int {result} = {used};\n{filled};\n"),
            1 => format!("if ({condition}) {filled};\nint {result} = {used};\n"),
            2 => format!("int {result} = 0;\nif ({condition}) {{ {filled}; {result} = {used}; }}\n"),
            3 => format!("int {result} = 0;\nfor (int round = 0; round < d; round++) {filled};\n{result} = {used};\n"),
            _ => format!("{filled};\nint {result} = {used};\n"),
        }
    }

    /// The type of at least `m` elements that have values, their array, and whether callees can name it.
    fn storage(&mut self) -> (&'static str, String, bool) {
        let (ty, name) = (self.dice.pick(&["int", "int", "double", "double", "float", "long"]), self.name("work"));
        let (above, before, array) = match self.dice.below(9) {
            0 => return ("int", self.dice.pick(&["spare", "spare", "columns"]).into(), true),
            1 => ("", "$ @[40] = {0};", "@"),
            2 => ("", "static $ @[40];", "@"),
            3 => ("static $ *@;", "free(@), @ = ($ *)calloc(m + 1, sizeof($));", "@"),
            4 => ("static struct { int other; $ values[40]; } @;", "", "@.values"),
            5 => ("static $ @[3][40];", "", self.dice.pick(&["@[1]", "@[d]"])),
            6 => ("static $ @_block[43], *@ = @_block + 3;", "", "@"),
            _ => (self.dice.pick(&["static $ @[40];", "$ @[40];"]), "", "@"),
        };
        let written = |text: &str| text.replace('$', ty).replace('@', &name);
        writeln!(self.above, "{}", written(above)).unwrap();
        writeln!(self.before, "{}", written(before)).unwrap();
        (ty, written(array), !above.is_empty())
    }
}
