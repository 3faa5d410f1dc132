import subprocess
from pathlib import Path

import pytest

import hotloop

SHORT, LONG = [30, 2], [400, 600]


def run(flow, ast, workload=SHORT, **options):
    return flow.run(ast, workload, **{"output": "out", "budget": 1, "progress": False, **options})


def first_loop(context):
    return context.model.query("l:Loop")[0].l


def interchange(context):
    hotloop.interchange(first_loop(context))


def skip_a_column(context):
    first_loop(context).start.instrument("replace", "2")


def statuses(result):
    return {design.name: design.status for design in result.designs[1:]}


def test_each_path_gives_a_checked_design_that_builds_alone(stencil):
    def elsewhere(context):
        context.model.add_file("notes.txt", "for a board")
        context.runs_here = False

    paths = {"right": interchange, "wrong": skip_a_column, "../board": elsewhere, "same": []}
    result = run(hotloop.branch("all", paths), stencil)
    assert statuses(result) == {"right": "verified", "wrong": "rejected", "---board": "generated"}
    assert "should be" in result["wrong"].reason and result["right"].evidence["speedup"] == "measured"
    assert (stencil.version, result.designs) == (0, hotloop.read_result("out").designs)
    assert Path("out/designs/---board/notes.txt").read_text() == "for a board" and result.report.exists()
    subprocess.run("make -s && ./program 30 2", shell=True, check=True, cwd="out/designs/right")
    assert [file.name for file in hotloop.apply("out", "right").files] == ["a.c"]
    assert Path("a.c").read_bytes() == Path("out/designs/right/a.c").read_bytes()
    assert "Took right out" in str(hotloop.apply("out", "right", undo=True))
    with pytest.raises(hotloop.HotloopError, match="not verified"):
        hotloop.apply("out", "wrong")
    subprocess.run(
        "patch -p1 < out/designs/right/changes.patch && cmp a.c out/designs/right/a.c", shell=True, check=True
    )


def test_a_strategy_reads_the_facts_and_hears_of_an_exceeded_budget(stencil):
    seen = []

    def find(context):
        context.facts["loop"] = first_loop(context)

    def unroll(factor):
        return lambda context: hotloop.unroll(context.facts.pop("loop").body, factor)

    def pick(context):
        seen.append((context.facts["loop"].line, context.over_budget))
        return "small" if context.over_budget else "large"

    size = hotloop.budget(lambda context: context.model.files[0].end_line, 45, name="lines")
    result = run(
        hotloop.Flow(find, hotloop.branch("size", {"large": unroll(32), "small": unroll(2)}, pick), size), stencil
    )
    assert statuses(result) == {"small": "verified"}
    assert seen[0] == (8, {}) and seen[1][1]["large"].endswith("is over 45") and len(seen) == 2
    assert "The path `large` is over budget" in str(result)


def test_a_repeat_and_the_commits_of_its_tasks(stencil):
    messages = []
    swaps = hotloop.repeat(interchange, until=lambda context: len(context.model.history()) == 4)
    flow = swaps.then(lambda context: messages.extend(version.message for version in context.model.history()))
    assert statuses(run(flow, stencil)) == {"edited": "verified"}
    assert messages == ["original", *["interchange"] * 3]


def test_the_builtin_flow_takes_a_task_a_target_and_a_last_word(stencil):
    def select(context):
        context.loops = [hot.loop for hot in context.hot_loops(0.5) if hot.loop.line == 8]

    def sign(context):
        context.model.files[0].instrument("begin", f"/* {context.target} */")

    flow = hotloop.Flow.builtin().replace("choose", select).add_target("mine", interchange).then(sign)
    assert flow.names[:7] == ["run", "profile", "target", "select", "tune", "time", "offload"]
    assert flow.names[-3:] == ["check", "interchange", "sign"]
    result = run(flow, stencil, LONG, budget=3, compiler="gcc")
    assert statuses(result) == {"cpu-openmp": "verified", "cpu": "verified", "mine": "verified"}
    assert [loop.line for loop in result.loops] == [8] and result["mine"].target == "mine"
    assert Path("out/designs/mine/a.c").read_text().startswith("/* mine */")


def test_a_design_tuned_from_an_edited_program_is_held_against_the_original(stencil):
    flow = hotloop.Flow.builtin().insert_before("choose", skip_a_column)
    result = run(flow, stencil, LONG, budget=3, compiler="gcc", functions=["smooth"])
    assert (result.best, list(statuses(result).values())) == ("original", ["rejected"])


def test_mistakes_end_the_run_and_write_nothing(stencil):
    with pytest.raises(ZeroDivisionError):
        run(hotloop.Flow(lambda context: 1 / 0), stencil)
    with pytest.raises(AttributeError, match="fact"):
        run(hotloop.Flow(lambda context: setattr(context, "fact", 1)), stencil)
    with pytest.raises(hotloop.HotloopError, match="chose `dsp`; its paths are cpu, gpu"):
        run(hotloop.Flow.builtin().replace("profile").with_strategy("target", lambda context: "dsp"), stencil)
    with pytest.raises(hotloop.HotloopError, match="no step `profil`; it has run, profile"):
        hotloop.Flow.builtin().replace("profil")
    assert not Path("out").exists()
