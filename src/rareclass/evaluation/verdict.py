"""The tests' findings in plain words."""

from collections.abc import Iterator, Mapping, Sequence

from rareclass.evaluation.results import (
    SCORE_NAMES,
    SIGNIFICANCE,
    Comparison,
    Outcome,
    Ranking,
    Verdict,
)


def judge(comparison: Comparison) -> Verdict:
    """The verdict on the first score; any others are mentioned after it."""
    baseline, score = comparison.baseline, SCORE_NAMES[comparison.score]
    failed = list(dict.fromkeys(r.method for r in comparison.results if r.failed_folds))
    outcomes = _outcomes(comparison, comparison.score)
    if len(failed) == len(comparison.methods):
        return Verdict("No verdict: no method got through all its folds.")
    if baseline in failed:
        return Verdict(f"No verdict: the baseline, {baseline}, failed on some folds.")
    details = [f"Not judged, because of failed folds: {_listed(failed)}."] if failed else []
    if not outcomes:
        return Verdict(f"No verdict: there is no method to set against {baseline}.", details)

    better, worse = _having(outcomes, "better"), _having(outcomes, "worse")
    count = len(comparison.datasets)
    scope = f" across {count} data sets" if count > 1 else ""
    headline = (
        f"{_listed(better) or 'No method'} beat the baseline, {baseline}, by more than noise "
        f"in {score}{scope}."
    )
    if count > 1:
        details += _over_many(comparison, comparison.rankings[0])
    else:
        details += _on_one(comparison)
    if worse:
        details.append(f"Worse than the baseline by more than noise: {_listed(worse)}.")
    for other in comparison.scores[1:]:
        winners = _listed(_having(_outcomes(comparison, other), "better")) or "no method"
        details.append(f"In {SCORE_NAMES[other]}, {winners} beat it by more than noise.")
    return Verdict(headline, details, better, worse)


def p_text(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"


def _outcomes(comparison: Comparison, score: str) -> Mapping[str, Outcome]:
    if len(comparison.datasets) > 1:
        return next((r.outcomes for r in comparison.rankings if r.score == score), {})
    tests = comparison.tests_on(comparison.datasets[0].name, score)
    return {method: test.outcome for method, test in tests.items()}


def _on_one(comparison: Comparison) -> Iterator[str]:
    tests = comparison.tests_on(comparison.datasets[0].name).values()
    best = max(tests, key=lambda test: test.difference)
    if best.difference <= 0:
        yield "No method scored higher than the baseline."
        return
    doubt = ", but chance could do that" if best.outcome == "unclear" else ""
    yield (
        f"{best.method} scored highest, {best.difference:.3f} above the baseline{doubt} "
        f"({p_text(best.p_value)})."
    )


def _over_many(comparison: Comparison, ranking: Ranking) -> Iterator[str]:
    ranks, count = ranking.mean_ranks, len(comparison.datasets)
    best = min(ranks.values())
    leaders = _listed([method for method, rank in ranks.items() if rank == best])
    yield (
        f"Best mean rank: {leaders}, {best:.2f} of {len(ranks)}. "
        f"The baseline's is {ranks[comparison.baseline]:.2f}."
    )
    found = "more" if ranking.p_value < SIGNIFICANCE else "no more"
    yield f"The ranks differ {found} than chance explains (Friedman, {p_text(ranking.p_value)})."
    if ranking.critical_difference > len(ranks) - 1:
        yield f"{count} data sets are too few to tell {len(ranks)} methods apart by their ranks."
    wins = [t.method for t in comparison.tests if (t.score, t.outcome) == (ranking.score, "better")]
    if wins:
        counts = [f"{method} on {wins.count(method)}" for method in dict.fromkeys(wins)]
        yield f"Taking each data set alone, these beat the baseline: {_listed(counts)} of {count}."


def _having(outcomes: Mapping[str, Outcome], wanted: Outcome) -> list[str]:
    return [method for method, outcome in outcomes.items() if outcome == wanted]


def _listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
