"""Searches for the cheapest point of a design space.

A space gives each parameter's values in order, as `{"factor": [1, 2, 4], "threads": [1, 2]}`, and `cost` is called with
a point as keywords, at most once for each. A point is infeasible if its cost is `None`, `False` or not finite, or on
`RewriteError`, `ParseError`, `BuildError`, `RunError` or `OverBudget`.
"""

import itertools
import math
import random
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeAlias

from . import _native
from .errors import BuildError, OverBudget, ParseError, RewriteError, RunError, SearchError

Cost: TypeAlias = Callable[..., float | None]
Space: TypeAlias = Mapping[str, Iterable[Any]]
_Indices: TypeAlias = tuple[int, ...]


@dataclass(frozen=True)
class Trial:
    """One point that was tried. An infeasible one has an infinite cost, and a reason."""

    point: dict[str, Any]
    cost: float
    reason: str | None = None


@dataclass(frozen=True)
class Found:
    """The cheapest point that was tried (the first of equals), its cost, and every trial in order."""

    best: dict[str, Any]
    cost: float
    trials: list[Trial]


def exhaustive(cost: Cost, space: Space, *, workers: int = 1) -> Found:
    """Tries every point, on `workers` threads. Each call should then edit a clone of its own."""
    grid = _Grid(cost, space)
    if workers == 1:
        trials = [grid.attempt(at) for at in grid.points()]
    else:
        with ThreadPoolExecutor(workers) as pool:
            try:
                trials = list(pool.map(grid.attempt, grid.points()))
            except KeyboardInterrupt:
                # Only this thread hears of it.
                _native.interrupt()
                raise
    return _found(trials)


def hill_climb(cost: Cost, space: Space, *, start: Mapping[str, Any] | None = None, least_gain: float = 0.0) -> Found:
    """Moves one parameter by one value at a time, for as long as the cost falls by more than the share `least_gain`.

    It starts at `start` or at each parameter's first value, or else at the first point that is feasible. The best
    point is the one where it stops.
    """
    grid = _Grid(cost, space)
    here = grid.feasible_start(start)
    while True:
        there = min(grid.neighbours(here), key=grid.cost, default=here)
        if grid.cost(there) >= grid.cost(here) - least_gain * abs(grid.cost(here)):
            return Found(grid.trials[here].point, grid.cost(here), list(grid.trials.values()))
        here = there


def anneal(
    cost: Cost,
    space: Space,
    *,
    start: Mapping[str, Any] | None = None,
    steps: int = 50,
    temperature: float = 0.3,
    seed: int = 0,
) -> Found:
    """Simulated annealing: `steps` random moves of one parameter, of which some may make the cost worse.

    A move that is worse by the share `w` is taken with probability `exp(-w / t)`, where `t` falls geometrically from
    `temperature` to a hundredth of it. Moves shorten likewise.
    """
    if temperature <= 0:
        raise ValueError("give a temperature above 0")
    grid, chance = _Grid(cost, space), random.Random(seed)
    here = grid.feasible_start(start)
    movable = [axis for axis, values in enumerate(grid.axes) if len(values) > 1]
    for step in range(steps if movable else 0):
        warmth, axis = 0.01 ** (step / steps), chance.choice(movable)
        size = len(grid.axes[axis])
        reach = math.ceil(size * warmth)
        index = chance.choice([index for index in range(size) if 0 < abs(index - here[axis]) <= reach])
        there = (*here[:axis], index, *here[axis + 1 :])
        worse = (grid.cost(there) - grid.cost(here)) / (abs(grid.cost(here)) or 1)
        if worse <= 0 or chance.random() < math.exp(-worse / (temperature * warmth)):
            here = there
    return _found(list(grid.trials.values()))


class _Grid:
    """A space by the indices of its values, with the trials so far."""

    def __init__(self, cost: Cost, space: Space) -> None:
        self._cost = cost
        self.names = list(space)
        self.axes = [list(values) for values in space.values()]
        self.trials: dict[_Indices, Trial] = {}
        for name, values in zip(self.names, self.axes, strict=True):
            if not values:
                raise ValueError(f"`{name}` has no values")

    def points(self) -> Iterable[_Indices]:
        return itertools.product(*(range(len(values)) for values in self.axes))

    def neighbours(self, at: _Indices) -> list[_Indices]:
        moves = [(axis, index + step) for axis, index in enumerate(at) for step in (-1, 1)]
        return [(*at[:axis], to, *at[axis + 1 :]) for axis, to in moves if 0 <= to < len(self.axes[axis])]

    def attempt(self, at: _Indices) -> Trial:
        point = {name: values[index] for name, values, index in zip(self.names, self.axes, at, strict=True)}
        try:
            cost = self._cost(**point)
        except (RewriteError, ParseError, BuildError, RunError, OverBudget) as error:
            return Trial(point, math.inf, str(error))
        # `False` is what `is_right and seconds` gives.
        if cost is None or cost is False or not math.isfinite(cost):
            return Trial(point, math.inf, f"its cost is {cost}")
        return Trial(point, cost)

    def cost(self, at: _Indices) -> float:
        if at not in self.trials:
            self.trials[at] = self.attempt(at)
        return self.trials[at].cost

    def feasible_start(self, start: Mapping[str, Any] | None) -> _Indices:
        given = dict(start or {})
        axes = dict(zip(self.names, self.axes, strict=True))
        for name, value in given.items():
            if value not in axes.get(name, ()):
                raise ValueError(f"the space has no point with {name}={value!r}")
        first = tuple(values.index(given[name]) if name in given else 0 for name, values in axes.items())
        for at in itertools.chain([first], self.points()):
            if self.cost(at) < math.inf:
                return at
        raise _hopeless(self.trials[first])


def _hopeless(first: Trial) -> SearchError:
    return SearchError(f"no point is feasible; at {first.point}: {first.reason}")


def _found(trials: list[Trial]) -> Found:
    best = min(trials, key=lambda trial: trial.cost)
    if best.reason is not None:
        raise _hopeless(best)
    return Found(best.point, best.cost, trials)
