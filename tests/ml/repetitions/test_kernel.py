"""The compiled kernels against their plain forms."""

from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinetune_ml.repetitions import kernel
from kinetune_ml.repetitions.movement import running_totals

generators = st.integers(0, 10_000).map(np.random.default_rng)


def plain_cut(series, start, length, phases):
    """Each phase is the mean of the series, as a staircase, over two steps around the phase's middle."""
    step = length / phases
    middles = start + (np.arange(phases) + 0.5) * step
    rows = np.floor(middles[:, None] + step * np.linspace(-1, 1, 4001)).astype(int)
    return series[rows.clip(0, len(series) - 1)].mean(axis=1)


def correlation(first, second):
    first, second = first - first.mean(axis=0), second - second.mean(axis=0)
    return np.vdot(first, second) / np.linalg.norm(first) / np.linalg.norm(second)


@given(generators)
def test_a_cut_is_the_local_means_of_a_span(rng):
    series, start, length = rng.normal(size=(60, 4)), rng.uniform(-5, 40), rng.uniform(3, 30)
    [piece] = kernel.cut(running_totals(series), np.array([[start, length, 0]]), 12)
    np.testing.assert_allclose(piece, plain_cut(series, start, length, 12), atol=0.01)


@given(generators, st.sampled_from([1, 4]))
def test_a_match_scores_its_correlation_less_its_differences_of_size_and_posture(rng, beginnings):
    totals, template = running_totals(rng.normal(size=(150, 3))), rng.normal(size=(24, 3))
    tables, counts = kernel.match(totals, template, beginnings, np.array([17.0, 30.5]), 0.3, 0.5, -1)
    assert counts.min() > 0
    for beginning, matches in enumerate(table[:count] for table, count in zip(tables, counts, strict=True)):
        own = np.roll(template, -beginning * 24 // beginnings, axis=0)
        expected = [
            correlation(piece, own)
            - 0.3 * np.log(piece.var(axis=0).sum() / own.var(axis=0).sum()) ** 2 / 4
            - 0.5 * np.square(piece.mean(axis=0) - own.mean(axis=0)).sum()
            for piece in kernel.cut(totals, matches, 24)
        ]
        np.testing.assert_allclose(matches[:, kernel.SCORE], expected, atol=1e-3)


@given(generators, st.integers(2, 9))
def test_the_median_and_the_agreement_of_pieces(rng, count):
    pieces = rng.normal(size=(count, 12, 3))
    np.testing.assert_allclose(kernel.median_piece(pieces), np.median(pieces, axis=0))
    expected = [correlation(own, np.delete(pieces, at, axis=0).mean(axis=0)) for at, own in enumerate(pieces)]
    np.testing.assert_allclose(kernel.agreement(pieces)[0], expected, atol=1e-9)


@given(generators)
def test_the_chain_gains_as_much_as_the_best_of_all_choices(rng):
    count, length, pause_cost, max_pause, entry_cost = 7, 10, 0.02, 15, 0.6
    starts, gains = np.sort(rng.integers(0, 90, count)).astype(float), rng.uniform(0.05, 1, count)

    def total(chosen):
        pauses = [starts[later] - starts[own] - length for own, later in pairwise(chosen)]
        if any(pause < -length / 4 for pause in pauses):
            return -np.inf
        costs = [entry_cost if pause > max_pause else max(pause * pause_cost, -pause / length) for pause in pauses]
        return gains[list(chosen)].sum() - sum(costs) - entry_cost if len(chosen) else 0

    matches = np.column_stack([starts, np.full(count, length), gains])
    chosen = kernel.chain(matches, gains, np.arange(101) * pause_cost, np.inf, max_pause, entry_cost)[::-1, 0]
    best = max(total(each) for size in range(count + 1) for each in combinations(range(count), size))
    assert total(chosen) == pytest.approx(best)
