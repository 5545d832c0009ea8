"""Model files. Run this file as a script to print the record of the current format."""

import datetime
import json
import os
import pydoc
import warnings
from functools import cache
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import polars as pl
import pytest
import skops.io
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import rareclass
from rareclass import SMOTE, KELMClassifier, ResampledClassifier, load_model, save_model
from rareclass.evaluation.catalogue import CLASSIFIERS, SAMPLERS
from rareclass.evaluation.training import make_model
from rareclass.io.models import FORMAT
from rareclass.io.trusted import TRUSTED

RNG = np.random.default_rng(0)
RARE = np.arange(120) % 4 == 0
HEAT = RNG.normal(size=120) + 2 * RARE
TABLE = pl.DataFrame(
    {
        "heat": HEAT,
        "load": pl.Series(RNG.normal(size=120) + RARE).scatter([3, 8], None),
        "site": pl.Series(RNG.choice(["007", "北", "b"], 120)).scatter([5], None),
        "open": pl.Series(RNG.random(120) < 0.5).scatter([6], None),
        "day": [datetime.date(2024, 1, 1 + n % 28) if n else None for n in range(120)],
    }
)
NEW = TABLE.with_columns(pl.col("heat") + 0.3, pl.col("site").replace("b", "unseen"))
NUMBERS = np.column_stack([HEAT, RNG.normal(size=120), RNG.random(120)])
TEXT = np.where(RARE, np.where(np.arange(120) % 8, "leak", "wear"), "ok")
CASES = [(name, kind) for name in CLASSIFIERS for kind in ("text", "boolean")]
CASES += [(f"{name}+logistic", "boolean") for name in SAMPLERS] + [("smote+kelm", "text")]
OTHERS = {
    "KELMClassifier": lambda: KELMClassifier(class_weight={False: 1, True: 3}),
    "costs": lambda: KELMClassifier(threshold={"miss_cost": {"column": 2}, "false_alarm_cost": 1}),
    "narrow": lambda: rareclass.BalancedBaggingClassifier(n_estimators=3, max_features=2),
    "Pipeline": lambda: rareclass.make_pipeline(StandardScaler(), SMOTE(), LogisticRegression()),
    "FunctionSampler": lambda: ResampledClassifier(rareclass.FunctionSampler(), KELMClassifier()),
    "online KELM": rareclass.OnlineKELMClassifier,
    "windowed RBNR": rareclass.WindowedRBNRClassifier,
    "windowed CWBUSC": rareclass.WindowedCWBUSCClassifier,
}


@cache
def fitted(name, labels):
    model = make_model(name)
    settings = {"cv": 2, "n_estimators": 3, "random_state": 0}
    params = model.get_params()
    model.set_params(**{k: settings[s] for k in params if (s := k.split("__")[-1]) in settings})
    with warnings.catch_warnings(action="ignore"):
        return model.fit(TABLE, TEXT if labels == "text" else RARE)


def round_trip(model, folder):
    save_model(model, folder / "model.skops")
    return load_model(folder / "model.skops")


@pytest.mark.parametrize(("name", "labels"), CASES)
def test_every_method_comes_back_the_same(name, labels, tmp_path):
    model = fitted(name, labels)
    loaded = round_trip(model, tmp_path)
    np.testing.assert_array_equal(loaded.predict_proba(NEW), model.predict_proba(NEW))
    np.testing.assert_array_equal(loaded.predict(NEW), model.predict(NEW), strict=True)


@pytest.mark.parametrize("name", OTHERS)
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_models_from_python_come_back_the_same(name, container, tmp_path):
    X = NUMBERS if name == "Pipeline" else container(NUMBERS)
    model = OTHERS[name]().fit(X, RARE)
    assert (round_trip(model, tmp_path).predict_proba(X) == model.predict_proba(X)).all()


def test_a_model_from_pandas_comes_back_the_same(tmp_path):
    X = TABLE.to_pandas().astype({"site": "category", "open": "boolean"})
    model = ResampledClassifier(SMOTE(), KELMClassifier()).fit(X, pl.Series(TEXT).to_pandas())
    assert (round_trip(model, tmp_path).predict_proba(X) == model.predict_proba(X)).all()


@pytest.mark.parametrize("weights", [{False: 1, True: 3}, {np.True_: 3, np.False_: 1}])
def test_truth_values_survive_as_keys(weights, tmp_path):
    model = KELMClassifier(class_weight=weights).fit(NUMBERS, RARE)
    assert round_trip(model, tmp_path).class_weight == {False: 1, True: 3}


def stored_classes(thing, found, seen):
    """Our classes in an object graph, with the attributes that a file keeps of them."""
    if id(thing) in seen or isinstance(thing, type):
        return
    seen[id(thing)] = thing
    parts = getattr(thing, "__dict__", {})
    if (kind := type(thing)).__module__.startswith("rareclass."):
        names = [f"{n}={field}" for n, field in enumerate(getattr(thing, "_fields", ()))]
        found.setdefault(f"{kind.__module__}.{kind.__name__}", set()).update(names, parts)
    items = thing.values() if isinstance(thing, dict) else ()
    if isinstance(thing, list | tuple) or (isinstance(thing, np.ndarray) and thing.dtype == object):
        items = thing
    for part in [*parts.values(), *items]:
        stored_classes(part, found, seen)


def record():
    found = {}
    models = [fitted(*case) for case in CASES]
    stored_classes(models + [make().fit(NUMBERS, RARE) for make in OTHERS.values()], found, {})
    return [f"{name}: {' '.join(sorted(found[name]))}" for name in sorted(found)]


def test_what_is_stored_changes_only_with_the_format():
    recorded = Path(__file__).with_name(f"format-{FORMAT}.txt").read_text().splitlines()
    assert {line.split(":")[0] for line in recorded} <= set(TRUSTED)
    assert [line for line in record() if line not in recorded] == [], (
        "Users' model files hold these classes and attributes. Undo the change, or raise FORMAT, "
        "convert older files in read_model, and record the new format by running this file."
    )


def test_the_list_names_real_classes_and_every_public_estimator():
    assert [name for name in TRUSTED if not isinstance(pydoc.locate(name), type)] == []
    public = [getattr(rareclass, name) for name in rareclass.__all__]
    estimators = [k for k in public if isinstance(k, type) and issubclass(k, BaseEstimator)]
    assert {f"{kind.__module__}.{kind.__name__}" for kind in estimators} <= set(TRUSTED)


def rewritten(path, member, change):
    with ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members[member] = change(members[member].decode())
    with ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


@pytest.fixture
def saved(tmp_path):
    save_model(fitted("kelm", "text"), tmp_path / "model.skops")
    return tmp_path / "model.skops"


def test_a_newer_format_is_refused(saved):
    rewritten(saved, "rareclass.json", lambda old: json.dumps({"format": FORMAT + 1}))
    with pytest.raises(ValueError, match=f"format {FORMAT + 1}.*Upgrade rareclass"):
        load_model(saved)


def test_only_a_model_of_scikit_learn_needs_its_version(saved):
    def elsewhere(header):
        return header.replace('"scikit-learn": "', '"scikit-learn": "0.')

    assert load_model(rewritten(saved, "rareclass.json", elsewhere)).classes_.size == 3
    save_model(fitted("forest", "text"), saved)
    with pytest.raises(ValueError, match=r"Install scikit-learn==0\..*or train the model anew"):
        load_model(rewritten(saved, "rareclass.json", elsewhere))


def test_a_class_off_the_list_is_refused_without_importing_it(saved, tmp_path, monkeypatch):
    (tmp_path / "plugin.py").write_text("raise SystemExit('imported')")
    monkeypatch.syspath_prepend(tmp_path)
    rewritten(saved, "schema.json", lambda old: old.replace("rareclass.tables.schema", "plugin"))
    with pytest.raises(ValueError, match=r"holds plugin\.Schema, which rareclass does not load"):
        load_model(saved)


def test_damage_is_refused_or_harmless(saved):
    content, expected = saved.read_bytes(), load_model(saved).predict_proba(NEW)
    saved.write_bytes(content[: len(content) // 2])
    with pytest.raises(ValueError, match="damaged or cut short"):
        load_model(saved)
    messages = []
    for place in range(0, len(content), len(content) // 100):
        saved.write_bytes(content[:place] + bytes([content[place] ^ 255]) + content[place + 1 :])
        try:
            assert (load_model(saved).predict_proba(NEW) == expected).all()
        except ValueError as error:
            messages.append(str(error))
    assert len(messages) > 50
    assert all("model.skops" in message for message in messages)


@pytest.mark.parametrize(
    "content", [b"", b"a,b\n1,2\n", skops.io.dumps([1])], ids=["empty", "table", "bare skops"]
)
def test_other_files_are_refused(content, tmp_path):
    (tmp_path / "other").write_bytes(content)
    with pytest.raises(ValueError, match="is not a model file"):
        load_model(tmp_path / "other")


def test_a_failed_save_leaves_the_old_file(saved, monkeypatch):
    before = saved.read_bytes()
    own = make_pipeline(FunctionTransformer(lambda X: X), LogisticRegression()).fit(NUMBERS, RARE)
    with pytest.raises(ValueError, match=r"cannot be saved.*lambda"):
        save_model(own, saved)
    with pytest.raises(NotFittedError):
        save_model(KELMClassifier(), saved)

    def fill_the_disk(path, content):
        path.write_text("half")
        raise OSError("No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        save_model(fitted("kelm", "text"), saved)
    assert (saved.read_bytes(), os.listdir(saved.parent)) == (before, [saved.name])


if __name__ == "__main__":
    print("\n".join(record()))
