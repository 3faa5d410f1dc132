//! Random directives on random loops, held against the same program without OpenMP. `HOTLOOP_SEEDS=100..200` runs more.

use fastrand::Rng;

use super::*;

const DIRECTIVES: [&str; 7] = [
    "target teams distribute parallel for",
    "target teams distribute parallel for simd",
    "target teams distribute",
    "target parallel for",
    "target simd",
    "target teams distribute simd",
    "target parallel for simd",
];

fn pick<'a>(random: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[random.usize(..choices.len())]
}

/// Its counter stays between 0 and 31.
fn header(random: &mut Rng, counter: &str, is_declared: bool) -> String {
    let (low, high, step) = (random.u32(3..9), format!("n + {}", random.u32(..9)), random.u32(1..4));
    let start = if is_declared { pick(random, &["int ", "long ", "unsigned char ", "unsigned long "]) } else { "" };
    let text = match random.u32(..6) {
        0 => format!("C = {low}; C < {high}; C++"),
        1 => format!("C = {low}; {high} >= C; C += {step}"),
        2 => format!("C = {high}; C > {low}; C = C - {step}"),
        3 => format!("C = {high}; C >= {low}; --C"),
        4 => format!("C = {low}; C <= {high}; C = stride + C"),
        _ => format!("C = {low}; C != {high} + 9; ++C"),
    };
    format!("for ({start}{})", text.replace('C', counter))
}

fn function(random: &mut Rng, number: usize) -> String {
    let (directive, is_nest) = (pick(random, &DIRECTIVES), random.bool());
    let clauses = [
        ("teams", format!("num_teams({})", random.u32(1..6))),
        ("teams", "thread_limit(2)".into()),
        ("parallel", format!("num_threads({})", random.u32(1..5))),
        ("distribute", format!("dist_schedule(static, {})", random.u32(1..9))),
        ("for", format!("schedule({}, stride)", pick(random, &["static", "dynamic", "guided"]))),
        ("target", "map(tofrom: cells[0:32][:])".into()),
        ("target", "if(n % 2)".into()),
        (if is_nest { "target" } else { "never" }, "collapse(2)".into()),
    ];
    let clauses = clauses.iter().filter(|(part, _)| directive.contains(part) && random.bool()).map(|it| &*it.1);
    let clauses = Vec::from_iter(clauses).join(" ");
    let is_declared = random.bool();
    let inner = if is_nest { header(random, "j", true) } else { "for (int j = 1; j < 3; j++)".into() };
    format!(
        "static void region{number}(int n, int stride) {{
    int cells[32][32] = {{{{0}}}}, i, most = 7, last = -1, scratch = 0;
    unsigned sum = 1, check = 0;
#pragma omp {directive} {clauses} reduction(+: sum) reduction(max: most) lastprivate(last) private(scratch)
    {}
        {inner} {{
            last = scratch = 3 * (int)i - (int)j;
            cells[i][j] += scratch;
            if (scratch % 4 == 1) continue;
            sum += scratch * stride;
            most = scratch > most ? scratch : most;
        }}
    for (int at = 0; at < 1024; at++) check = 33 * check + cells[at / 32][at % 32];
    printf(\"{number}: %u %u %d %d\\n\", check, sum, most, check ? last : 0);
}}
",
        header(random, "i", is_declared)
    )
}

/// Its regions are all that there is to compare.
pub fn program(seed: u64, regions: usize) -> String {
    let mut random = Rng::with_seed(seed);
    let functions: String = (0..regions).map(|number| function(&mut random, number)).collect();
    let calls: String = (0..regions).map(|number| format!("region{number}(n, 1 + n % 3); ")).collect();
    format!("#include <stdio.h>\n{functions}int main(void) {{ for (int n = 9; n < 14; n++) {{ {calls} }} }}\n")
}

/// What it prints when GCC builds it with no OpenMP.
pub fn reference(folder: &Folder) -> String {
    folder.start("gcc -w main.c -o plain").result();
    folder.start("./plain").result()
}

#[test]
fn loops_give_their_sequential_results() {
    for seed in hotloop_random::seeds(0..2) {
        let folder = Folder::built(&program(seed, 40), "");
        assert_eq!(folder.start("./program").result(), reference(&folder), "seed {seed}");
    }
}
