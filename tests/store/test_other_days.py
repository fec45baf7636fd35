"""Trips outside the chosen days must not look lost."""

import threading
from dataclasses import replace
from datetime import date

import pytest

from drivelens.handouts.fleet_report import month_of
from drivelens.paths import BUNDLE
from drivelens.services import manage, preloading
from drivelens.services.importing.one_file import import_file
from drivelens.services.scoring.other_days import latest_event_days, other_days
from drivelens.services.scoring.reviews import dismiss_event
from drivelens.services.scoring.scores import Selection, fleet_scores, open_ended
from drivelens.store import NotAllowed, measures
from tests.scoring.made_trips import brakes, made_trip, stored
from tests.store.stories import BOSS, events_of, signed_in, wait_for


def test_other_days_lead_to_the_absent_drivers_and_tell_a_driver_only_of_their_own(store):
    _, private, *_ = stored(
        store, made_trip(), made_trip(day=9), made_trip(day=20, driver="B"), made_trip(day=200, driver="B")
    )
    manage.set_private(store, BOSS, [private], True)
    period = fleet_scores(store, BOSS).period

    other = other_days(store, BOSS, Selection(), period)

    assert (other.trips, other.absent_drivers, other.latest.last, other.latest.days) == (2, 1, date(2025, 6, 2), 28)
    a, b = signed_in(store, "A"), signed_in(store, "B")
    own = other_days(store, b, Selection(), period)
    assert (own.trips, own.absent_drivers, own.latest.last) == (1, 0, date(2025, 6, 22))
    assert other_days(store, b, Selection(driver_id=a.driver_id), period) is None


def test_the_days_offered_for_a_queue_have_an_event_in_it(store):
    _, newer, *_ = stored(
        store, made_trip(*brakes(1)), made_trip(*brakes(1), day=50), made_trip(day=100), made_trip(day=200)
    )

    def last_day(status, behaviour=None, viewer=BOSS):
        days = latest_event_days(store, viewer, fleet_scores(store, BOSS), status, behaviour, None)
        return days and days.last

    assert (last_day("open"), last_day("open", "cornering"), last_day("dismissed")) == (date(2025, 7, 22), None, None)
    dismiss_event(store, BOSS, int(events_of(store, newer)["id"][0]), "Pothole")
    assert (last_day("open"), last_day("dismissed")) == (date(2025, 6, 2), date(2025, 7, 22))
    with pytest.raises(NotAllowed):
        last_day("open", viewer=signed_in(store, "A"))


def test_the_default_days_are_read_ahead_at_the_start_and_after_an_import(store, monkeypatch):
    stored(store, made_trip(*brakes(3)))
    preload, loaded, stopping = preloading.preload, [], threading.Event()

    def recorded(store):
        version = store.version()
        preload(store)
        loaded.append(version)

    for name, value in {"MIN_TRIPS": 1, "CHECK_EVERY_S": 0.02, "preload": recorded}.items():
        monkeypatch.setattr(preloading, name, value)
    thread = threading.Thread(target=preloading.keep_preloaded, args=[store, stopping], daemon=True)
    thread.start()
    wait_for(lambda: loaded)
    stored(store, made_trip(day=1))
    wait_for(lambda: store.version() in loaded)
    stopping.set()
    thread.join()

    for name in "read_measures", "read_speeds":
        monkeypatch.setattr(measures, name, lambda *_, **__: pytest.fail("The measures were read again."))
    fleet = fleet_scores(store, BOSS)
    assert fleet.drivers["trips"].tolist() == [2]


def test_a_log_with_no_date_or_a_sample_file_sets_the_opening_days_only_for_want_of_other_trips(store):
    import_file(store, BOSS, BUNDLE / "sample_data" / "tracker_trip.gpx")
    assert fleet_scores(store, BOSS).period.last == date(2026, 3, 2)
    undated = made_trip(day=100, driver="B")
    stored(store, replace(undated, trip=replace(undated.trip, date_assumed=True)))
    assert fleet_scores(store, BOSS).period.last == date(2025, 9, 10)
    stored(store, made_trip())

    period = fleet_scores(store, BOSS).period

    assert (period.last, month_of(store, BOSS, None).first) == (date(2025, 6, 2), date(2025, 6, 1))
    assert other_days(store, BOSS, Selection(), period).trips == 2
    assert open_ended(store, BOSS, Selection()).last == date(2026, 3, 2)
