"""The core's own tests cover the rewrites and measurements in depth. These cover their way into Python."""

import pytest

import hotloop

PROGRAM = """\
#include <math.h>
#include <stdio.h>
double a[64][64], x[64], y[64], z[64];
void work(int n) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            y[i] += a[i][j] * x[j];
    for (int i = 0; i < n; i++) {
        z[i] = sqrt(y[i] + 0.5);
        a[i][0] = z[i];
    }
    for (int i = 0; i < n; i++)
        x[i] = z[i];
}
int main(void) {
    for (int i = 0; i < 64; i++) a[i][i / 2] = x[i] = i;
    work(61);
    printf("%g\\n", x[60] + a[7][0]);
}
"""

REWRITES = {
    "void kernel(": lambda loops: hotloop.loop_to_function(loops[0], "kernel"),
    "num_threads(3)": lambda loops: hotloop.parallelize(loops[0], 3, schedule="dynamic"),
    "j + 3": lambda loops: hotloop.unroll(loops[1], 4),
    "16": lambda loops: hotloop.tile(loops[0], [8, 16]),
    "+    for (int j": lambda loops: hotloop.interchange(loops[0], loops[1]),
    "x[i] = z[i]": lambda loops: hotloop.fuse(loops[2]),
    "+    for (int i": lambda loops: hotloop.distribute(loops[2], loops[2].body.children[1]),
    "= y[i]": lambda loops: hotloop.remove_array_accumulation(loops[1]),
}


@pytest.mark.parametrize("expected", REWRITES)
def test_a_rewrite_keeps_the_results(parse, expected):
    ast = parse(PROGRAM, fp="exact")
    REWRITES[expected](ast.query("l:Loop")["l"])
    ast.commit()
    check = hotloop.check(ast)
    assert expected in ast.diff() and check and check.changes_ran


def test_rewrites_of_one_commit_may_not_overlap(parse):
    ast = parse(PROGRAM)
    loops = ast.query("l:Loop")["l"]
    hotloop.parallelize(loops[0])
    hotloop.parallelize(loops[2])
    with pytest.raises(hotloop.EditError, match="overlaps"):
        hotloop.unroll(loops[1], 2)
    ast.commit()
    assert "-fopenmp" in hotloop.build(ast).flags and hotloop.check(ast)


def test_single_precision_needs_consent(parse):
    with pytest.raises(hotloop.IllegalRewrite, match='fp="fast"'):
        hotloop.single_precision_functions(parse(PROGRAM))
    ast = parse(PROGRAM, fp="fast")
    hotloop.single_precision_functions(ast)
    hotloop.single_precision_literals(ast.query("f:FnDef")[0].f)
    ast.commit()
    assert "sqrtf(y[i] + 0.5f)" in ast.diff() and hotloop.check(ast, tolerance=1e-4)


def test_an_illegal_rewrite_names_the_dependence(stencil):
    loop = stencil.query("FnDef{sweep} > l:Loop")[0].l
    (dependence,) = hotloop.dependences(loop)
    assert (dependence.kind, dependence.distances, dependence.carrier) == ("flow", [1, -1], loop)
    assert (dependence.source.text, dependence.sink.text) == ("a[i][j]", "a[i - 1][j + 1]")
    assert not hotloop.analyze(loop).is_parallel
    for rewrite in (hotloop.interchange, hotloop.parallelize, lambda loop: hotloop.tile(loop, [4, 4])):
        with pytest.raises(hotloop.IllegalRewrite, match=r"a\[i - 1\]\[j \+ 1\]"):
            rewrite(loop)
    assert not stencil.has_edits


def test_any_node_gets_an_answer_or_an_error(parse):
    ast = parse(PROGRAM, fp="fast")
    calls = [hotloop.analyze, hotloop.dependences, hotloop.static_intensity, hotloop.fuse, hotloop.parallelize]
    for node in {node.entity: node for node in ast.query("n:Node")["n"] if not node.is_a("Loop")}.values():
        for call in calls[:2] + calls[3:] if node.is_a("FnDef") else calls:
            with pytest.raises(hotloop.HotloopError, match=r"a\.c"):
                call(node)


def test_measurements(stencil):
    smooth = stencil.query("f:FnDef{smooth}")[0].f
    outer, inner = smooth.query("l:Loop")["l"]
    counts = {count.loop: count for count in hotloop.trip_counts(stencil, [11, 3])}
    assert (counts[inner].entries, counts[inner].total, counts[outer].most, len(counts)) == (30, 300, 10, 5)
    assert hotloop.kernel_time(smooth, [11, 3]).calls == 3
    assert hotloop.aliasing(smooth, [11, 3]).overlaps == []
    moved = hotloop.data_movement(outer, [11, 1])
    assert {array.name: (array.bytes_in, array.bytes_out) for array in moved.arrays} == {"a": (960, 0), "b": (0, 800)}
    assert (hotloop.intensity(outer, [11, 1]).flops, hotloop.static_intensity(inner).intensity) == (300, 3 / 32)
    assert hotloop.value_ranges(smooth, [11, 1])["n"].greatest == 11
    assert outer in [hot.loop for hot in hotloop.hot_loops(stencil, [400, 600], threshold=0.5)]


def test_an_element_whose_address_comes_from_an_update_is_not_renamed(parse):
    ast = parse(
        """\
        double a[2] = {0, 7}, x[100];
        void f(double *a, int n) {
            for (int k = 0; k < n; k++) { a[0] = k; double *e = &++a[0]; x[k] = e[1]; }
        }
        int main() { f(a, 100); return x[5] != 7; }
        """,
        "a.cpp",
    )
    hotloop.parallelize(ast.query("l:Loop")[0].l)
    ast.commit()
    assert hotloop.build(ast).run().status == 0


@pytest.mark.parametrize("schedule", ["dynamic,64", "guided"])
def test_clang_keeps_colliding_updates_of_a_threads_own_histogram(parse, schedule):
    ast = parse(
        """\
        #include <stdlib.h>
        int bins[4096];
        int main(int argc, char **argv) {
            int n = 1024 * argc;
            double *counts = calloc(n, sizeof *counts);
            for (int i = 0; i < 4096; i++) bins[i] = i / 4;
            for (int i = 0; i < 4096; i++) counts[bins[i]] += 1;
            return counts[7] != 4;
        }
        """
    )
    hotloop.parallelize(ast.query("l:Loop")[1].l, schedule=schedule)
    ast.commit()
    assert f"schedule(monotonic: {schedule})" in ast.diff() and hotloop.check(ast, compiler="clang")
