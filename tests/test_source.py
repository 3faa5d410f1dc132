from pathlib import Path

import pytest

import hotloop

PROGRAM = """\
typedef double real;
real scale(real *x, int n) {
    real sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int i = n - 1; i >= 0; i -= 2)
        if (x[i] > 1.5) sum += x[i + 1]; else break;
    return sum;
}
int main(void) { real x[4] = {0}; return scale(x, 3); }
"""


def test_a_loop_has_its_parts(parse):
    ast = parse(PROGRAM)
    (row,) = ast.query("f:FnDef => l:Stmt", where=lambda l: l.is_a("Loop"))
    loop = row.l
    parts = [loop.init, loop.condition, loop.increment, loop.start, loop.bound]
    assert [part.text for part in parts] == ["int i = n - 1;", "i >= 0", "i -= 2", "n - 1", "0"]
    assert (loop.counter.name, loop.step, loop.entity, loop.type) == ("i", -2, "ForLoop", None)
    assert (loop.file, loop.line, loop.column, loop.end_line, loop.location) == ("a.c", 5, 5, 6, "a.c:5")
    assert loop.enclosing("FnDef") == row.f == loop.parent.parent and loop.ancestors[-1] == ast.files[0]
    assert [pragma.name for pragma in loop.pragmas] == ["omp"]
    assert (loop.body.condition.right.value, loop.body.else_body.entity, loop.body.depth) == (1.5, "BreakStmt", 1)
    assert loop.is_outermost() and loop.is_innermost() and loop.range is None
    assert repr(loop) == "<ForLoop a.c:5 for (int i = n - 1; i >= 0; i -= 2)>"
    assert loop.tree(1).splitlines()[-1].startswith("└─ IfStmt if (x[i] > 1.5)")


def test_names_lead_to_their_declarations(parse):
    ast = parse(PROGRAM)
    call, subscript = ast.query("c:Call")[0].c, ast.query("s:Subscript")[1].s
    assert [(each.name, each.type) for each in call.declaration.params] == [("x", "real *"), ("n", "int")]
    assert [each.text for each in call.arguments] == ["x", "3"]
    assert (subscript.left.declaration.entity, subscript.right.text, subscript.type) == ("Param", "i + 1", "double")


def test_a_call_leads_to_a_definition_in_another_file_or_a_template():
    Path("util.h").write_text("int twice(int);\ntemplate <class T> T same(T x) { return x; }\n")
    Path("util.cpp").write_text('#include "util.h"\nint twice(int x) { return 2 * same(x); }\n')
    Path("main.cpp").write_text('#include "util.h"\nint main() { return twice(same(N)); }\n')
    ast = hotloop.model("util.cpp", Path("main.cpp"), flags=["-DN=0"])
    places = [call.declaration.location for call in ast.query("FnDef{main} => c:Call")["c"]]
    assert places == ["util.cpp:2", "util.h:2"]


def test_a_table_is_iterated_indexed_and_printed(parse):
    ast = parse(PROGRAM)
    table = ast.query("f:FnDef > r:ReturnStmt")
    assert [f.name for f, _ in table] == [f.name for f in table["f"]] == ["scale", "main"]
    assert table[-1].r == table[1]["r"] == table[1:][0][1] and table.labels == ["f", "r"]
    assert str(table).splitlines()[1:] == [
        "a.c:2 scale  a.c:7 return sum;",
        "a.c:9 main   a.c:9 return scale(x, 3);",
        "2 matches",
    ]
    assert len(table[0].f.query("s:Subscript", where=lambda **row: row["s"].line == 6)) == 2
    assert not ast.query("w:WhileLoop")
    with pytest.raises(AttributeError, match="labels are f, r"):
        _ = table[0].l
    with pytest.raises(IndexError):
        table[2]


def test_mistakes_are_explained(parse):
    ast = parse(PROGRAM)
    with pytest.raises(hotloop.PatternError, match=r"\^+ did you mean `ForLoop`"):
        ast.query("f:FnDef => l:Forloop")
    with pytest.raises(hotloop.PatternError, match="takes `loop`, but the pattern's labels are l"):
        ast.query("l:ForLoop", where=lambda loop: True)
    with pytest.raises(ValueError, match="before, after, replace, begin or end"):
        ast.files[0].instrument("above", "")
    with pytest.raises(hotloop.ParseError, match=r"cannot read missing\.c"):
        hotloop.model("missing.c")
    with pytest.raises(hotloop.ParseError, match=r"b\.c:1:9: error"):
        parse("int x = ;", "b.c")


def test_opencl_is_queried_and_the_program_reads_the_edited_kernel():
    kernel = "__kernel void f(__global float4 *x) {\n  for (int i = 0; i < 4; i++) x[get_global_id(0)] *= 2;\n}\n"
    Path("kernel.cl").write_text(kernel)
    Path("host.c").write_text(
        '#include <stdio.h>\nint main(void) { FILE *f = fopen("kernel.cl", "r"); int c;'
        " while ((c = getc(f)) != EOF) putchar(c); }"
    )
    ast = hotloop.model("host.c", "kernel.cl", flags="-std=c99")
    ast.query("l:Loop => Call{get_global_id}")[0].l.instrument("before", "#pragma unroll")
    ast.commit()
    run = hotloop.build(ast).run()
    assert (run.stdout, run.files) == (kernel.replace("  for", "  #pragma unroll\n  for"), {})
    assert Path("kernel.cl").read_text() == kernel


def test_a_file_keeps_its_bytes_through_text_and_back(parse):
    original = b"\xef\xbb\xbfint x;\r\nvoid f(void) {\r\n\twhile (x) {\r\n\t\tx--; /* caf\xe9 */\r\n\t}\r\n}"
    ast = parse(original)
    loop = ast.query("l:Loop")[0].l
    loop.instrument("replace", loop.text.replace("x--", "x -= 1"))
    loop.instrument("after", "x = 1;\nx = 2;")
    ast.commit()
    (path,) = ast.export("out")
    assert path.read_bytes() == original.replace(b"x--", b"x -= 1").replace(b"\t}", b"\t}\r\n\tx = 1;\r\n\tx = 2;")


def test_a_refused_edit_leaves_the_others(parse):
    ast = parse(
        "#define SWAP(a, b) t = a; a = b; b = t\nint x, y, t;\nvoid f(void) {\n  SWAP(x, y);\n  while (x) x--;\n}"
    )
    ast.query("l:Loop")[0].l.instrument("replace", "x = 0;")
    with pytest.raises(hotloop.EditError, match=r"a\.c:5: this edit overlaps"):
        ast.query("u:UnaryOp")[0].u.instrument("replace", "x++")
    with pytest.raises(hotloop.EditError, match=r"a\.c:4: .* macro"):
        ast.query("a:Assign")[1].a.instrument("replace", "x = 1")
    assert "-  while (x) x--;\n+  x = 0;\n" in ast.diff()


def test_only_written_calls_are_found_and_each_can_be_counted(parse):
    ast = parse(
        """\
        #include <memory>
        #include <vector>
        int calls;
        struct S { int f() { return 1; } };
        int main() {
            std::vector<int> v(3);
            std::unique_ptr<S> p(new S);
            auto twice = [](int a) { return 2 * a; };
            for (int x : v) twice(x + p->f());
            for (auto it = v.begin(); it != v.end(); ++it) {}
            for (int i{2}; i < 9; i = i + 3) {}
            return calls;
        }
        """,
        "a.cpp",
    )
    ranged, iterating, counting = ast.query("l:Loop")["l"]
    assert [iterating.counter.name, iterating.bound.text, counting.start.text, counting.step] == [
        "it",
        "v.end()",
        "2",
        3,
    ]
    calls = ranged.query("c:Call")["c"]
    assert [(call.text, call.declaration.entity) for call in calls] == [
        ("twice(x + p->f())", "Lambda"),
        ("p->f()", "FnDef"),
    ]
    for call in calls:
        call.instrument("before", "(calls++, ")
        call.instrument("after", ")")
    ast.commit()
    assert hotloop.build(ast).run(check=False).status == 6
    with pytest.raises(hotloop.PatternError, match="call it"):
        ast.query("l:Loop", where=lambda l: l.is_innermost)
