"""Tests of whether differences between methods are more than noise."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import stats

from rareclass.evaluation.results import SIGNIFICANCE, MethodResult, Outcome, PairedTest, Ranking

# Scores that agree this far differ only by the order in which they were summed.
_DIGITS = 12


def paired_tests(
    results: Sequence[MethodResult], baseline: str, score: str, folds: int, units: int | None = None
) -> list[PairedTest]:
    """One data set's methods against the baseline; those with a failed fold are left out."""
    scores = {
        result.method: np.array([fold.scores[score] for fold in result.folds if fold.scores])
        for result in results
        if result.scores
    }
    if (base := scores.pop(baseline, None)) is None:
        return []
    step = _resolution(results, score)
    tests = [corrected_t_test(values - base, folds, step, units) for values in scores.values()]
    p_values = holm([p_value for _, _, p_value in tests])
    return [
        PairedTest(results[0].dataset, method, score, gain, error, p, _outcome(gain, p))
        for method, (gain, error, _), p in zip(scores, tests, p_values, strict=True)
    ]


def _resolution(results: Sequence[MethodResult], score: str) -> float:
    """About the least that one test row moves a fold's score: rankings are finer than decisions."""
    counts = [np.sum(f.confusion, axis=1) for r in results for f in r.folds if f.confusion]
    size = np.sum if score in ("average_precision", "roc_auc") else np.min
    return 1 / max(1.0, float(size(np.mean(counts, axis=0)))) if counts else 0.0


def corrected_t_test(
    differences: np.ndarray, folds: int, resolution: float = 0.0, units: int | None = None
) -> tuple[float, float, float]:
    """The mean, its standard error and the two-sided p-value, after Nadeau and Bengio (2003).

    Folds share training rows, so the variance keeps a term, test rows / training rows, that no
    number of repeats removes. Nor do repeats count for more than the `units`, such as groups,
    that they deal out anew. Scores of few rows are coarse and may agree by chance, so the
    variance is at least that of rounding to their `resolution`.
    """
    n = min(len(differences), max(folds, units or len(differences)))
    mean = round(float(differences.mean()), _DIGITS)
    variance = max(differences.var(ddof=1), resolution**2 / 12)
    error = round(math.sqrt((1 / n + 1 / (folds - 1)) * variance), _DIGITS)
    if error == 0:
        return mean, 0.0, 0.0 if mean else 1.0
    return mean, error, float(2 * stats.t.sf(abs(mean) / error, n - 1))


def holm(p_values: Sequence[float]) -> list[float]:
    """P-values raised so that the chance of any false finding stays at the level chosen."""
    order = np.argsort(p_values)
    raised = np.empty(len(order))
    raised[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return np.minimum(raised, 1).tolist()


def rank_methods(results: Sequence[MethodResult], baseline: str, score: str) -> Ranking | None:
    """Mean ranks with the tests of Demšar (2006); None without two data sets and two methods."""
    failed = {result.method for result in results if not result.scores}
    means: dict[str, dict[str, float]] = {}
    for result in results:
        if result.scores and result.method not in failed:
            means.setdefault(result.dataset, {})[result.method] = result.scores[score]
    methods = list(next(iter(means.values()), {}))
    n, k = len(means), len(methods)
    if n < 2 or k < 2:
        return None
    table = np.round([[row[method] for method in methods] for row in means.values()], _DIGITS)
    ranks = stats.rankdata(-table, axis=1)
    statistic, p_value = friedman_test(ranks)
    pairs = zip(methods, ranks.mean(axis=0).tolist(), strict=True)
    mean_ranks = dict(sorted(pairs, key=lambda pair: pair[1]))

    unit, ranges = math.sqrt(k * (k + 1) / (12 * n)), stats.studentized_range(k, math.inf)
    critical = float(ranges.isf(SIGNIFICANCE) * unit)
    gains = {
        method: mean_ranks[baseline] - rank
        for method, rank in mean_ranks.items()
        if baseline in mean_ranks and method != baseline
    }
    p_values = {
        method: p_value if k == 2 else float(ranges.sf(abs(gain) / unit))
        for method, gain in gains.items()
    }
    # No pair is told apart unless Friedman's test finds a difference at all.
    outcomes = {m: _outcome(gain, max(p_value, p_values[m])) for m, gain in gains.items()}
    if p_value >= SIGNIFICANCE:
        groups = [list(mean_ranks)]
    else:
        groups = [] if k == 2 else _groups(mean_ranks, critical)
    return Ranking(score, mean_ranks, statistic, p_value, critical, groups, p_values, outcomes)


def friedman_test(ranks: np.ndarray) -> tuple[float, float]:
    """The statistic, corrected for ties, and the p-value of ranks with a row for each data set."""
    k = ranks.shape[1]
    centred = ranks - (k + 1) / 2
    if not centred.any():
        return 0.0, 1.0
    statistic = float((k - 1) * np.sum(centred.sum(axis=0) ** 2) / np.sum(centred**2))
    if k == 2:  # the sign test, whose exact form keeps four wins of four from counting as proof
        wins, losses = np.count_nonzero(centred < 0, axis=0).tolist()
        return statistic, float(stats.binomtest(wins, wins + losses).pvalue)
    return statistic, float(stats.chi2.sf(statistic, k - 1))


def _groups(mean_ranks: dict[str, float], critical: float) -> list[list[str]]:
    groups: list[list[str]] = []
    for start in mean_ranks.values():
        run = [method for method, rank in mean_ranks.items() if 0 <= rank - start <= critical]
        if len(run) > 1 and not (groups and run[-1] in groups[-1]):
            groups.append(run)
    return groups


def _outcome(gain: float, p_value: float) -> Outcome:
    if p_value >= SIGNIFICANCE:
        return "unclear"
    return "better" if gain > 0 else "worse"
