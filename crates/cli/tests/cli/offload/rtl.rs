//! Regions as Verilog, in Verilator.

use super::*;

#[test]
fn kernels_give_the_emulated_results() {
    let folder = Folder::built(KERNELS, "-O2 -Wall --devices=emu,rtl");
    assert_eq!(folder.start("./program").result(), expected(KERNELS));
    let ran = folder.start("HOTLOOP_DEVICE=rtl HOTLOOP_REQUIRE_DEVICE=1 HOTLOOP_OFFLOAD_TRACE=1 ./program");
    assert_eq!(ran.stderr.matches("us on the device (simulated)").count(), 4, "{}", ran.stderr);
    assert_eq!(ran.result(), expected(KERNELS));
}

#[test]
fn random_loops_give_their_sequential_results() {
    let seed = hotloop_random::seeds(0..1).start;
    let folder = Folder::built(&random::program(seed, 3), "--devices=rtl --unroll=2");
    let ran = folder.start("HOTLOOP_DEVICE=rtl HOTLOOP_REQUIRE_DEVICE=1 ./program");
    assert_eq!(ran.result(), random::reference(&folder), "seed {seed}");
}

const MIXED: &str = r#"#include <stdio.h>
#include <stdlib.h>
static void shift(int *to, const int *from, int count) {
#pragma omp target map(to[0:count]) map(to: from[0:count])
    for (int i = 0; i < count; i++) to[i] = from[i] + 1;
}
int main(void) {
    int a[9] = {0}, b[9] = {0};
#pragma omp target data map(a, b)
    {
        shift(b, a, 9);
        shift(a + 1, a, 8);
#pragma omp target
        printf("%d %d\n", a[8], b[8]);
    }
}
"#;

#[test]
fn what_hardware_cannot_run_is_refused_or_emulated_aloud() {
    let folder = Folder::with(&[("main.c", MIXED.as_bytes()), ("taken.hotloop/notes.txt", b"mine")]);
    let refused = folder.hotloop("cc --devices=rtl main.c -o program");
    assert_eq!(refused.status, Some(1));
    assert_mentions(&refused.stderr, &["main.c:14: error: the region at main.c:13 can't become hardware", "`printf`"]);
    assert_mentions(&folder.hotloop("cc --devices=emu,rtl main.c -o taken").stderr, &["is in the way"]);

    let built = folder.hotloop("cc --devices=emu,rtl main.c -o program");
    assert_mentions(&built.stderr, &["main.c:14: warning:"]);
    let ran = folder.start("HOTLOOP_DEVICE=rtl ./program");
    assert_mentions(&ran.stderr, &["main.c:4: note: the region is emulated", "may overlap", "main.c:13: note:"]);
    assert_eq!(ran.result(), "8 1\n");
    let chosen = folder.start("HOTLOOP_DEVICE=emu,shift=rtl HOTLOOP_OFFLOAD_TRACE=1 ./program");
    assert_mentions(&chosen.stderr, &["main.c:4: rtl: launch", "main.c:13: emu: launch"]);

    folder.hotloop("cc main.c -o program").result();
    assert_mentions(&folder.start("HOTLOOP_DEVICE=rtl ./program").stderr, &["there is no"]);
}

#[test]
fn a_team_that_knows_its_number_may_update_its_own_slice() {
    let source = r#"#include <omp.h>
#include <stdio.h>
int main(void) {
    int keys[8] = {0}, parts[4][2] = {{0}};
#pragma omp target teams num_teams(4)
    {
        const int team = omp_get_team_num();
#pragma omp distribute
        for (int i = 0; i < 8; i++) parts[team][keys[i]]++;
    }
    printf("%d\n", parts[0][0] + parts[1][0] + parts[2][0] + parts[3][0]);
}
"#;
    let folder = Folder::built(source, "--devices=rtl --unroll=1");
    assert_eq!(folder.start("HOTLOOP_DEVICE=rtl HOTLOOP_REQUIRE_DEVICE=1 ./program").result(), "8\n");
}
