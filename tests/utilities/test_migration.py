"""Every public name of imbalanced-learn is on the migration page, and ours take its parameters."""

import importlib
import inspect
import re
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[2] / "docs" / "migration.md").read_text(encoding="utf-8")
SHARED = [
    "combine",
    "datasets",
    "ensemble",
    "metrics",
    "model_selection",
    "over_sampling",
    "pipeline",
    "under_sampling",
]


@pytest.mark.parametrize("module", [*SHARED, "keras", "tensorflow", "utils"])
def test_the_page_mentions_every_name(module):
    names = pytest.importorskip(f"imblearn.{module}").__all__
    names = [*names, module, "FunctionSampler", "ValueDifferenceMetric"]
    assert [name for name in names if not re.search(rf"[`.]{name}[`.]", PAGE)] == []


@pytest.mark.parametrize("module", SHARED)
def test_shared_names_take_the_same_parameters(module):
    peer = pytest.importorskip(f"imblearn.{module}")
    ours = importlib.import_module(f"rareclass.{module}")
    for name in set(peer.__all__) - {"fetch_datasets"}:
        accepted = inspect.signature(getattr(ours, name)).parameters
        for key, parameter in inspect.signature(getattr(peer, name)).parameters.items():
            assert accepted[key].kind == parameter.kind, (name, key)
            assert parameter.default in (parameter.empty, accepted[key].default), (name, key)
