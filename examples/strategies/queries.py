"""Artisan's Fig. 4: all function definitions, and the nests of two loops whose first is outermost.

Usage: python queries.py SOURCES...
"""

import sys

import hotloop


def functions(app: hotloop.Model) -> hotloop.Table:
    return app.query("f:FnDef")


def nests(app: hotloop.Model) -> hotloop.Table:
    return app.query("outer:ForLoop => inner:ForLoop", where=lambda outer: outer.is_outermost())


if __name__ == "__main__":
    app = hotloop.model(sys.argv[1:])
    print(functions(app), nests(app), sep="\n\n")
