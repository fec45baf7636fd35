"""A store of the first format, before and after its trips are analysed again."""

import shutil
import sqlite3
import threading
from contextlib import closing

import numpy as np
import pytest

from drivelens.scoring import Policy
from drivelens.services import LOCAL_MANAGER, open_store, preloading
from drivelens.services.reanalysis import outdated_trips
from drivelens.services.scoring import reviews
from drivelens.services.scoring.policies import save_policy
from tests.scoring.screens import Screen
from tests.store.stories import events_of, wait_for
from tests.store.test_format import FIRST_FORMAT

CAP_KMH = 60
WHOLE_TRIP_DISMISSED = """INSERT INTO reviews (trip_id, kind, started_at, ended_at, verdict, reason, author, created_at)
    SELECT id, 'speeding', started_at, ended_at, 'dismissed', 'On a test track', 'boss', 1 FROM trips WHERE id = 1"""


def test_speeding_and_its_review_keep_their_meaning_while_the_server_catches_up(home):
    shutil.unpack_archive(FIRST_FORMAT, home)
    with closing(sqlite3.connect(home / "drivelens.sqlite")) as old, old:
        old.execute(WHOLE_TRIP_DISMISSED)
        by_kmh = np.frombuffer(old.execute("SELECT speeds FROM measures WHERE trip_id = 1").fetchone()[0], "<f4")
    store = open_store()
    save_policy(store, LOCAL_MANAGER, Policy(speed_cap_kmh=CAP_KMH))

    def speeding():
        episodes = events_of(store, 1).query("kind == 'speeding'")
        assert episodes["seconds"].sum() == pytest.approx(by_kmh[CAP_KMH + 1 :].sum(), rel=0.03)
        link = reviews.review_log(store, LOCAL_MANAGER)["event_id"][0]
        assert reviews.load_event(store, LOCAL_MANAGER, link)[0]["kind"] == "speeding"
        return episodes["verdict"].tolist()

    assert speeding() == ["dismissed"]
    assert " 1 trip to go" in Screen("fleet").text  # the private one is not counted aloud

    stopping = threading.Event()
    threading.Thread(target=preloading.keep_preloaded, args=[store, stopping], daemon=True).start()
    wait_for(lambda: not outdated_trips(store, private_too=True))
    stopping.set()
    assert speeding() == ["dismissed", "dismissed"]
    assert "Scoring trips again" not in Screen("fleet").text
