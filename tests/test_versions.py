import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import hotloop


@pytest.fixture
def ast():
    Path("src/include").mkdir(parents=True)
    Path("src/include/value.h").write_text("int value(void);\n")
    Path("src/value.c").write_text('#include "value.h"\nint value(void) { return 1; }\n')
    Path("src/main.c").write_text('#include <stdio.h>\n#include "value.h"\nint main(void) { printf("%d", value()); }\n')
    return hotloop.model("src/value.c", "src/main.c", flags=["-Isrc/include"])


def set_value(ast, text):
    ast.query("FnDef{value} => r:ReturnStmt")[0].r.instrument("replace", f"return {text};")
    return ast.commit(f"value {text}")


def output(ast):
    return hotloop.build(ast).run().stdout


def test_history_diff_undo_and_checkout(ast):
    assert [set_value(ast, 2), set_value(ast, 3)] == [1, 2] and ast.parsed == ["src/value.c"]
    assert "-int value(void) { return 2; }\n+int value(void) { return 3; }" in ast.diff(1, 2)
    ast.undo()
    assert (output(ast), set_value(ast, 4)) == ("2", 3)
    assert ast.history() == [(0, None, "original"), (1, 0, "value 2"), (3, 1, "value 4")]
    ast.checkout(2)
    assert (output(ast), len(ast.history(all=True))) == ("3", 4)
    with pytest.raises(hotloop.VersionError, match="no version 9"):
        ast.checkout(9)


def test_a_failed_commit_leaves_the_model_as_it_was(ast):
    function = ast.query("f:FnDef")[0].f
    with pytest.raises(hotloop.ParseError, match=r"(?s)value\.c:2:26: error: .*'oops'.*\^"):
        set_value(ast, "oops")
    assert (ast.version, ast.has_edits, ast.diff(), function.name) == (0, False, "", "value")


def test_a_node_of_another_version_is_refused_but_can_be_followed(ast):
    function = ast.query("f:FnDef{value}")[0].f
    function.instrument("before", "static int unused;")
    with pytest.raises(hotloop.EditError, match="uncommitted"):
        ast.export("out")
    ast.commit()
    for use in (lambda: function.name, lambda: function.instrument("after", ""), lambda: function.query("Stmt")):
        with pytest.raises(hotloop.StaleNodeError, match="from version 0, and the model is at version 1"):
            use()
    assert ast.find(function).line == 3
    ast.undo()
    assert function.line == 2


def test_clones_are_explored_on_threads(ast):
    def explore(number):
        clone = ast.clone()
        set_value(clone, number)
        return output(clone)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(explore, range(8))) == list("01234567")
    assert (ast.version, len(ast.history(all=True))) == (0, 9)


def test_added_files_are_parsed_and_built(ast):
    ast.add_file("seven.h", "int seven(void);\n")
    ast.add_file("seven.c", '#include "seven.h"\nint seven(void) { return 7; }\n')
    ast.files[0].instrument("begin", '#include "seven.h"')
    set_value(ast, "seven()")
    assert (output(ast), ast.parsed) == ("7", ["src/value.c", "src/seven.c"])
    for name in ("main.c", "../outside.c", "/tmp/outside.c"):
        with pytest.raises(hotloop.EditError):
            ast.add_file(name, "")


def test_a_store_reopens_elsewhere_after_the_sources_have_gone(ast, folder, monkeypatch):
    set_value(ast, 2)
    ast.save("store")
    set_value(ast, 3)
    set_value(ast.clone(), 4)
    shutil.rmtree("src")
    monkeypatch.chdir(folder.parent)
    reopened = hotloop.load(folder / "store")
    assert (reopened.version, reopened.history(all=True), output(reopened)) == (2, ast.history(all=True), "3")
    assert set_value(reopened, 5) == 4 == hotloop.load(folder / "store").version
    with pytest.raises(hotloop.VersionError, match="cannot read the version store"):
        hotloop.load(folder)


def test_a_store_of_format_1_opens():
    stored = hotloop.load(Path(__file__).parent / "stores/format-1")
    assert (stored.version, stored.fp, stored.flags[-1], output(stored)) == (1, "exact", "-DN=3", "6\n")
    assert [version.message for version in stored.history()] == ["original", "double it"]


def test_the_users_files_are_never_written(ast, folder, monkeypatch):
    before = Path("src/value.c").read_text()
    monkeypatch.chdir(folder.parent)
    set_value(ast, 2)
    with pytest.raises(hotloop.HotloopError, match="one of the sources"):
        ast.export(folder / "src")
    assert sorted(map(str, ast.export("out"))) == ["out/include/value.h", "out/main.c", "out/value.c"]
    assert (folder / "src/value.c").read_text() == before
