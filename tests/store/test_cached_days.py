from datetime import date

import pytest

from drivelens.behaviours.registry import BEHAVIOURS, COLUMN, HARSH_BEHAVIOURS
from drivelens.scoring import Policy, score_trip
from drivelens.scoring.driving import judge
from drivelens.services import manage
from drivelens.services.scoring.overview import fleet_headlines, fleet_hot_spots
from drivelens.services.scoring.scores import Selection, fleet_scores
from drivelens.services.staff import people
from drivelens.store import measures
from drivelens.store.database import connect
from tests.scoring.made_trips import at_speeds, brakes, made_trip, stored
from tests.store.stories import BOSS

JUNE = Selection(date(2025, 6, 2), date(2025, 6, 29))


@pytest.fixture
def trips_read(monkeypatch):
    counts, read = [], measures.read_measures

    def counting(*arguments):
        found = read(*arguments)
        counts.append(len(found.trips))
        return found

    monkeypatch.setattr(measures, "read_measures", counting)
    return counts


def test_an_import_renews_only_its_own_day(store, trips_read):
    stored(store, *(made_trip(*brakes(day), day=day) for day in range(5)))
    before = fleet_headlines(fleet_scores(store, BOSS, JUNE))
    stored(store, made_trip(day=60))
    assert fleet_headlines(fleet_scores(store, BOSS, JUNE)) is before
    stored(store, made_trip(*brakes(7), day=2, hour=15))
    assert fleet_headlines(fleet_scores(store, BOSS, JUNE)).events == before.events + 7
    assert trips_read == [5, 2]


def test_figures_patched_by_day_equal_those_read_afresh(store):
    story = [made_trip(*[("braking", 0.37, 9)] * day, ("swerve", 0.5), kmh=100 + 10 * day, day=day) for day in range(6)]
    ids = stored(store, *story, made_trip(*brakes(2), driver="B", day=3, hour=20))
    url = store.engine.url.render_as_string(False) if store.engine.name == "postgresql" else None
    for change in (
        lambda: None,
        lambda: manage.reassign(store, BOSS, ids[1:2], 2),
        lambda: manage.set_private(store, BOSS, ids[4:5], True),
        lambda: people.edit_vehicle(store, BOSS, 1, "Car of A", "truck"),
        lambda: stored(store, made_trip(*brakes(4), kmh=150, day=0, hour=20, driver="B")),
    ):
        change()
        other = connect(store.home, url)
        patched, fresh = (fleet_scores(opened, BOSS, JUNE) for opened in (store, other))
        columns = ["name", "trips", "events", "score", "speeding_rate"]
        assert patched.drivers[columns].round(6).equals(fresh.drivers[columns].round(6))
        assert fleet_hot_spots(patched)["rate"].tolist() == pytest.approx(fleet_hot_spots(fresh)["rate"].tolist())
        other.engine.dispose()


def test_hot_spots_read_only_the_traffic_of_changed_days(store, monkeypatch):
    spot = [("braking", 0.5, 9)] * 3
    stored(store, *(made_trip(*spot, day=day) for day in range(5)))
    before, read, counts = fleet_hot_spots(fleet_scores(store, BOSS, JUNE)), measures.read_traffic, []
    monkeypatch.setattr(measures, "read_traffic", lambda *given: counts.append(read(*given)) or counts[-1])
    stored(store, made_trip(day=2, hour=15), made_trip(*spot, *spot, day=2, hour=18, north_km=5))
    after = fleet_hot_spots(fleet_scores(store, BOSS, JUNE))
    assert [len(traffic.trip_ids) for traffic in counts] == [3]
    assert after["events"].tolist() == [15, 6]
    assert after["rate"][0] == pytest.approx(before["rate"][0] * 5 / 6)


@pytest.mark.parametrize("cap", [40, 99, 100, 130])
def test_stored_speeds_give_the_same_episodes_as_fresh_ones_under_any_cap(store, cap):
    spells = (60, 45), (40, 68, 50, "posted"), (60, 99.6), (30, 20), (30, 100.5), (30, 20), (30, 140)
    trip, policy = at_speeds(*spells), Policy(speed_cap_kmh=cap)
    stored(store, trip)
    events = fleet_scores(store, BOSS, JUNE, policy).driving.events
    seconds = events["seconds"][events["behaviour"] == COLUMN["speeding"]].tolist()
    assert seconds == [event.seconds for event in score_trip(trip, policy).events if event.kind == "speeding"] != []


def test_a_preview_that_reuses_events_equals_one_judged_afresh(store):
    story = [made_trip(*brakes(2, 0.4), ("swerve", 0.4), ("acceleration", 0.4), km=700, hour=20, kmh=70)]
    story.append(at_speeds((30, 140), (60, 50), (30, 65, 50, "posted"), (30, 80, 50, "estimated"), day=2))
    stored(store, *story)
    changes = [{"thresholds_g": {name: 0.5}} for name in HARSH_BEHAVIOURS]
    for key, _, default, bounds, _ in (setting for one in BEHAVIOURS.values() for setting in one.settings):
        changes += [{key: value} for value in ([not default] if isinstance(default, bool) else bounds)]
    saved, differing = fleet_scores(store, BOSS, JUNE).driving.judged, 0
    for change in changes:
        preview = fleet_scores(store, BOSS, JUNE, Policy(**change)).driving.judged
        assert preview.events.equals(judge(preview.measures, preview.policy).events), change
        assert preview.by_behaviour["collision"] is saved.by_behaviour["collision"]
        differing += not preview.events.equals(saved.events)
    assert differing > len(changes) / 2
