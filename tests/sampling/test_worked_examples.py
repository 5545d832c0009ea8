"""Each step of RBNR and of CWBUSC's sampler, on examples small enough to work by hand."""

import numpy as np
import polars as pl
import pytest

from rareclass import (
    RBNR,
    SMOTE,
    DensityUnderSampler,
    RandomUnderSampler,
    SafeLevelSMOTE,
    WeightedBoundaryUnderSampler,
)


def line(rare, common):
    """Rows on a line: the rare ones first."""
    return np.array([*rare, *common], float)[:, None], np.repeat([1, 0], [len(rare), len(common)])


def gap_ranges(sampler):
    plan = sampler.plan_
    pairs = {tuple(pair) for pair in plan.parents.tolist()}
    gaps = {pair: plan.gaps[(plan.parents == pair).all(axis=1)] for pair in pairs}
    return {pair: (round(gap.min(), 2), round(gap.max(), 2)) for pair, gap in gaps.items()}


def ever_dropped(kind, X, y, **settings):
    plans = [kind(random_state=seed, **settings).fit(X, y).plan_ for seed in range(30)]
    return {row for plan in plans for row in range(len(y)) if row not in plan.kept}


# The two nearest rows of 0 are 1 and 2.5; of 1, 0 and 2.5; of 2.5, 1 and the common 4.2;
# and of 20 and 23, only common ones.
LEVELS = line([0, 1, 2.5, 20, 23], [4.2, 19, 21, 22, 24])
MANY = {"sampling_strategy": {1: 60_000}, "k_neighbors": 2, "random_state": 0}


def test_smote_pairs_each_row_with_its_nearest():
    assert gap_ranges(SMOTE(**MANY | {"k_neighbors": 1}).fit(*LEVELS)) == dict.fromkeys(
        [(0, 1), (1, 0), (2, 1), (3, 4), (4, 3)], (0, 1)
    )


def test_rbnr_safe_levels():
    assert RBNR(**MANY).fit(*LEVELS).safe_levels_.tolist() == [2, 2, 1, 0, 0] + [-1] * 5


def test_rbnr_gaps_lean_to_the_safer_parent():
    # Damped levels are 3, 3, 2, 1 and 1.
    assert gap_ranges(RBNR(**MANY).fit(*LEVELS)) == {
        (0, 1): (0, 1),
        (1, 0): (0, 1),
        (0, 2): (0, 0.67),
        (1, 2): (0, 0.67),
        (2, 0): (0.33, 1),
        (2, 1): (0.33, 1),
        (3, 2): (0.5, 1),
        (4, 2): (0.5, 1),
        (3, 4): (0, 1),
        (4, 3): (0, 1),
    }


@pytest.mark.parametrize("sampler", [SafeLevelSMOTE(**MANY), RBNR(noise="skip", **MANY)])
def test_classic_safe_levels_skip_pairs_of_noise(sampler):
    assert gap_ranges(sampler.fit(*LEVELS)) == {
        (0, 1): (0, 1),
        (1, 0): (0, 1),
        (0, 2): (0, 0.5),
        (1, 2): (0, 0.5),
        (2, 0): (0.5, 1),
        (2, 1): (0.5, 1),
        (3, 2): (1, 1),
        (4, 2): (1, 1),
    }


def test_all_rows_breed_when_all_are_noise():
    X, y = line([20, 23], [19, 21, 22, 24])
    assert gap_ranges(SafeLevelSMOTE(**MANY).fit(X, y)) == {(0, 1): (0, 1), (1, 0): (0, 1)}


@pytest.mark.parametrize(("share", "size"), [(0, 4), (0.25, 8), (0.5, 12), (1, 20)])
def test_rbnr_splits_the_gap(share, size):
    _, y = RBNR(oversample_share=share).fit_resample(*line(range(4), range(10, 30)))
    assert np.bincount(y).tolist() == [size, size]


# Mean distances to the two nearest: 2, 1.5, 2.5, 3.5, 8 and 15.
THINNED = line([100, 101], [0, 1, 3, 6, 13, 25])


def test_rbnr_thins_only_the_densest():
    assert ever_dropped(RBNR, *THINNED, k_neighbors=2) == {2, 3, 4, 5}


def test_removing_one_row_draws_from_the_two_densest():
    settings = {"k_neighbors": 2, "sampling_strategy": {0: 5}}
    assert ever_dropped(DensityUnderSampler, *THINNED, **settings) == {2, 3}


def test_thinning_in_passes_spares_the_sparsest():
    X, y = line([-9, -8, -7, -6], [*range(40), 1000, 5000])
    assert ever_dropped(DensityUnderSampler, X, y) == set(range(4, 44))


def test_random_under_sampling_with_replacement_repeats_rows():
    sampler = RandomUnderSampler(sampling_strategy={0: 19}, replacement=True, random_state=0)
    _, y = sampler.fit_resample(*line([50, 51], range(20)))
    assert np.bincount(y).tolist() == [19, 2]
    assert len(set(sampler.sample_indices_)) < 21


# Two clusters, of five rows and of three, with these mean distances to the two nearest.
CLUSTERED = line([50, 51], [0, 1, 3, 7, 12, 100, 101, 105])
DENSITY = 1 / np.array([2, 1.5, 2.5, 4.5, 7, 3, 2.5, 4.5])


def cwbusc(**settings):
    defaults = {"sampling_strategy": None, "k_neighbors": 2, "scale": False, "random_state": 0}
    return WeightedBoundaryUnderSampler(**defaults | settings).fit(*CLUSTERED)


def test_cwbusc_makes_one_cluster_for_each_rare_row():
    assert cwbusc().clusters_.tolist() in (
        [-1, -1] + [0] * 5 + [1] * 3,
        [-1, -1] + [1] * 5 + [0] * 3,
    )


def test_cwbusc_without_boundary_drops_the_small_cluster():
    assert cwbusc(boundary_share=0).sample_indices_.tolist() == [0, 1, 2, 3, 4, 5, 6]


def test_cwbusc_boundary_by_variation():
    # The rows at 7 and 12 share the neighbourhood 3, 7, 12, whose densities vary by 0.42 of
    # their mean; the others vary by 0.21 and 0.23. Each of the two has one inner neighbour.
    sampler = cwbusc(boundary_share=0.25)
    assert np.flatnonzero(sampler.is_boundary_).tolist() == [5, 6]
    expected = DENSITY / DENSITY.mean() * [0, 0, 0, 2 / 3, 2 / 3, 0, 0, 0]
    np.testing.assert_allclose(sampler.boundary_weights_[2:], expected)


def test_cwbusc_boundary_by_reverse_neighbours():
    # The rows are neighbours of 2, 2, 4, 1, 1, 2, 2 and 2 others.
    assert np.flatnonzero(
        cwbusc(boundary="reverse_knn", boundary_share=0.25).is_boundary_
    ).tolist() == [5, 6]


def test_cwbusc_saves_weighty_boundary_points_of_a_small_cluster():
    # The small cluster joins the boundary. Weights go as 2/4.5, 2/7, 1/3, 1/2.5 and 1/4.5,
    # so the median is that of the row at 100, and only the row at 105 is lost.
    assert cwbusc(boundary_share=5 / 8).sample_indices_.tolist() == [0, 1, 2, 3, 4, 5, 6, 7, 8]


def test_cwbusc_draws_survivors_first_and_from_every_cluster():
    settings = {"k_neighbors": 2, "boundary_share": 5 / 8, "scale": False}
    for seed in range(10):
        kept = cwbusc(**settings, sampling_strategy={0: 4}, random_state=seed).sample_indices_
        assert 9 not in kept
        assert {7, 8} & set(kept)
    assert len(cwbusc(boundary_share=0, sampling_strategy={0: 6}).sample_indices_) == 8


def test_cwbusc_draw_favours_boundary_points():
    # Scores are 1, 1, 1, 2.22 and 1.78, so a single draw finds the boundary 4 times in 7.
    draws = [
        cwbusc(boundary_share=0.25, sampling_strategy={0: 1}, random_state=seed)
        for seed in range(300)
    ]
    share = np.mean([draw.sample_indices_[-1] in (5, 6) for draw in draws])
    assert share == pytest.approx(4 / 7, abs=0.08)


def test_polars_column_names_are_not_patterns():
    X = pl.DataFrame({"^s.*$": ["a", "b"] * 6, "*": [1, None, 3] * 4, "^x$": np.arange(12.0)})
    new, _ = SMOTE(k_neighbors=2).fit_resample(X, np.arange(12) < 4)
    assert new.schema == X.schema
    assert len(new) == 16
