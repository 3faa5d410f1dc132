//! Random subscripts, conditions and values. Subscripts stay in range and values stay small, so that the programs have
//! no undefined behaviour and every sum is exact.

use fastrand::Rng;

const INTEGERS: [&str; 8] =
    ["signed char", "unsigned char", "short", "unsigned short", "int", "unsigned", "long", "unsigned long"];

/// What a counter stays within.
#[derive(Clone, Copy, PartialEq)]
pub enum Range {
    /// `0..n`, which is not empty inside the outer loop.
    N,
    /// `0..m`
    M,
    /// `0..4`
    Four,
    /// Anything small, negative too.
    Any,
}

/// What a statement can use.
#[derive(Clone, Default)]
pub struct Scope {
    /// The first is `i`, the outer loop's.
    pub counters: Vec<(String, Range)>,
    /// Scalars that have a value and may be assigned.
    pub scalars: Vec<String>,
    /// Arrays that have values, with the range of their subscripts.
    pub arrays: Vec<(String, Range)>,
    /// Statements that jump out.
    pub jumps: Vec<String>,
    pub loops: usize,
    pub has_long_loop: bool,
    pub is_callee: bool,
}

pub struct Dice(pub Rng);

impl Dice {
    pub fn below(&mut self, count: usize) -> usize {
        self.0.usize(..count)
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    pub fn counter(&mut self, scope: &Scope, range: Range) -> Option<String> {
        let fitting: Vec<_> = scope.counters.iter().filter(|it| range == Range::Any || it.1 == range).collect();
        (!fitting.is_empty()).then(|| self.pick(&fitting).0.clone())
    }

    fn any_counter(&mut self, scope: &Scope) -> String {
        format!("(int){}", self.pick(&scope.counters).0)
    }

    /// `None` for `M` outside a loop over it, where it may be empty.
    pub fn index(&mut self, scope: &Scope, range: Range) -> Option<String> {
        let (size, counter) = match range {
            Range::N => ("n", self.counter(scope, range)?),
            Range::M => ("m", self.counter(scope, range)?),
            _ => {
                let fixed = self.pick(&["0".into(), "3".into(), "in[i] & 3".into(), "i % 4".into()]);
                return self.counter(scope, Range::Four).filter(|_| !self.one_in(4)).or(Some(fixed));
            }
        };
        let shift =
            if self.one_in(2) { self.pick(&["1", "-1", "2", "-3", "d"]).into() } else { self.any_counter(scope) };
        Some(match self.below(16) {
            0 | 1 => format!("clamp((int){counter} + {shift}, {size})"),
            2 => format!("({counter} + 1) % {size}"),
            3 => format!("({counter} + {size} - 1) % {size}"),
            4 => format!("{size} - 1 - {counter}"),
            5 => format!("{counter} > 0 ? {counter} - 1 : {size} - 1"),
            6 => self.pick(&["0".into(), format!("{size} - 1"), format!("{counter} / 2")]),
            7 if range == Range::N => format!("pick[{counter}]"),
            _ => counter,
        })
    }

    /// An element of the input, as an `int`; below 10 unless the output overlaps it.
    pub fn input(&mut self, scope: &Scope) -> String {
        let row = self.index(scope, Range::N).unwrap_or_default();
        match (self.below(12), self.index(scope, Range::M)) {
            (0 | 1, Some(column)) => format!("wide[{column}]"),
            (2..=4, Some(column)) => format!("table[({row}) * m + ({column})]"),
            (5 | 6, Some(column)) => format!("table[({column}) * n + ({row})]"),
            (0 | 7, _) => format!("cells[{row}].{}", self.pick(&["x", "y", "v[0]"])),
            (1, _) => format!("(int)cells[{row}].w"),
            (8, _) => self.pick(&[format!("set->in[{row}]"), "set->bias".into()]),
            _ => format!("in[{row}]"),
        }
    }

    /// A condition, and a value that is only safe under it.
    pub fn risky(&mut self, scope: &Scope) -> (String, String) {
        let (row, value) = (self.counter(scope, Range::N).unwrap_or_default(), self.input(scope));
        let shift = self.any_counter(scope);
        match self.below(8) {
            0 => ("d != 0".into(), format!("{} / d", self.pick(&[value, "m".into()]))),
            1 => (format!("{value} != 0"), format!("50 / {value}")),
            2 => ("maybe".into(), "*maybe".into()),
            3 => (format!("{row} + 1 < n"), format!("in[{row} + 1]")),
            4 => (format!("{row} >= 2"), format!("in[{row} - 2]")),
            5 => (format!("{value} + 20 * d > 9"), self.pick(&["*maybe", "9 / d"]).into()),
            6 => {
                (format!("(int){row} + {shift} >= 0 && (int){row} + {shift} < n"), format!("in[(int){row} + {shift}]"))
            }
            _ => (format!("{row} < m"), self.pick(&[format!("wide[{row}]"), "wide[0]".into()])),
        }
    }

    pub fn condition(&mut self, scope: &Scope) -> String {
        let test = self.pick(&["<", "<=", ">", ">=", "==", "!="]);
        let counter = self.pick(&scope.counters).0;
        match self.below(13) {
            0 | 1 => format!("{counter} {test} {}", self.pick(&["0", "1", "2", "n - 1", "n - 2", "m - 1", "d"])),
            2 => format!("{counter} {} i", self.pick(&["!=", "!=", "==", "<"])),
            3 => self.pick(&["d", "m > 2", "d == 0"]).into(),
            4 => format!("({} {} {})", self.condition(scope), self.pick(&["&&", "||"]), self.condition(scope)),
            5 => format!(
                "{}(real[{}] {test} 0.5)",
                self.pick(&["", "!"]),
                self.index(scope, Range::N).unwrap_or_default()
            ),
            6 => format!("({} & 1)", self.value(scope, 0)),
            _ => format!("{} {test} {}", self.value(scope, 1), self.below(5)),
        }
    }

    /// An `int`.
    pub fn value(&mut self, scope: &Scope, depth: usize) -> String {
        if depth == 0 {
            return self.leaf(scope);
        }
        let left = self.value(scope, depth - 1);
        match self.below(12) {
            0..=3 => format!("({left} {} {})", self.pick(&["+", "+", "-", "^"]), self.value(scope, depth - 1)),
            4 | 5 => format!("({left} % 32 * {})", self.input(scope)),
            6 => format!("({} ? {left} : {})", self.condition(scope), self.leaf(scope)),
            7 => {
                let (condition, value) = self.risky(scope);
                format!("({condition} ? {value} : {left})")
            }
            8 => format!("abs({left})"),
            9 => self.mixed(&left, scope),
            _ => left,
        }
    }

    /// An operation on integers of any two types, whose result is an `int` below 100.
    fn mixed(&mut self, left: &str, scope: &Scope) -> String {
        let [first, second, result] = [(); 3].map(|()| self.pick(&INTEGERS));
        let (a, b) = (format!("({first})({left} % 97)"), format!("({second})({} % 97)", self.leaf(scope)));
        let operation = match self.below(7) {
            0 => format!("{a} * (long)(short){b} % 1000003"),
            1 => format!("{a} {} ({b} | 1)", self.pick(&["/", "%"])),
            2 => format!("{a} {} {}", self.pick(&["/", "%", ">>"]), self.pick(&["2", "7", "8u", "16L"])),
            3 => format!("(long)((unsigned long){a} << ({b} & 63)) >> {}", self.pick(&[0, 29, 33, 57])),
            4 => format!("{a} >> ({b} & 31)"),
            _ => format!("{a} {} {b}", self.pick(&["+", "-", "&", "|", "<", ">=", "=="])),
        };
        format!("(int)(({result})({operation}) % 97)")
    }

    /// An `int` below 100.
    pub fn small(&mut self, scope: &Scope) -> String {
        let value = if self.one_in(4) { self.input(scope) } else { self.value(scope, 2) };
        format!("{value} % 97")
    }

    pub fn element(&mut self, scope: &Scope) -> Option<String> {
        let (array, range) = (!scope.arrays.is_empty()).then(|| self.pick(&scope.arrays))?;
        Some(array.replace('#', &self.index(scope, range)?))
    }

    fn leaf(&mut self, scope: &Scope) -> String {
        match self.below(10) {
            0..=3 if !scope.scalars.is_empty() => format!("(int){}", self.pick(&scope.scalars)),
            4 | 5 => self.element(scope).map_or_else(|| self.input(scope), |element| format!("(int){element}")),
            6 => self.any_counter(scope),
            7 => self.pick(&["1", "3", "d", "m"]).into(),
            _ => self.input(scope),
        }
    }
}
