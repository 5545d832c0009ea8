"""A model comes back from its file the same, whatever its table and labels were made of."""

from datetime import date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from rareclass.evaluation.training import make_model
from rareclass.io import load_model, save_model

VALUES = [
    (st.floats(-1e6, 1e6, width=32), [pl.Float32, pl.Float64]),
    (st.integers(0, 100), [pl.Int8, pl.UInt8, pl.Int64, pl.UInt64]),
    (st.booleans(), [pl.Boolean]),
    (st.text(max_size=4), [pl.String, pl.Categorical]),
    (st.sampled_from("abc"), [pl.Enum(["c", "b", "a"])]),
    (st.dates(date(1900, 1, 1), date(2100, 1, 1)), [pl.Date]),
    (
        st.datetimes(datetime(1950, 1, 1), datetime(2100, 1, 1)),
        [pl.Datetime("ns"), pl.Datetime("us", "UTC")],
    ),
    (st.timedeltas(timedelta(0), timedelta(999)), [pl.Duration("us")]),
    (st.times(), [pl.Time]),
    (st.decimals(0, 99, places=2), [pl.Decimal(6, 2)]),
]
LABELS = {
    "integers": [-1, 7, 2**62],
    "floats": [0.0, 1.0, 2.0],
    "truths": [False, True],
    "text": ["false", "0", "故障"],
    "dates": [date(2024, 1, 1), date(2024, 1, 2)],
    "times": [time(1), time(2)],
    "decimals": [Decimal(1), Decimal(2)],
}
ROWS = 30


@st.composite
def tables(draw):
    rng = np.random.default_rng(draw(st.integers(0, 99)))
    columns = [pl.Series("x", rng.normal(size=ROWS))]
    for number in range(draw(st.integers(2, 5))):
        values, dtypes = draw(st.sampled_from(VALUES))
        pool = draw(st.lists(values, min_size=2, max_size=4)) + [None] * draw(st.booleans())
        cells = [pool[at] for at in rng.integers(len(pool), size=ROWS)]
        name = f"{number}{draw(st.text('é .$', max_size=2))}"
        columns.append(pl.Series(name, cells, draw(st.sampled_from(dtypes))))
    table = pl.DataFrame(columns)
    return draw(st.sampled_from([lambda: table, table.to_pandas]))()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("labels", LABELS)
@settings(max_examples=3, phases=[Phase.generate])
@given(X=tables(), method=st.sampled_from(["c45", "smote+elm", "logistic"]), data=st.data())
def test_round_trip(labels, X, method, data, tmp_path_factory):
    if method == "logistic" and labels in ("dates", "times", "decimals"):
        method = "c45"  # scikit-learn takes no such labels
    container = data.draw(st.sampled_from([list, pd.Series, pd.Categorical, pl.Series]))
    y = container((LABELS[labels] * ROWS)[:ROWS])
    model, path = make_model(method).fit(X, y), tmp_path_factory.getbasetemp() / "any.skops"
    if "+" in method and isinstance(model.classes_.tolist()[0], date | time | Decimal):
        with pytest.raises(ValueError, match="labels as text"):
            save_model(model, path)
        return
    save_model(model, path)
    loaded = load_model(path)
    np.testing.assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))
    np.testing.assert_array_equal(loaded.predict(X), model.predict(X), strict=True)
