"""A table gives each row its function's own answer, and asks for each only once."""

from random import Random

import pytest

from schedcheck._search.bulk import tables
from schedcheck._search.bulk.frames import Frame
from schedcheck._search.bulk.tables import ListTable, Table, Values


@pytest.mark.parametrize("width", [1, 2, 3])
def test_answers_are_kept_while_the_values_grow(monkeypatch, width):
    monkeypatch.setattr(tables, "MOST_GRID_BITS", 8)
    random, asked, met = Random(width), [], set()
    table, values = Table(lambda *row: asked.append(row) or row), [Values() for _ in range(width)]
    for count, highest in ((0, 1), (5, 1), (40, 3), (40, 3), (200, 6), (900, 700), (300, 6)):
        rows = [tuple(random.randrange(highest) for _ in values) for _ in range(count)]
        columns = [each.column(row[n] for row in rows) for n, each in enumerate(values)]
        assert table(*columns).listed() == rows
        met.update(rows)
    assert sorted(asked) == sorted(met)


@pytest.mark.parametrize("bits", [0, 3, 20])
def test_a_call_that_fails_leaves_no_wrong_answer(monkeypatch, bits):
    monkeypatch.setattr(tables, "MOST_GRID_BITS", bits)
    table, first, second = Table(divmod), Values(), Values()
    with pytest.raises(ZeroDivisionError):
        table(first.column([7, 7, 9]), second.column([2, 0, 2]))
    answers = table(first.column([9, 7, 11]), second.column([2, 2, 3]))
    assert answers.listed() == [(4, 1), (3, 1), (3, 2)]


@pytest.mark.parametrize("lengths", [(1, 1, 1), (2, 0, 1), (0, 1, 1), (1, 1, 2), ()])
def test_a_frame_gets_a_row_for_each_item(lengths):
    frame = Frame({"list": Values().column(enumerate(lengths))})
    rows = frame.each("item", ListTable(lambda each: range(each[1]))(frame["list"]))
    found = zip(rows.origins.tolist(), rows["list"].listed(), rows["item"].listed(), strict=True)
    assert list(found) == [(n, (n, k), item) for n, k in enumerate(lengths) for item in range(k)]
