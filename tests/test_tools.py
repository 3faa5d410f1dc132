import os
import signal
import threading
from pathlib import Path

import pytest

import hotloop

ECHO = """\
#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv) {
    printf("%s %s %c %d", argv[1], getenv("WORD"), getchar(), N);
    fputs("written", fopen("out.txt", "w"));
    return argc - 2;
}
"""


def test_a_run_gets_its_arguments_environment_and_input(parse):
    Path("in.txt").write_text("x")
    program = hotloop.compilers()[-1].build(parse(ECHO, flags="-DN=1 -l m"), ["-UN", "-DN=2"])
    run = program.run(hotloop.Workload(["$(a b)"], stdin="in.txt", env={"WORD": 1}), env={"WORD": "w"})
    assert (run.status, run.stdout, run.files) == (0, "$(a b) w x 2", {"out.txt": b"written"})
    assert not Path("out.txt").exists()
    failing = hotloop.Workload("a 'b c'", stdin="in.txt")
    assert program.run(failing, check=False).status == 1
    with pytest.raises(hotloop.RunError, match="exit status 1"):
        program.time(failing)
    with pytest.raises(hotloop.RunError, match="the workload's `stdin`"):
        program.run(["a"])


def test_builds_report_their_vectors_and_their_errors(parse):
    ast = parse("float x[999];\nint main(int n, char **v) {\n  for (int i = 0; i < 999; i++)\n    x[i] += n;\n}")
    program = hotloop.build(ast)
    assert program.vectorized == ast.query("l:Loop")["l"] and "vectorized" in program.log
    assert hotloop.build(ast, flags="-O0").vectorized == []
    assert len(program.time(repeats=2).samples) == 2
    with pytest.raises(hotloop.BuildError, match="undefined reference"):
        hotloop.build(parse("int f(void); int main(void) { return f(); }", "b.c"))


def test_the_machine_is_described(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "5")
    machine = hotloop.machine()
    assert 1 <= machine.cores <= os.cpu_count() and machine.threads == 5 and machine.vector_bits >= 128


def test_a_check_sees_data_that_are_never_printed(stencil):
    reference = hotloop.Reference(stencil, [30, 2])
    right, wrong = stencil.clone(), stencil.clone()
    hotloop.interchange(right.query("l:Loop")[0].l)
    right.commit()
    wrong.query("l:Loop")[0].l.start.instrument("replace", "2")
    wrong.commit()
    assert reference.check(right) and reference.check(right).compared
    assert "should be" in reference.check(wrong).difference
    assert hotloop.check(wrong, [30, 2], compare_data=False)
    assert not hotloop.check(right, [30, 0]).changes_ran


@pytest.mark.parametrize("count", [1000000, 1])
def test_a_last_printed_digit_does_not_excuse_an_edit(parse, count):
    ast = parse(
        f'#include <stdio.h>\ndouble f(void) {{ return 1; }}\nint main(void) {{ printf("%g", f() * {count} / 10); }}'
    )
    ast.query("i:IntLiteral")[0].i.instrument("replace", "2")
    ast.commit()
    assert "line 1 of stdout" in hotloop.check(ast).difference


@pytest.mark.parametrize("workers", [1, 2])
def test_ctrl_c_stops_the_program_while_other_threads_run(parse, tmp_path, workers):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    text = f'#include <stdio.h>\nint main(int n, char **v) {{ if (n > 1) getc(fopen("{pipe}", "r")); }}'
    program, writers = hotloop.build(parse(text)), []

    def interrupt():
        # Opening waits for the program.
        writers.append(pipe.open("wb", buffering=0))
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        hotloop.search.exhaustive(lambda word: program.run([word]).seconds, {"word": ["wait"]}, workers=workers)
    with writers[0] as writer, pytest.raises(BrokenPipeError):
        writer.write(b"nobody reads this")
    assert program.run().status == 0
