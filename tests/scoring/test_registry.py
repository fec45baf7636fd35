import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from drivelens.behaviours.registry import BEHAVIOURS
from drivelens.handouts import exports
from drivelens.handouts.driver_report import driver_report, printable
from drivelens.services import LOCAL_MANAGER, open_store
from drivelens.services.reanalysis import outdated_trips
from drivelens.services.scoring import reviews
from drivelens.services.scoring.policies import current_policy
from drivelens.services.scoring.scores import fleet_scores
from drivelens.store import driving
from tests.scoring.made_trips import at_speeds, made_trip, stored
from tests.scoring.screens import Screen


def test_a_behaviour_is_one_file(tmp_path):
    """The registry is read once, so the story goes on in a process that has the file."""
    stored(open_store(), made_trip(km=120, driver="Before"))
    (folder := tmp_path / "behaviours").mkdir()
    shutil.copy(Path(__file__).with_name("crawling.py"), folder)
    story = f"""
import drivelens.behaviours
drivelens.behaviours.__path__.append({str(folder)!r})
from {__name__} import with_crawling_added
with_crawling_added()
"""
    done = subprocess.run([sys.executable, "-c", story], cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def with_crawling_added():
    store = open_store()
    stored(store, at_speeds((3600, 110), (300, 10), (60, 60), (20, 10), driver="After", day=1))
    assert outdated_trips(store) == 1
    assert "Crawling along" in Screen("review").text

    policy = Screen("policy")
    assert policy.number("Shortest crawl, s").value == 30
    policy.number("Crawling").set_value(50).run()
    policy.press("Save policy")
    assert current_policy(store).weight("crawling") == 50

    fleet = fleet_scores(store, LOCAL_MANAGER)
    scores = exports.scores_table(fleet).set_index("driver")
    assert (scores["worst_behaviour"]["After"], scores["crawling_percent"]["After"]) == (
        "crawling",
        pytest.approx(7.5, abs=0.1),
    )
    assert scores["not_measurable"].to_dict() == {"After": "", "Before": "crawling"}
    assert exports.events_table(store, LOCAL_MANAGER, fleet)[["kind", "duration_s"]].values.tolist() == [
        ["crawling", 299]
    ]
    report = driver_report(store, LOCAL_MANAGER, 2)
    assert b"Keep up with the traffic." in printable(report)
    reviews.dismiss_event(store, LOCAL_MANAGER, report.events[0]["id"], "A queue")
    assert fleet_scores(store, LOCAL_MANAGER).drivers["score"][2] == 100


@pytest.mark.parametrize(("looks_back_s", "seen"), [(0, 1), (86_400, 2)])
def test_a_behaviour_can_ask_to_see_the_driver_s_earlier_trips(monkeypatch, looks_back_s, seen):
    hours = [{"day": -3}, {"hour": 6}, {"hour": 7, "driver": "B"}, {"hour": 9}]
    *_, trip_id = stored(open_store(), *(made_trip(("braking", 0.5), **when) for when in hours))
    judge, given = BEHAVIOURS["braking"].judge, []
    monkeypatch.setattr(driving, "LOOK_BACK_S", looks_back_s)
    monkeypatch.setattr(BEHAVIOURS["braking"], "judge", lambda *both: given.append(both[0]) or judge(*both))
    assert reviews.judge_trip(open_store(), LOCAL_MANAGER, trip_id).events["trip_id"].tolist() == [trip_id]
    assert len(given[0].trips) == seen
