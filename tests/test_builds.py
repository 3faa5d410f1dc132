"""Programs that are known by their builds, or by hotloop.toml."""

import json
from pathlib import Path

import pytest

import hotloop

MAIN = """\
#include <stdio.h>
#include <stdlib.h>
static int a[5000];
void fill(int n) {
    for (int i = 0; i < n; i++) a[i] = i * SCALE;
}
int main(int argc, char **argv) {
    if (argc < 2) return 2;
    fill(atoi(argv[1]));
    printf("%d\\n", a[7]);
}
"""
BUILD = "gcc -O2 -DSCALE=3 a.c -o app"


@pytest.fixture(autouse=True)
def source(folder):
    Path("a.c").write_text(MAIN)


def test_a_build_command_gives_a_design_that_can_be_applied():
    result = hotloop.optimize(build=BUILD, run="./app 4000", functions="fill", budget=0, progress=False)
    assert [(design.name, design.status) for design in result.designs[1:]] == [("cpu-openmp", "verified")]
    assert not Path("app").exists()
    hotloop.apply("hotloop-out", "cpu-openmp")
    assert "#if SCALE == 3" in Path("a.c").read_text()


def test_a_build_folder_gives_the_sources_and_their_flags(folder):
    entry = {"directory": str(folder), "file": "a.c", "command": "gcc -O2 -DSCALE=5 -c a.c"}
    Path("compile_commands.json").write_text(json.dumps([entry]))
    assert hotloop.build(hotloop.model(build_dir=".")).run(["9"]).stdout == "35\n"


def test_the_file_gives_the_workloads_unless_arguments_do():
    workloads = "[[workload]]\nrun = './app 100'\n[[workload]]\nname = 'odd'\nrun = './app 3'\ncheck = 'grep -q 21'\n"
    Path("hotloop.toml").write_text(f"format = 1\nbuild = '{BUILD}'\n{workloads}")
    model, seen = hotloop.model(), []
    flow = hotloop.Flow(lambda context: seen.append(context.workload.args))
    with pytest.raises(hotloop.HotloopError, match="on the workload `odd`"):
        flow.run(model, progress=False)
    flow.run(model, ["50"], progress=False)
    assert seen == [["100"], ["50"]]


def test_what_contradicts_itself_is_refused():
    for options in [{}, {"build": BUILD, "build_dir": "."}, {"build": BUILD, "run": "./app | sort"}]:
        with pytest.raises(ValueError):
            hotloop.optimize(**options)
    with pytest.raises(ValueError, match="in the place of sources"):
        hotloop.model("a.c", build=BUILD)
