import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from rareclass.distributed import ranks
from rareclass.distributed.spread import Spread

cells = st.integers(-5, 5).map(float) | st.floats(-9, 9) | st.just(np.nan)
partitions = st.lists(st.lists(cells, max_size=30).map(np.array), min_size=1, max_size=5)


@given(partitions, st.integers(1, 8), st.data())
def test_order_statistics_equal_those_of_a_sort(parts, marks, data):
    whole, usual = np.concatenate(parts), ranks.MARKS
    known = whole[~np.isnan(whole)]
    count = data.draw(st.integers(0, len(known)))
    ranks.MARKS = marks
    try:
        [median] = ranks.quantiles([Spread.of(parts)], [0.5])
        mask = np.concatenate(ranks.largest(Spread.of(parts), count).compute())
    finally:
        ranks.MARKS = usual
    np.testing.assert_equal(median, np.median(known) if len(known) else np.nan)
    assert np.flatnonzero(mask).tolist() == sorted(np.argsort(-whole, kind="stable")[:count])


def test_a_fold_keeps_the_order_of_the_partitions():
    letters = [chr(code) for code in range(200, 300)]
    assert Spread.of(letters).fold("".join).compute() == ["".join(letters)]
