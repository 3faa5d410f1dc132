//! Random integer kernels under random settings. `HOTLOOP_SEEDS=100..200` runs others, and a failure shows their text.

mod expressions;
mod statements;

use std::ops::Range;
use std::sync::Mutex;

use fastrand::Rng;
use hotloop_random::seeds;

use crate::harness::simulation::check_verilog;
use crate::harness::{Case, cases, check_each};

const TYPES: [&str; 8] =
    ["signed char", "unsigned char", "short", "unsigned short", "int", "unsigned", "long", "unsigned long"];
/// Of the host's arrays.
const LENGTH: i32 = 256;
/// No run-time bound is larger.
const MOST_TRIPS: i32 = 9;

/// A variable whose value lies from 0 to `most`.
#[derive(Clone)]
struct Small {
    name: String,
    most: i32,
}

/// Something that can be indexed: `stem[index]suffix`.
#[derive(Clone)]
struct Array {
    stem: String,
    suffix: &'static str,
    length: i32,
    is_written: bool,
}

struct Generator {
    rng: Rng,
    seed: u64,
    smalls: Vec<Small>,
    arrays: Vec<Array>,
    /// The scalars that may hold anything.
    scalars: Vec<String>,
    loops: u32,
    names: u32,
}

impl Array {
    fn new(stem: &str, suffix: &'static str, length: i32, is_written: bool) -> Array {
        Array { stem: stem.into(), suffix, length, is_written }
    }
}

impl Generator {
    fn one_of<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn fresh(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    fn settings(&mut self) -> String {
        let choices: [(&str, &[&str]); 8] = [
            ("unroll_fixed", &["0", "0", "8", "24"]),
            ("unroll", &["1", "1", "1", "2", "3", "4"]),
            ("least_interval", &["1", "1", "1", "2", "3"]),
            ("read_ports", &["1", "2", "4"]),
            ("flattens", &["true", "false"]),
            ("reuses", &["true", "false"]),
            ("narrows", &["true", "true", "false"]),
            ("clock_mhz", &["100", "100", "200"]),
        ];
        choices.map(|(name, values)| format!("{name}={}", self.one_of(values))).join(" ")
    }
}

fn kernel(seed: u64) -> String {
    let mut arrays = vec![Array::new("c", "", LENGTH, false), Array::new("(unsigned char *)b", "", LENGTH, true)];
    arrays.extend([".x", ".y[0]", ".y[1]", ".z"].map(|member| Array::new("r", member, LENGTH, true)));
    arrays.extend(["a", "b"].map(|name| Array::new(name, "", LENGTH, true)));
    arrays.extend(["p", "q"].map(|name| Array::new(name, "", LENGTH / 2, true)));
    let mut rng = Rng::with_seed(seed);
    // Few arrays, so that their accesses meet.
    rng.shuffle(&mut arrays);
    arrays.truncate(rng.usize(..3));
    arrays.push(Array::new("a", "", LENGTH, true));
    let smalls = ["n", "m"].map(|name| Small { name: name.into(), most: MOST_TRIPS }).into();
    let scalars = ["u", "v", "w"].map(String::from).into();
    let mut it = Generator { rng, seed, smalls, arrays, scalars, loops: 0, names: 0 };
    let types = [(); 8].map(|()| it.one_of(&TYPES));
    let numbers = [it.rng.i32(3..=MOST_TRIPS), it.rng.i32(0..=MOST_TRIPS), it.rng.i32(..)];
    let (settings, body) = (it.settings(), [it.statements(0, 1..3), it.repetition(0), it.statements(1, 0..2)].concat());
    minijinja::render!(include_str!("kernel.c.jinja"), seed, types, numbers, settings, body, length => LENGTH)
}

fn random_cases(usual: Range<u64>, check: impl Fn(&[Case])) {
    let text = Vec::from_iter(seeds(usual).map(kernel)).join("\n");
    println!("{text}");
    check(&cases("random.c", &text));
}

#[test]
fn random_kernels_are_equal_in_c_and_in_verilog() {
    random_cases(0..24, check_verilog);
}

#[test]
fn random_kernels_are_equal_in_c_and_as_machines() {
    random_cases(100..200, |cases| {
        let steps = Mutex::new(Vec::new());
        check_each(cases, |case| {
            let machine = case.interpret();
            steps.lock().unwrap().extend(machine.steps);
        });
        for mechanism in ["banks", "forwarded", "in registers", "table"] {
            let count = steps.lock().unwrap().iter().filter(|step| step.contains(mechanism)).count();
            println!("{count} steps say `{mechanism}`");
            assert!(count >= cases.len() / 100, "too few kernels reach that");
        }
    });
}
