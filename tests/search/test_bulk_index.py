"""The hash table of the bulk search, against a dictionary."""

from array import array

import numpy as np
import pytest

from schedcheck._search.bulk.index import ABSENT, RowIndex, extended


@pytest.mark.parametrize("seed", range(4))
def test_rows_are_numbered_as_they_are_first_met(seed):
    random, index, numbers = np.random.default_rng(seed), RowIndex(3), {}
    # The later batches outgrow the slots, short integers and one word.
    for count, highest in ((0, 2), (50, 3), (3000, 20), (30_000, 40), (9000, 2**31), (500, 40)):
        columns = list(random.integers(highest, size=(3, count), dtype=np.int32))
        rows = list(zip(*(column.tolist() for column in columns), strict=True))
        assert index.find(columns).tolist() == [numbers.get(row, ABSENT) for row in rows]
        found = index.numbers(columns) if seed % 2 else index.add(columns)[0]
        assert found.tolist() == [numbers.setdefault(row, len(numbers)) for row in rows]
    stored = zip(*(column.tolist() for column in index.columns(0, index.size)), strict=True)
    assert list(stored) == list(numbers)


def test_rows_whose_slots_run_past_the_end_of_a_growing_table_are_found(monkeypatch):
    monkeypatch.setattr("schedcheck._search.bulk.index._ROWS_PER_REHASH", 7)
    monkeypatch.setattr(RowIndex, "_home", lambda it, words: (words[0] % 9 - 5) % len(it._slots))
    index, rows = RowIndex(1), np.arange(200)
    for stop in range(10, 201, 10):
        assert index.add([rows[:stop]])[0].tolist() == rows[:stop].tolist()
        assert index.size == stop


def test_an_array_of_short_integers_takes_long_ones():
    stored = extended(extended(array("h"), np.array([1, 32_767])), np.array([32_768]))
    assert list(stored) == [1, 32_767, 32_768]
