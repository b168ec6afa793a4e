"""Every solver against brute force, on the assignment as well as its cost."""

import math
import random
from itertools import combinations

import pytest

from evalign.alignment import downsets, search, solving
from evalign.alignment.problem import order_of
from evalign.alignment.solving import align, align_most, usable_steps
from evalign.core.errors import MeasurementError

COSTS = [
    lambda draw: 0,
    lambda draw: draw.randint(-1, 2),
    lambda draw: draw.randint(0, 5) / 10,
    lambda draw: draw.randint(0, 3) / 3,
    lambda draw: draw.uniform(-1, 1),
    lambda draw: draw.choice([0, 0.5, 1e-5, 1e6, -1e6]),
]


def random_order(draw, count, density):
    ranked = draw.sample(range(count), count)
    predecessors = [[] for _ in ranked]
    for earlier, later in combinations(ranked, 2):
        if draw.random() < density:
            predecessors[later].append(earlier)
    return order_of(predecessors)


def random_problem(seed):
    draw = random.Random(seed)
    count, steps = draw.randint(0, 6), draw.randint(0, 8)
    cost, share = draw.choice(COSTS), draw.choice([0.3, 0.6, 0.8, 1])
    costs = [
        {step: float(cost(draw)) for step in range(steps) if draw.random() < share}
        for _ in range(count)
    ]
    return costs, random_order(draw, count, draw.choice([0, 0.2, 0.5, 1]))


def fits(order, placed, node, step):
    return all(
        step != taken
        and not (order.precedes(other, node) and taken > step)
        and not (order.precedes(node, other) and taken < step)
        for other, taken in placed.items()
    )


def every_alignment(costs, order, nodes):
    """In order of the earliest steps."""
    found = [{}]
    for node in nodes:
        found = [
            placed | {node: step}
            for placed in found
            for step in costs[node]
            if fits(order, placed, node, step)
        ]
    return found


def brute_force(costs, order):
    alignments = every_alignment(costs, order, range(len(costs)))
    totals = [math.fsum(costs[n][s] for n, s in each.items()) for each in alignments]
    least = min(totals, default=0)
    ties = (each for each, total in zip(alignments, totals, strict=True) if total < least + 1e-9)
    return next((list(each.values()) for each in ties), None)


@pytest.fixture(
    params=["as chosen", "down-sets", "sweeps", "cramped sweeps", "branching", "blind branching"]
)
def solver(request, monkeypatch):
    def only_when_forced(self, allowed, scores):
        return allowed.argmax(axis=1).tolist() if allowed.sum() == len(allowed) else None

    if request.param != "as chosen":
        monkeypatch.setattr(solving, "_each_at_its_best", lambda *problem: None)
    if request.param.endswith(("sweeps", "branching")):
        monkeypatch.setattr(downsets, "moves_of", lambda order, most: None)
    if request.param.endswith("branching"):
        monkeypatch.setattr(search, "can_sweep", lambda board: False)
    if request.param == "cramped sweeps":
        monkeypatch.setattr(search, "_SWEEP_ROOMS", (1, 2))
    if request.param in ("cramped sweeps", "blind branching"):
        monkeypatch.setattr(search._Search, "place_greedily", only_when_forced)


@pytest.mark.usefixtures("solver")
def test_alignment_equals_brute_force():
    aligned = 0
    for seed in range(400):
        costs, order = random_problem(seed)
        expected = brute_force(costs, order)
        assert align(costs, order) == expected, seed
        aligned += expected is not None
    assert 150 < aligned < 350


@pytest.mark.usefixtures("solver")
def test_the_partial_alignment_is_the_largest():
    for seed in range(1000, 1150):
        costs, order = random_problem(seed)
        nodes = range(len(costs))
        largest = next(
            size
            for size in reversed(range(len(costs) + 1))
            if any(every_alignment(costs, order, some) for some in combinations(nodes, size))
        )
        placed = align_most(costs, order)
        assert len(placed) == largest, seed
        assert placed in every_alignment(costs, order, placed), seed


def test_usable_steps_are_those_of_some_alignment():
    for seed in range(2000, 2200):
        costs, order = random_problem(seed)
        found = every_alignment(costs, order, range(len(costs)))
        used = [sorted({each[node] for each in found}) for node in range(len(costs))]
        assert usable_steps([list(row) for row in costs], order) == (used if found else None), seed


def test_the_solvers_agree_where_brute_force_cannot_follow(monkeypatch):
    problems = []
    for seed in range(40):
        draw = random.Random(seed)
        cost, share = draw.choice(COSTS), draw.choice([0.2, 0.5, 1])
        pull = draw.choice([0, 1])  # towards steps that defy the order, which loosens the bounds
        costs = [
            {s: float(cost(draw) + pull * abs(s - aim)) for s in range(24) if draw.random() < share}
            for aim in draw.choices(range(24), k=12)
        ]
        problems.append((costs, random_order(draw, 12, 0.3)))
    monkeypatch.setattr(solving, "_FEW_DOWNSETS", 1 << 12)
    by_downsets = [align(*problem) for problem in problems]
    assert sum(found is not None for found in by_downsets) > 20
    monkeypatch.setattr(downsets, "moves_of", lambda order, most: None)
    for rooms in ((4, 1000), (3,), ()):
        monkeypatch.setattr(search, "_SWEEP_ROOMS", rooms)
        assert [align(*problem) for problem in problems] == by_downsets


def test_a_fan_costs_what_scipy_assigns():
    from scipy.optimize import linear_sum_assignment

    draw = random.Random(0)
    matrix = [[draw.random() for _ in range(60)] for _ in range(30)]
    steps = align([dict(enumerate(row)) for row in matrix], order_of([[]] * 30))
    assert steps == linear_sum_assignment(matrix)[1].tolist()


def test_past_the_time_limit_no_answer_is_given(monkeypatch):
    monkeypatch.setattr(solving, "TIME_LIMIT", 0.0)
    costs = [{step: float(step) for step in range(40)} for _ in range(30)]
    with pytest.raises(MeasurementError, match="time limit"):
        align(costs, random_order(random.Random(0), 30, 0.1))
