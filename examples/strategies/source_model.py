"""Artisan's Fig. 3: a program of several files as a tree of nodes, and the nodes' attributes.

Usage: python source_model.py SOURCES...
"""

import sys

import hotloop


def describe(app: hotloop.Model) -> list[str]:
    lines = [app.tree(depth=3)]
    for function, loop in app.query("f:FnDef => l:ForLoop"):
        parts = {"init": loop.init, "condition": loop.condition, "increment": loop.increment}
        header = ", ".join(f"{name} `{part.text}`" for name, part in parts.items() if part)
        lines.append(f"{loop.location} in {function.name}, at depth {loop.depth}: {header}")
    return lines


if __name__ == "__main__":
    print(*describe(hotloop.model(sys.argv[1:])), sep="\n")
