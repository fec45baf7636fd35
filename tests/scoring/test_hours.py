"""Long driving and night driving."""

from dataclasses import replace

import numpy as np
import pytest

from drivelens.handouts import exports
from drivelens.handouts.driver_report import driver_report, printable
from drivelens.scoring import Policy
from drivelens.scoring.listing import event_table
from drivelens.scoring.queue import PRESSING, queue_of
from drivelens.scoring.trips import score_trips
from drivelens.services import LOCAL_MANAGER, manage, open_store
from drivelens.services.scoring import reviews
from drivelens.services.scoring.policies import save_policy
from drivelens.services.scoring.scores import Selection, fleet_scores
from tests.scoring.made_trips import DEFAULT, MONDAY, at_speeds, driving_of, made_trip, stored
from tests.scoring.screens import Screen


def hours(start, length, **story):
    return made_trip(km=60 * length, hour=start, **story)


def changed(analysis, **recording):
    return replace(analysis, trip=replace(analysis.trip, **recording))


def found(kind, *trips, policy=DEFAULT):
    """For each trip, its events of that kind."""
    return [[event for event in score.events if event.kind == kind] for score in score_trips(trips, policy)]


def minutes(kind, *trips, policy=DEFAULT):
    return [round(sum(e.end_s - e.start_s for e in events) / 60) for events in found(kind, *trips, policy=policy)]


def test_only_the_time_past_the_limit_is_long_driving():
    assert minutes("long_driving", hours(6, 4.4), hours(6, 5, day=1)) == [0, 30]


def test_trips_add_up_across_vehicles_until_a_real_break():
    other_van = changed(hours(9.5, 2), vehicle="Another")
    assert minutes("long_driving", hours(6, 3), other_van) == [0, 30]
    assert minutes("long_driving", other_van, hours(6, 3)) == [30, 0]
    assert minutes("long_driving", hours(6, 3), hours(9.8, 2)) == [0, 0]
    assert minutes("long_driving", hours(6, 3), hours(9.8, 2), policy=Policy(break_min=60)) == [0, 30]


@pytest.mark.parametrize("others", [{"driver": "B"}, {"driver": None}, {"date_assumed": True}])
def test_trips_that_may_not_be_one_person_s_day_do_not_add_up(others):
    first = changed(hours(6, 3), **({} if others.get("driver") else others))
    assert minutes("long_driving", first, changed(hours(9.1, 3), **others)) == [0, 0]


def test_two_logs_of_one_drive_count_once():
    assert minutes("long_driving", hours(6, 3), hours(6.5, 3)) == [0, 0]


def test_a_working_day_runs_past_midnight_and_ends_with_a_rest():
    *_, (late,), next_day = found("long_driving", hours(15, 4), hours(20, 4), hours(25, 2), hours(36, 4))
    assert (late.span, late.driven_s, late.end_s - late.start_s, next_day) == ("in a day", 36_000, 3600, [])


def test_a_long_day_of_many_trips_presses_for_review_once():
    driving = driving_of([hours(6 + trip, 0.9, driver=driver) for trip in range(12) for driver in "AB"])
    pressing = event_table(driving, queue_of(driving, PRESSING))
    assert pressing["driven_s"].round().tolist() == [12 * 0.9 * 3600] * 2
    assert len(queue_of(driving, "open")) == 14


def test_a_break_inside_one_trip_counts_and_a_queue_does_not():
    def stopping(seconds):
        trip = at_speeds((10_000, 80), (seconds, 0), (10_000, 80))
        return replace(trip, motion=replace(trip.motion, longitude=np.cumsum(trip.motion.speed) / 50_000))

    assert minutes("long_driving", stopping(3000)) == [0]
    assert minutes("long_driving", stopping(400)) == [70]


def test_night_driving_is_the_share_of_the_time_between_the_policy_s_hours():
    trips = hours(8, 2), hours(22, 2), hours(4, 2, day=2), hours(4, 20, day=4)
    assert minutes("night_driving", *trips) == [0, 60, 60, 120]
    assert minutes("night_driving", *trips, policy=Policy(night_from_h=0, night_until_h=4.5)) == [0, 0, 30, 30]
    assert score_trips(trips, DEFAULT)[1].rates["night_driving"] == pytest.approx(50)


def test_night_is_by_the_local_clock_and_unknown_without_a_date():
    trip = hours(15, 1)  # midnight in Tokyo
    fixes = trip.trip.fixes
    tokyo = replace(fixes, latitude=np.full(len(fixes), 35.7), longitude=np.full(len(fixes), 139.7))
    assert minutes("night_driving", changed(trip, fixes=tokyo)) == [60]
    (undated,) = score_trips([changed(hours(0, 1), date_assumed=True)], DEFAULT)
    assert ("night_driving" in undated.not_measurable, undated.events) == (True, [])


def test_they_are_reviewed_and_exported_and_cost_points_only_when_weighed():
    store, tuesday = open_store(), MONDAY.date().replace(day=3)
    earlier, later = stored(store, hours(20, 3.9), hours(24.2, 2))
    fleet = fleet_scores(store, LOCAL_MANAGER, Selection(tuesday, tuesday))
    assert fleet.drivers["score"].tolist() == [100]
    events = exports.events_table(store, LOCAL_MANAGER, fleet).set_index("kind")
    assert events["duration_s"].to_dict() == {"long_driving": 5040, "night_driving": 7200}
    event_id = reviews.judge_trip(store, LOCAL_MANAGER, later).events.query("kind == 'long_driving'")["id"].item()
    assert "5 h 54 min of driving without a break" in Screen("review", event=str(event_id)).text

    save_policy(store, LOCAL_MANAGER, Policy(weights={"long_driving": 30, "night_driving": 30}))
    assert fleet_scores(store, LOCAL_MANAGER).drivers["score"].item() < 75
    report = printable(driver_report(store, LOCAL_MANAGER, 1))
    assert b"Plan the break" in report
    assert b"at night on 2 trips" in report

    manage.set_private(store, LOCAL_MANAGER, [earlier], True)  # its hours must not show through the next trip
    assert reviews.judge_trip(store, LOCAL_MANAGER, later).events["kind"].tolist() == ["night_driving"]


def test_one_long_stint_is_listed_once_and_a_shared_vehicle_is_suspected():
    store = open_store()
    stored(store, *(hours(4 * n + 1, 3.9) for n in range(4)))
    [worst] = [one for one in driver_report(store, LOCAL_MANAGER, 1).events if one["kind"] == "long_driving"]
    assert "several people share this vehicle" in Screen("review", event=str(worst["id"])).text
