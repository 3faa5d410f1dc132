import pytest

import hotloop
from hotloop import search

SPACE = {"x": range(12), "y": [0, 1, 2]}


def two_valleys(x, y):
    return 1 + abs(y - 1) + min(0.2 + 0.05 * abs(x - 2), 0.05 * abs(x - 10))


@pytest.mark.parametrize("workers", [1, 3])
def test_exhaustion_tries_every_point(workers):
    found = search.exhaustive(two_valleys, SPACE, workers=workers)
    assert (found.best, found.cost, len(found.trials)) == ({"x": 10, "y": 1}, 1, 36)


def test_a_climb_stops_in_the_nearest_valley_or_where_gains_are_small():
    assert search.hill_climb(two_valleys, SPACE).best == {"x": 2, "y": 1}
    assert search.hill_climb(two_valleys, SPACE, start={"x": 7}).best == {"x": 10, "y": 1}
    assert search.hill_climb(two_valleys, SPACE, least_gain=0.1).best == {"x": 0, "y": 1}


def test_annealing_leaves_that_valley_and_tries_no_point_twice():
    calls = []
    found = search.anneal(lambda x, y: calls.append((x, y)) or two_valleys(x, y), SPACE, steps=150)
    assert found.best == {"x": 10, "y": 1} and len(calls) == len(set(calls))


@pytest.mark.parametrize("method", [search.exhaustive, search.hill_climb, search.anneal])
def test_infeasible_points_are_passed_over_and_mistakes_are_not(method):
    def cost(x):
        if x == 0:
            raise hotloop.IllegalRewrite("a dependence")
        return None if x == 3 else -x

    assert method(cost, {"x": range(4)}).best == {"x": 2}
    with pytest.raises(hotloop.SearchError, match="a dependence"):
        method(cost, {"x": [0]})
    with pytest.raises(TypeError):
        method(cost, {"x": ["text"]})
