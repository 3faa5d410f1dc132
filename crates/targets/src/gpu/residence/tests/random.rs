//! Random programs must print the same with a mock device, whose copies go stale unless the plan is right.

use std::process::Command;

use super::run;

const PRELUDE: &str = "#define POKE(p) do { if (pick(2)) (p)[1] += 7; } while (0)
#define BOTH(p, q) show((p)[0]); (q)[2]++
#define STOP if (pick(9) == 0) return 2
extern \"C\" { int printf(const char *, ...); void *calloc(unsigned long, unsigned long); void free(void *); }
#include <string.h>
static unsigned a[4], b[4], c[4], d[4], state;
static unsigned pick(unsigned count) { state = state * 1103515245 + 12345; return (state >> 16) % count; }
static void show(unsigned value) { printf(\"%u\\n\", value); }
struct Shown { unsigned *cells; ~Shown() { show(cells[3]); } };
struct Owner { unsigned *cells = (unsigned *)calloc(4, 4); ~Owner() { free(cells); } };
";

struct Writer {
    random: fastrand::Rng,
    has_exceptions: bool,
    /// It has statements that rule scopes out.
    has_obstacles: bool,
    functions: u32,
    names: u32,
    arrays: Vec<String>,
    /// The target and the source of each visitor.
    visits: Vec<(String, String)>,
}

impl Writer {
    fn array(&mut self) -> String {
        let oldest = if self.random.bool() { 0 } else { self.arrays.len() - 1 };
        self.arrays[self.random.usize(oldest..self.arrays.len())].clone()
    }

    fn block(&mut self, depth: u32, is_in_loop: bool) -> String {
        let known = self.arrays.len();
        let inner: String = (0..self.random.u32(2..6)).map(|_| self.statement(depth, is_in_loop)).collect();
        self.arrays.truncate(known);
        format!("{{\n{inner}}}\n")
    }

    fn statement(&mut self, depth: u32, is_in_loop: bool) -> String {
        self.names += 1;
        let (p, q, own) = (self.array(), self.array(), format!("v{}", self.names));
        // Passing any array would soon make one group of them all.
        let passed = if self.has_obstacles { &p } else { "p" };
        let call = self.functions.checked_sub(1).map(|last| format!("f{}({passed})", self.random.u32(..=last)));
        let call = call.unwrap_or("pick(2)".into());
        let mut declared = |declaration: String, array: String| {
            self.arrays.push(array);
            declaration
        };
        match self.random.i32(-4..if depth == 0 { 24 } else { 34 }) {
            ..-2 => format!("memmove({p} + 1, {q} + {q}[0] % 4, 4);\n"),
            -2 => format!("{p}[0] = {q}[{p}[3] % 4] = pick(9);\n"),
            -1 => format!("if (pick(2)) memmove({p}, {q} + 1, 4); else show({p}[{call} % 4]);\n"),
            0..6 => {
                self.visits.push((p.clone(), q.clone()));
                format!("for (int i = 0; i < 4; i++) {p}[i] = {p}[i] * 3 + {q}[i] + 1; /* device */\n")
            }
            7 => format!("show({p}[0]);\n"),
            8 => format!("if (pick(2)) {p}[1]++; else show({q}[1]);\n"),
            9 => format!("POKE({p});\n"),
            10 | 14 | 21 if !self.has_obstacles => format!("{q}[3] += 5;\n"),
            10 => format!("BOTH({p}, {q});\n"),
            11 | 12 => format!("{call};\n"),
            13 => format!("if (pick(2) && {call}) show({q}[2]);\n"),
            14 => format!("{q}[0] += {call};\n"),
            6 | 15 => declared(format!("unsigned {own}[4] = {{pick(99)}};\n"), own),
            16 | 23 => declared(format!("Owner {own};\n"), format!("{own}.cells")),
            17 => format!("Shown {own}{{{p}}};\n"),
            18 => format!("if (pick(5) == 0) return {p}[0] % 2;\n"),
            19 if is_in_loop => format!("if (pick(3) == 0) {};\n", ["break", "continue"][self.random.usize(..2)]),
            20 if self.has_exceptions => "if (pick(6) == 0) throw 1;\n".into(),
            21 => "STOP;\n".into(),
            22 => "if (pick(9) == 0) goto end;\n".into(),
            19 | 20 => format!("for (int k = 0; k < 4; k++) show({p}[k]);\n"),
            24..28 => format!("for (int t = 0; t < 2; t++) {}", self.block(depth - 1, true)),
            28 if self.has_obstacles => {
                format!("for (int t = 0; t < 2 && ({p}[0] + {call}) % 7; t++) {}", self.block(depth - 1, true))
            }
            28 | 29 => format!("if ({p}[1] % 3) {}", self.block(depth - 1, is_in_loop)),
            30 if self.has_exceptions => {
                format!("try {} catch (int) {}", self.block(depth - 1, is_in_loop), self.block(0, is_in_loop))
            }
            30 | 31 => format!("if (pick(2)) {} else {}", self.block(depth - 1, is_in_loop), self.block(0, is_in_loop)),
            32 => {
                let [first, second] = [(); 2].map(|()| self.block(depth - 1, true).replace("continue", "break"));
                format!("switch (pick(3)) {{\ncase 0: show({p}[0]);\n{first}case 1: show({q}[0]);\n{second}}}\n")
            }
            _ => format!("if (pick(2)) goto {own};\n{}{own}:;\n", self.block(depth - 1, is_in_loop)),
        }
    }

    fn program(&mut self) -> String {
        let mut text = PRELUDE.to_owned();
        for number in 0..4 {
            let (first, second) = (self.block(2, false), self.block(1, false));
            text += &format!("static unsigned f{number}(unsigned *p) {{\n{first}{second}end:\nreturn 1;\n}}\n");
            self.functions += 1;
        }
        let call = if self.has_exceptions { "try { F(d); } catch (int) {}" } else { "F(d);" };
        let call: String = (0..4).map(|number| call.replace('F', &format!("f{number}"))).collect();
        text + &format!(
            "int main() {{\nfor (int t = 0; t < 9; t++) {{ {call} }}\nshow(a[0] + b[1] + c[2] + d[3]);\n}}\n"
        )
    }
}

fn output(source: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.cpp"), source).unwrap();
    let built = Command::new("c++").args(["-std=c++17", "-w", "a.cpp"]).current_dir(&folder).output().unwrap();
    assert!(built.status.success(), "{source}\n{}", String::from_utf8_lossy(&built.stderr));
    let ran = Command::new(folder.path().join("a.out")).output().unwrap();
    assert!(ran.status.success(), "{source}");
    String::from_utf8(ran.stdout).unwrap()
}

/// Returns whether any data stayed on the device.
fn check(seed: u64) -> bool {
    let (random, arrays) = (fastrand::Rng::with_seed(seed), ["a", "b", "c", "p"].map(String::from).into());
    let mut writer = Writer {
        random,
        has_exceptions: seed.is_multiple_of(3),
        has_obstacles: seed % 4 == 1,
        functions: 0,
        names: 0,
        arrays,
        visits: Vec::new(),
    };
    let source = writer.program();
    let outcome = run("a.cpp", &source, &["-std=c++17"]);
    let mut planned = include_str!("device.h").to_owned();
    planned.extend(
        outcome.residence.groups.iter().enumerate().map(|(bit, name)| format!("#define {name} (1ul << {bit})\n")),
    );
    let mut visits = writer.visits.iter().zip(&outcome.arrays);
    for line in outcome.text.lines() {
        match line.split_once("for (int i").and_then(|(head, _)| Some((head, visits.next()?))) {
            Some((head, ((to, from), arrays))) => {
                let group = |name: &str| arrays.iter().find(|(own, _)| own == name).unwrap().1;
                planned += &format!("{head}visit({to}, {}, {from}, {});\n", group(to), group(from));
            }
            None if line.starts_with("unsigned v") => planned += &format!("__attribute__((cleanup(end))) {line}\n"),
            None => planned += &format!("{}\n", line.replace("free(cells)", "end(cells), free(cells)")),
        }
    }
    let (expected, found) = (output(&source), output(&planned));
    assert!(found.trim_end_matches("stayed") == expected, "seed {seed}:\n{planned}");
    found.ends_with("stayed")
}

#[test]
fn no_copy_goes_stale() {
    let stayed: Vec<bool> = hotloop_random::seeds(0..8).map(check).collect();
    assert!(2 * stayed.iter().filter(|&&it| it).count() >= stayed.len(), "{stayed:?}");
}
