//! Random nests of the shapes that the rewrites look for, under random settings. `HOTLOOP_SEEDS=100..200` runs others.

use fastrand::Rng;
use hotloop_random::seeds;

use super::check_accesses;
use crate::harness::{cases, check_each};

/// Of each array, before its pointer and after it.
const LENGTH: i32 = 700;

struct Generator {
    rng: Rng,
    counters: Vec<String>,
    /// The variables in scope, the innermost last: integers, and floats.
    scalars: [Vec<String>; 2],
    names: u32,
    /// Each store goes to its iteration's own element, so that loops are mostly parallel.
    is_parallel: bool,
}

impl Generator {
    fn one_of<T: Clone>(&mut self, choices: &[T]) -> T {
        self.rng.choice(choices).unwrap().clone()
    }

    fn fresh(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    fn counter(&mut self) -> String {
        let at = self.rng.usize(..self.counters.len()).max(self.rng.usize(..self.counters.len()));
        format!("(int){}", self.counters[at])
    }

    fn subscript(&mut self) -> String {
        let (one, other, offset) = (self.counter(), self.counter(), self.rng.i32(-1..=2));
        match self.rng.u32(..10) {
            0 => offset.to_string(),
            1 => format!("k[{one}]"),
            2 => format!("{other} * m + {one} + {offset}"),
            3 => format!("2 * {one} + {offset}"),
            4 => format!("{one} - {other}"),
            5 => format!("{one} + {other}"),
            _ => format!("{one} + {offset}"),
        }
    }

    fn own_element(&mut self) -> String {
        match &self.counters[..] {
            [row, column, ..] if self.rng.u32(..4) == 0 => format!("24 * (int){row} + (int){column}"),
            counters => format!("(int){}", counters[0]),
        }
    }

    fn element(&mut self, is_float: bool, is_written: bool) -> String {
        let subscript = if is_written && self.is_parallel { self.own_element() } else { self.subscript() };
        format!("{}[{subscript}]", [["x", "y"], ["f", "g"]][usize::from(is_float)][usize::from(is_written)])
    }

    fn scalar(&mut self, is_float: bool) -> String {
        let all = &self.scalars[usize::from(is_float)];
        let first = usize::from(self.is_parallel && all.len() > 1);
        all[self.rng.usize(first..all.len()).max(self.rng.usize(first..all.len()))].clone()
    }

    /// Floats stay positive and grow slowly, so that any order of their sums gives nearly the same.
    fn value(&mut self, is_float: bool) -> String {
        let (array, one) = (if is_float { "f" } else { "x" }, self.counter());
        match self.rng.u32(..10) {
            0 if !is_float && !self.is_parallel => self.scalar(false),
            1 => format!("{} / 2", self.element(is_float, true)),
            2 => format!("{array}[{one} - 1] + 2 * {array}[{one}] + 3 * {array}[{one} + 1]"),
            3 => format!("({one} > 0 ? {array}[{one} - 1] : 1) + ({one} > 1 ? {array}[{one} - 2] : 2)"),
            4 | 5 => format!("{} * {}", self.element(is_float, false), self.element(is_float, false)),
            6 if !is_float => format!("line[{}]", self.rng.u32(..3)),
            _ => self.element(is_float, false),
        }
    }

    fn test(&mut self) -> String {
        let (one, other) = (self.counter(), self.counter());
        match self.rng.u32(..5) {
            0 => format!("{one} >= {other} - 1 && {one} < m"),
            1 => format!("{one} > {}", self.rng.u32(..4)),
            2 => "n > m".into(),
            _ => format!("{} > 20", self.element(false, false)),
        }
    }

    fn statement(&mut self) -> String {
        let is_float = self.rng.bool();
        let value = self.value(is_float);
        match self.rng.u32(..14) {
            0 | 1 => format!("if ({}) {{ {} }}", self.test(), self.statement()),
            2 => format!("{} = {value};", self.element(is_float, true)),
            3 | 4 => format!("{} += {value};", self.element(is_float, true)),
            5 => format!("{0} = {0} / 2 + {value};", self.scalar(is_float)),
            6 if !self.is_parallel => format!("line[2] = line[1], line[1] = line[0], line[0] = {};", self.value(false)),
            7 if !self.is_parallel => format!("y[{0}] = y[{0} - 1] + {1};", self.counter(), self.value(false)),
            10 if !self.is_parallel => {
                format!("g[{0}] += {1}, g[{0} + 1] += 1, g[{0} + 2] /= 2;", self.counter(), self.value(true))
            }
            8 => format!("if ({0} > {1}) {1} = {0};", self.element(true, false), self.scalar(true)),
            9 if !self.is_parallel => format!("{} += x[walk / 32] + x[(walk + 1) / 32]; walk++;", self.scalar(false)),
            _ => format!("{} += {value};", self.scalar(is_float)),
        }
    }

    fn header(&mut self, depth: usize) -> (String, String) {
        let (name, ty) =
            (self.fresh("i"), self.one_of(&["int", "int", "int", "long", "unsigned", "unsigned long", "short"]));
        let end = self.one_of(&["n", "n", "m", "m", "3", "5"]);
        let outer = if depth > 0 { self.counter() } else { "1".into() };
        let header = match self.rng.u32(..14) {
            0 => format!("int {name} = {end} - 1; {name} >= 0; {name}--"),
            1 => format!("{ty} {name} = 1; {name} <= {end}; {name} += {}", self.rng.u32(1..=3)),
            2 => format!("int {name} = {outer}; {name} < {end}; {name}++"),
            3 => format!("int {name} = 0; {name} < {outer}; {name}++"),
            4 => format!("int {name} = k[{outer}]; {name} < k[{outer} + 1] + 2; {name}++"),
            5 => format!("int {name} = 0; {name} < 4 && {name} <= {outer}; {name}++"),
            7 => format!("int {name} = 0; {name} < ({outer} < 3 ? {outer} + 1 : 4); {name}++"),
            6 if !self.counters.contains(&"shared".into()) => {
                return ("shared".into(), format!("shared = 0; shared < {end}; shared++"));
            }
            _ => format!("{ty} {name} = 0; {name} < {end}; {name}++"),
        };
        (name, header)
    }

    fn repetition(&mut self, height: u32) -> String {
        let (depth, scopes) = (self.counters.len(), [0, 1].map(|at| self.scalars[at].len()));
        let (name, header) = self.header(depth);
        self.counters.push(name);
        let mut lines = Vec::new();
        for is_float in [false, true] {
            if height > 1 && (self.is_parallel || self.rng.bool()) {
                let (name, value) = (self.fresh("own"), self.value(is_float));
                lines.push(format!("{} {name} = {value};", if is_float { "double" } else { "unsigned" }));
                self.scalars[usize::from(is_float)].push(name);
            }
        }
        for _ in 0..if height > 1 { self.one_of(&[1, 1, 1, 1, 2]) } else { self.rng.u32(1..=3) } {
            lines.extend((self.rng.u32(..4) == 0).then(|| self.statement()));
            if self.rng.u32(..12) == 0 {
                lines.push(format!("if ({}) {};", self.test(), self.one_of(&["break", "continue"])));
            }
            let guard =
                if height > 1 && self.rng.u32(..6) == 0 { format!("if ({}) ", self.test()) } else { String::new() };
            lines.push(if height > 1 { guard + &self.repetition(height - 1) } else { self.statement() });
        }
        for is_float in [false, true] {
            for name in self.scalars[usize::from(is_float)].split_off(scopes[usize::from(is_float)]) {
                let outer = if self.rng.u32(..4) == 0 { self.scalar(is_float) } else { self.element(is_float, true) };
                lines.push(format!("{outer} += {name};"));
            }
        }
        self.counters.pop();
        let indent = "    ".repeat(depth + 1);
        format!("for ({header}) {{\n{indent}    {}\n{indent}}}", lines.join(&format!("\n{indent}    ")))
    }

    fn settings(&mut self) -> String {
        let choices: [(&str, &[&str]); 5] = [
            ("unroll_fixed", &["0", "4", "16"]),
            ("unroll", &["1", "1", "1", "1", "2", "3", "4"]),
            ("read_ports", &["1", "4", "8"]),
            ("flattens", &["true", "true", "true", "false"]),
            ("reuses", &["true", "true", "true", "false"]),
        ];
        choices.map(|(name, values)| format!("{name}={}", self.one_of(values))).join(" ")
    }
}

fn nest(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let (is_parallel, reorders, height) = (rng.u32(..3) > 0, rng.bool(), rng.u32(1..=3));
    let height = height.max(1 + u32::from(is_parallel));
    let scalars = [vec!["u".into()], vec!["s".into()]];
    let mut it = Generator { rng, counters: Vec::new(), scalars, names: 0, is_parallel };
    let [n, m] = [(); 2].map(|()| it.one_of(&[0, 1, 2, 5, 7, 9, 11]));
    let (settings, body) = (it.settings(), format!("    {}\n", it.repetition(height)));
    minijinja::render!(include_str!("nest.c.jinja"), seed, n, m, settings, reorders, body, length => LENGTH)
}

#[test]
fn random_nests_keep_their_results_and_their_accesses() {
    let text = Vec::from_iter(seeds(0..60).map(nest)).join("\n");
    println!("{text}");
    check_each(&cases("nests.c", &text), check_accesses);
}
