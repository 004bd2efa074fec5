import doctest
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tslearn.metrics import cdist_dtw

import kinetune_ml as ml
from kinetune_ml.warping import distances, templates
from kinetune_ml.warping.lanes import LANES

LENGTHS, CHANNELS, SEEDS = st.integers(1, 40), st.integers(1, 7), st.integers(0, 999)
COUNTS = st.sampled_from([1, 3, LANES - 1, LANES, LANES + 1, 2 * LANES + 5])


def walks(seed, *shape):
    return np.random.default_rng([seed, *shape]).normal(size=shape).cumsum(axis=1).astype(np.float32)


def tslearns(series, others, band):
    constraint = {} if band is None else {"global_constraint": "sakoe_chiba", "sakoe_chiba_radius": band}
    return cdist_dtw(series.astype(float), others.astype(float), **constraint)


@settings(max_examples=150)
@given(
    length=LENGTHS,
    other=LENGTHS | st.none(),
    channels=CHANNELS,
    count=COUNTS,
    band=st.none() | st.integers(0, 45),
    seed=SEEDS,
)
def test_dtw_equals_tslearns(length, other, channels, count, band, seed):
    series, others = walks(seed, 2, length, channels), walks(seed + 1, count, other or length, channels)
    np.testing.assert_allclose(ml.dtw_matrix(series, others, band=band), tslearns(series, others, band), rtol=1e-4)


@settings(max_examples=80)
@given(length=st.integers(2, 40), channels=CHANNELS, count=COUNTS, band=st.integers(0, 12), seed=SEEDS, data=st.data())
def test_dtwsubseq_equals_trying_every_shift(length, channels, count, band, seed, data):
    shifts = data.draw(st.integers(2, min(length, 12)))
    series, others = walks(seed, 2, length, channels), walks(seed + 1, count, length, channels)
    # Near copies, shifted or not, are where shifts get pruned, and where one must not be.
    if data.draw(st.booleans()):
        others = np.roll(series[:1], data.draw(st.integers(-3, 3)), axis=1) + 0.05 * others
    tried = [
        length / (length - k) * tslearns(own, other, band)
        for k in range(shifts)
        for own, other in ((series[:, k:], others[:, : length - k]), (series[:, : length - k], others[:, k:]))
    ]
    np.testing.assert_allclose(ml.dtw_matrix(series, others, band=band, shifts=shifts), np.min(tried, 0), rtol=1e-4)


@pytest.mark.parametrize(("series", "count"), [(90, 70), (2, 2000)])
def test_threads_and_concurrent_callers_change_nothing(series, count):
    own, others = walks(0, series, 128, 3), walks(1, count, 128, 3)
    alone = ml.dtw_matrix(own, others, band=20, threads=1)
    with ThreadPoolExecutor(4) as pool:
        for shared in pool.map(lambda threads: ml.dtw_matrix(own, others, band=20, threads=threads), [2, 3, 4, 5]):
            np.testing.assert_array_equal(shared, alone)


@pytest.mark.parametrize(
    ("series", "options", "message"),
    [
        (np.zeros((1, 9, 2)), {}, "channels differ"),
        (np.full((1, 9, 3), np.nan), {}, "NaN"),
        (np.zeros((1, 0, 3)), {}, "shape"),
        (np.zeros((1, 8, 3)), {"shifts": 2}, "shifts"),
        (np.zeros((1, 9, 3)), {"shifts": 10}, "shifts"),
        (np.zeros((1, 9, 3)), {"band": -1}, "band"),
    ],
)
def test_what_the_kernel_cannot_take_is_refused(series, options, message):
    with pytest.raises(ml.InputError, match=message):
        ml.dtw_matrix(series, np.zeros((2, 9, 3)), **options)


def test_the_docstrings_example_holds():
    assert doctest.testmod(distances) == (0, 1)


def bumps(centres, height=1.0):
    return (height * np.exp(-((np.arange(40) - np.array(centres)[:, None]) ** 2) / 8))[:, :, None].astype(np.float32)


def test_pairwise_distances_are_the_whole_matrix():
    series = walks(0, 150, 12, 2)
    np.testing.assert_allclose(
        templates.pairwise(series, 3, 4), ml.dtw_matrix(series, series, band=3, shifts=4), rtol=1e-6
    )


@pytest.mark.parametrize("averaging", ["dba", "dpa"])
def test_clusters_are_shapes_and_their_averages_keep_the_shape(averaging):
    series = np.concatenate([bumps([14, 18, 20, 23, 26]), bumps([18, 20, 22], height=-1)])
    found = templates.clusters(series, templates.pairwise(series, 12, 1), cut=0.5, redundancy=0)
    assert [len(cluster.members) for cluster in found] == [5, 3]
    # A plain mean would flatten these bumps to under half their height.
    assert found[0].average(averaging, band=8).max() > 0.95


def test_redundant_clusters_are_dropped_and_activities_share_the_places():
    series = np.linspace(0, 1, 9, dtype=np.float32).reshape(-1, 1, 1) ** 1.1
    pairs = templates.pairwise(series, 0, 1)
    every, fewer = (templates.clusters(series, pairs, 0.3, redundancy) for redundancy in (0, 1))
    assert len(fewer) < len(every)
    assert [label for label, _ in templates.largest([every, every[:1], every], 5)] == [0, 0, 1, 2, 2]


def test_a_window_is_flat_only_if_every_channel_is():
    series = walks(0, 40, 20, 2)
    series[0], series[1, :, 0] = 0, 0
    assert np.flatnonzero(templates.is_flat(series)).tolist() == [0]
