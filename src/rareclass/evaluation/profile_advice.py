"""From a profile's figures to words: rules of thumb for where to start, which compare can test."""

from statistics import fmean

from rareclass.evaluation.profile_results import ClassProfile, Conflicts, Suspect

BASELINE = "gradient-boosting"
FEW_ROWS = 30
MANY_ROWS = 50_000  # beyond which kernel machines are slow

# For each lie of the rare rows: the finding, what follows from it, and methods to try.
_LIES = {
    "apart": (
        "mostly stand apart from the other classes",
        "Plain classifiers with a tuned threshold should do; resampling is unlikely to add much.",
        ["forest", "kelm"],
    ),
    "border": (
        "often lie on the border with other classes",
        "Methods that work on the border may help. Keep one only if it beats the plain baseline.",
        ["rbnr+kelm", "borderline-smote+forest", "self-paced"],
    ),
    "scattered": (
        "are mostly scattered among other classes",
        "New rows between scattered ones would land among other classes, so start with ensembles "
        "on balanced draws. Check the labels of the outliers, and look for more telling columns.",
        ["balanced-forest", "self-paced"],
    ),
}


def advise(
    rows: int, classes: list[ClassProfile], conflicts: Conflicts, suspects: list[Suspect]
) -> tuple[str, list[str], list[str]]:
    """The headline, the advice and the methods to compare."""
    safe = fmean(c.kinds["safe"] for c in classes)
    alone = fmean(c.kinds["rare"] + c.kinds["outlier"] for c in classes)
    lie = "apart" if safe >= 0.7 else "scattered" if alone >= 0.5 else "border"
    finding, consequence, methods = _LIES[lie]
    subject = repr(classes[0].label) if len(classes) == 1 else f"the {len(classes)} rare classes"
    headline = (
        f"The rows of {subject} {finding}: {'on average ' * (len(classes) > 1)}{safe:.0%} are "
        f"safe, and {alone:.0%} rare or outliers."
    )

    advice = []
    columns = {kind: [s.column for s in suspects if s.kind == kind] for kind in ("giveaway", "id")}
    if columns["giveaway"]:
        advice.append(
            f"The label can be read from {_listed(columns['giveaway'])} alone. Drop what is only "
            "known once the label is, or scores will promise more than a model can keep."
        )
    if columns["id"]:
        advice.append(
            f"Drop ids before training: {_listed(columns['id'])}. If one names a machine or a "
            "person with several rows, pass it as --groups instead."
        )
    if conflicts.rare_rows:
        advice.append(
            f"Rare rows with a copy under another label: {conflicts.rare_rows:,}. No model can "
            "tell them apart, so check their labels or add a column that does."
        )
    if few := [c.label for c in classes if c.rows < FEW_ROWS]:
        advice.append(
            f"With fewer than {FEW_ROWS} rows of {_listed(few)}, these shares and any score are "
            "uncertain. Repeat the folds; more rows would help more than any method."
        )
    if rows > MANY_ROWS:
        methods = [method for method in methods if "kelm" not in method]
    return headline, [*advice, consequence], [BASELINE, *methods]


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - 5} more" if len(names) > 5 else ""
    return ", ".join(map(repr, names[:5])) + more
