import pytest
from sqlalchemy import select

from drivelens.services.staff import people
from drivelens.store import database, schema
from tests.store.stories import BOSS


@pytest.mark.parametrize("block", [2, 3, 4])
def test_a_table_read_in_blocks_equals_one_read_whole(store, monkeypatch, block):
    for name in "ABCD":
        people.add_driver(store, BOSS, name)
    query = select(schema.drivers).order_by(schema.drivers.c.id)
    whole = store.frame(query)
    monkeypatch.setattr(database, "ROWS_AT_A_TIME", 1)
    monkeypatch.setattr(database, "ROWS_A_BLOCK", block)
    assert len(whole) == 4
    assert store.frame(query).equals(whole)
