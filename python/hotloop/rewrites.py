"""Rewrites that check their own legality.

Each adds its edits to the model's uncommitted ones, as `Node.instrument` does. One that would change the program's
results raises `IllegalRewrite`, and one that does not fit the code raises `RewriteError`; neither leaves any edit.
"""

from collections.abc import Iterable

from . import _native
from ._native import Model, Node


def loop_to_function(loop: Node, name: str) -> None:
    """Moves a loop into a new function, or a new method of its class, and calls that in its place."""
    _native.loop_to_function(loop, name)


def parallelize(loop: Node, threads: int | None = None, *, schedule: str | None = None) -> None:
    """Makes it an OpenMP loop, with the clauses and run-time guards that its proof calls for."""
    _native.parallelize(loop, None if threads is None else _count(threads), schedule)


def unroll(loop: Node, factor: int | None = None) -> None:
    """Repeats the loop's body `factor` times in the source, or completely if its trip count is a constant."""
    _native.unroll(loop, None if factor is None else _count(factor))


def tile(loop: Node, sizes: int | Iterable[int]) -> None:
    """Tiles the perfect nest that starts at `loop`, with a size for each of its loops, outermost first."""
    _native.tile(loop, [_count(size) for size in ([sizes] if isinstance(sizes, int) else sizes)])


def interchange(outer: Node, inner: Node | None = None) -> None:
    """Swaps two loops of a perfect nest. By default `inner` is the one directly inside."""
    _native.interchange(outer, inner)


def fuse(first: Node, second: Node | None = None) -> None:
    """Joins a loop with the one that follows it."""
    _native.fuse(first, second)


def distribute(loop: Node, before: Node | None = None) -> None:
    """Splits a loop in two before a statement of its body, or by default wherever that is legal."""
    _native.distribute(loop, before)


def remove_array_accumulation(loop: Node) -> None:
    """Has the loop accumulate in a scalar, where it does `+=` on one element of an array."""
    _native.remove_array_accumulation(loop)


def single_precision_functions(node: Node | Model) -> None:
    """Turns `sqrt` into `sqrtf`, and so on, in a node or a whole model. It needs `fp="fast"`."""
    for each in node.files if isinstance(node, Model) else [node]:
        _native.single_precision(each, False)


def single_precision_literals(node: Node | Model) -> None:
    """Turns `1.0` into `1.0f`, and so on, in a node or a whole model. It needs `fp="fast"`."""
    for each in node.files if isinstance(node, Model) else [node]:
        _native.single_precision(each, True)


def _count(number: int) -> int:
    if not 1 <= number < 2**31:
        raise ValueError(f"{number} is not a positive count that fits an int")
    return number
