"""Checks of parameters, with errors that name the value and what would do instead."""

import difflib
import math
from collections.abc import Collection, Iterable
from numbers import Integral, Real
from typing import Any, TypeVar

import numpy as np

Choice = TypeVar("Choice")
Seed = int | np.random.RandomState | np.random.Generator | None


def check_count(value: Any, name: str, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def check_number(
    value: Any, name: str, low: float = 0, high: float = math.inf, *, above: bool = False
) -> float:
    """A finite number from `low` (left out if `above`) to `high`."""
    number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else math.nan
    if not (math.isfinite(number) and low <= number <= high) or (above and number == low):
        bounds = f"above {low:g}" if above else f"of at least {low:g}"
        if math.isfinite(high):
            bounds += f" and at most {high:g}"
        raise ValueError(f"{name} must be a number {bounds}, not {value!r}.")
    return number


def check_choice(value: Choice, name: str, choices: Collection[Any]) -> Choice:
    if not any(isinstance(value, type(choice)) and value == choice for choice in choices):
        listed = ", ".join(map(repr, choices))
        raise ValueError(
            f"{name} must be one of {listed}, not {value!r}.{did_you_mean(value, choices)}"
        )
    return value


def check_flag(value: Any, name: str) -> bool:
    return bool(check_choice(value, name, (True, False, np.True_, np.False_)))


def did_you_mean(word: object, known: Iterable[object]) -> str:
    """A sentence that suggests the nearest known name, or nothing if none is near."""
    names = {str(name).casefold(): name for name in known}
    nearest = difflib.get_close_matches(str(word).casefold(), names, n=1, cutoff=0.5)
    return f" Did you mean {names[nearest[0]]!r}?" if nearest else ""


def make_rng(random_state: Seed) -> np.random.Generator:
    """A generator from any `random_state`; None follows `numpy.random.seed`, as in scikit-learn."""
    if isinstance(random_state, np.random.Generator):
        return random_state
    if random_state is None or isinstance(random_state, np.random.RandomState):
        return np.random.default_rng((random_state or np.random).randint(2**31 - 1))
    return np.random.default_rng(check_count(random_state, "random_state", least=0))
