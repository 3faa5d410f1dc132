"""S-5: moves a loop into a new function, and calls that in its place."""

import hotloop


def extract_loop(app: hotloop.Model, loop: hotloop.Node, name: str) -> hotloop.Node:
    """Returns the loop in its new home."""
    hotloop.loop_to_function(loop, name)
    app.commit(f"extract {name}")
    return app.query("f:FnDef => l:Loop", where=lambda f: f.name == name)[0].l
