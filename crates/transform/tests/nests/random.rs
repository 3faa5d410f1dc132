//! Random nests under random rewrites. `HOTLOOP_SEEDS=100..200` runs others.

use fastrand::Rng;

use crate::programs::{Dialect, assert_same_output, program, rewritten};

fn pick<'a>(rng: &mut Rng, options: &[&'a str]) -> &'a str {
    options[rng.usize(..options.len())]
}

/// Counters stay within 0..=15.
fn header(rng: &mut Rng, counter: &str, outer: Option<&str>) -> String {
    let end = pick(rng, &["n", "m", "n", "6"]);
    let form = match (rng.u8(..12), outer) {
        (0, Some(outer)) => format!("@ = {outer}{}; @ < {end}; @++", pick(rng, &["", " + 1"])),
        (1, Some(outer)) => format!("@ = {}; @ {} {outer}; @++", rng.u8(..3), pick(rng, &["<", "<="])),
        (2, _) => format!("@ = {end}; @ > 0; @--"),
        (3, _) => format!("@ = {end}; @ > 1; @ -= 2"),
        (4, _) => format!("@ = 1; @ <= {end}; @ += {}", rng.u8(1..4)),
        (5, _) => format!("@ = 0; @ != {end}; ++@"),
        _ => format!("@ = {}; @ < {end}; @++", rng.u8(..2)),
    };
    let ty = pick(rng, &["int ", "int ", "int ", "int ", "", "", "unsigned ", "long ", "size_t "]);
    format!("for ({ty}{})", form.replace('@', counter))
}

fn element(rng: &mut Rng, counters: &[&str]) -> String {
    let [a, b] = [(); 2].map(|()| format!("{}{}", pick(rng, counters), pick(rng, &["", "", " + 1", " + 2"])));
    let (first, last) = (counters[0], counters[counters.len() - 1]);
    let near = format!("[{first} + {}][{last} + {}]", rng.u8(..3), rng.u8(..3));
    match rng.u8(..14) {
        0..=2 => format!("A{near}"),
        3..=4 => format!("B{near}"),
        5 => format!("{}[{a}][{b}]", pick(rng, &["A", "B"])),
        6..=7 => format!("{}[{a}]", pick(rng, &["p", "q", "r"])),
        8..=9 => format!("{}[({a}) * {} + {b}]", pick(rng, &["p", "q", "r"]), pick(rng, &["n", "m"])),
        10 => format!("z[order[{a}]]"),
        11 => format!("q[{}]", pick(rng, &["0", "m", first])),
        _ => pick(rng, &["s", "t"]).into(),
    }
}

fn body(rng: &mut Rng, counters: &[&str], count: usize) -> String {
    let statement = |_| {
        let [target, a, b] = [(); 3].map(|()| element(rng, counters));
        let counter = pick(rng, counters);
        match rng.u8(..8) {
            0 => format!("if ({a} % 3) {target} += {b};"),
            1 => format!("{{ t = {a}; {target} = t * 3 + {counter}; }}"),
            2..=3 => format!("{target} {} {a} + {counter};", pick(rng, &["+=", "+=", "^=", "*="])),
            4 => format!("if ({a} > {target}) {{ {target} = {a}; {} }}", pick(rng, &["", "", "t = i;", "s++;"])),
            _ => format!("{target} = {a} * 3 + {b} + {counter};"),
        }
    };
    format!("{{\n{}\n}}", (0..count).map(statement).collect::<Vec<_>>().join("\n"))
}

/// A kernel, and the steps to try on it.
fn case(rng: &mut Rng) -> (String, Vec<String>) {
    let (outer, inner) = (header(rng, "i", None), header(rng, "j", Some("i")));
    let count = rng.usize(1..3);
    let (nest, steps) = match rng.u8(..5) {
        0 => {
            let (first, second) = (body(rng, &["i"], count), body(rng, &["j"], 1));
            let other = outer.replace("(i ", "(j ").replace(" i", " j").replace("+i", "+j");
            (format!("{outer} {first}\n{other} {second}"), vec!["fuse 0", "accumulate 0", "unroll 0 3"])
        }
        1 => {
            let parts = [body(rng, &["i"], 1), body(rng, &["i", "j"], 1), body(rng, &["i"], 1)];
            let nest = format!("{outer} {{\n{}\n{inner} {}\n{}\n}}", parts[0], parts[1], parts[2]);
            (nest, vec!["accumulate 1", "distribute 0", "tile 0 3"])
        }
        2 => {
            let nest = format!("{outer}\n{inner}\n{} {}", header(rng, "k", None), body(rng, &["i", "j", "k"], 1));
            (nest, vec!["interchange 0 2", "interchange 1", "tile 0 2 3 2"])
        }
        _ => {
            let nest = format!("{outer}\n{inner} {}", body(rng, &["i", "j"], count));
            (nest, vec!["interchange 0", "tile 0 3 2", "unroll 1 2"])
        }
    };
    let after = pick(rng, &["", "", "s += t;", "s += i * 7 + j;"]);
    (
        format!("int i = 3, j = 4, k = 5;\nunsigned t = 6;\n{nest}\n{after}"),
        steps.into_iter().map(String::from).collect(),
    )
}

#[test]
fn accepted_rewrites_keep_the_output() {
    let (mut pairs, mut tried) = (Vec::new(), 0);
    for seed in hotloop_random::seeds(0..60) {
        let (kernel, steps) = case(&mut Rng::with_seed(seed));
        let mut text = program(format!("/* seed {seed} */\n{kernel}"));
        // Each step is checked on its own, as a later one could undo its mistake.
        for step in steps {
            tried += 1;
            if let Ok(after) = rewritten(&text, Dialect::C99, &step) {
                pairs.push((std::mem::replace(&mut text, after.clone()), after));
            }
        }
    }
    println!("{} of {tried} steps were accepted", pairs.len());
    assert!(pairs.len() * 4 > tried);
    assert_same_output(Dialect::C99, &pairs);
}
