"""Turn `sampling_strategy` into the number of rows that each class should end with."""

from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any

import numpy as np

from rareclass.runtime.checks import check_choice, check_count, check_number, did_you_mean
from rareclass.tables import Dataset

Strategy = str | float | Mapping[Any, int] | list[Any] | Callable[..., Any] | None
Targets = dict[int, int]  # class code to number of rows

GROUPS = ("all", "minority", "majority", "not minority", "not majority")


def resolve_targets(strategy: Strategy, data: Dataset, share: float) -> Targets:
    """The final size of each class that the strategy names.

    `share` is the part of the imbalance that is closed by adding rows: 1 for an over-sampler,
    which never removes, and 0 for an under-sampler, which never adds.
    """
    if callable(strategy):
        strategy = strategy(data.labels[data.classes])
    if isinstance(strategy, Mapping):
        return _from_counts(strategy, data, share)
    if isinstance(strategy, Real):
        ratio = check_number(strategy, "sampling_strategy", high=1, above=True)
        return _from_ratio(ratio, _classes_for("auto", data, share), data, share)
    if not isinstance(strategy, str):
        raise ValueError(
            "sampling_strategy must be a name such as 'auto', a ratio, a dict of rows for each "
            f"class or a function that returns one, not {strategy!r}."
        )
    return _from_ratio(1.0, _classes_for(strategy, data, share), data, share)


def classes_to_clean(strategy: Strategy, data: Dataset) -> list[int]:
    if isinstance(strategy, list):
        return sorted({_code_of(label, data) for label in strategy})
    if not isinstance(strategy, str):
        raise ValueError(
            "A cleaning rule cannot aim for counts, so sampling_strategy must name classes: a "
            f"word such as 'auto' or a list of labels, not {strategy!r}."
        )
    return _classes_for(strategy, data, share=0)


def _classes_for(group: str, data: Dataset, share: float) -> list[int]:
    auto = {0.0: "not minority", 1.0: "not majority"}.get(share, "all")
    pointless = {0.0: "minority", 1.0: "majority"}.get(share)
    check_choice(group, "sampling_strategy", ["auto", *(g for g in GROUPS if g != pointless)])
    group = auto if group == "auto" else group
    present = np.flatnonzero(data.counts)
    if group == "all":
        return present.tolist()
    pick = np.argmin if group.endswith("minority") else np.argmax
    is_named = present == present[pick(data.counts[present])]
    return present[~is_named if group.startswith("not") else is_named].tolist()


def _from_ratio(ratio: float, codes: list[int], data: Dataset, share: float) -> Targets:
    """Raise small classes to a floor and lower large ones to a ceiling, `ratio` apart."""
    smallest, largest = int(data.counts[data.counts > 0].min()), int(data.counts.max())
    if ratio * largest <= smallest - 1:
        raise ValueError(
            f"sampling_strategy asks for a ratio of {ratio:g} between the smallest class and the "
            f"largest, but with {smallest} and {largest} rows it is already "
            f"{smallest / largest:.3g}. Ask for a higher ratio."
        )
    moved = max(0.0, ratio * largest - smallest) / (share + ratio * (1 - share))
    floor = int(smallest + share * moved + 1e-6)
    ceiling = floor if ratio == 1 else int(largest - (1 - share) * moved + 1e-6)
    return {code: min(max(int(data.counts[code]), floor), ceiling) for code in codes}


def _from_counts(wanted: Mapping[Any, int], data: Dataset, share: float) -> Targets:
    targets = {}
    for label, count in wanted.items():
        code = _code_of(label, data)
        targets[code] = count = check_count(count, f"sampling_strategy[{label!r}]", least=0)
        present = data.counts[code]
        if (share == 1 and count < present) or (share == 0 and count > present):
            verb, bound = ("adds", "least") if share else ("removes", "most")
            raise ValueError(
                f"sampling_strategy asks for {count} rows of class {label!r}, which has "
                f"{present}, and this sampler only {verb} rows. Ask for at {bound} {present}."
            )
    return dict(sorted(targets.items()))


def _code_of(label: Any, data: Dataset) -> int:
    present = np.flatnonzero(data.counts)
    code_of = dict(zip(data.labels[present].tolist(), present.tolist(), strict=True))
    if label not in code_of:
        raise ValueError(
            f"sampling_strategy names the class {label!r}, but the classes are "
            f"{list(code_of)}.{did_you_mean(label, code_of)}"
        )
    return code_of[label]
