"""Artisan's Fig. 5: code before, after and in the place of nodes, and a version for each commit.

Usage: python versions.py SOURCES...
"""

import sys

import hotloop


def trace_main(app: hotloop.Model) -> None:
    """Has `main` report each of its outermost loops, and then makes it do so on stderr."""
    for loop in app.query("FnDef{main} => l:Loop", where=lambda l: l.is_outermost())["l"]:
        loop.instrument("before", f'puts("enters the loop at line {loop.line}");')
        loop.instrument("after", f'puts("leaves the loop at line {loop.line}");')
    app.query("f:FnDef{main}")[0].f.instrument("before", "#include <stdio.h>")
    app.commit("trace loops")

    for call, text in app.query("c:Call{puts} => s:StringLiteral", where=lambda s: "the loop at line" in s.text):
        call.instrument("replace", f'fprintf(stderr, "%s\\n", {text.text})')
    app.commit("trace on stderr")


if __name__ == "__main__":
    app = hotloop.model(sys.argv[1:])
    trace_main(app)
    for version in app.history()[1:]:
        print(f"# {version.number}: {version.message}", app.diff(version.number - 1, version.number), sep="\n")
