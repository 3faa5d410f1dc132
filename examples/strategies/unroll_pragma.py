"""S-7: asks the compiler to unroll a loop. `hotloop.unroll` does it in the source."""

import hotloop


def unroll_pragma(app: hotloop.Model, loop: hotloop.Node, factor: int, spelling: str = "unroll") -> None:
    """Clang and HLS compilers know "unroll", and GCC knows "GCC unroll"."""
    loop.instrument("before", f"#pragma {spelling} {factor}")
    app.commit(f"unroll by {factor}")
