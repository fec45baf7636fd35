from datetime import UTC, date

import numpy as np
import pytest
from sqlalchemy import insert

from drivelens.scoring import Policy
from drivelens.scoring.policy import policy_from
from drivelens.services import manage
from drivelens.services.scoring import coaching
from drivelens.services.scoring.overview import (
    fleet_headlines,
    fleet_hot_spots,
    fleet_patterns,
    fleet_rankings,
    fleet_score,
)
from drivelens.services.scoring.policies import current_policy, save_policy
from drivelens.services.scoring.scores import Selection, driver_scores, fleet_scores
from drivelens.services.scoring.trip_lists import trip_scores
from drivelens.services.staff import people
from drivelens.store import NotAllowed, Viewer, schema
from tests.scoring.made_trips import MONDAY, brakes, made_trip, stored
from tests.store.stories import BOSS, signed_in


def scores(store, *arguments, **options):
    return fleet_scores(store, BOSS, *arguments, **options).drivers.set_index("name")["score"].to_dict()


def test_an_empty_store_has_an_empty_fleet(store):
    fleet = fleet_scores(store, BOSS)
    assert fleet.drivers.empty
    assert np.isnan(fleet_score(fleet, fleet_rankings(fleet)[0]).estimates.score.value[0])
    assert fleet_hot_spots(fleet).empty
    assert not fleet_patterns(fleet).events_by_hour.any()
    assert trip_scores(store, BOSS).empty


def test_the_window_is_the_four_weeks_up_to_the_newest_trip_and_is_set_against_those_before(store):
    stored(
        store, made_trip(*brakes(40), km=200), made_trip(km=200, day=55), made_trip(day=40_000, driver="Wrong clock")
    )
    fleet = fleet_scores(store, BOSS)
    assert (fleet.period.first, fleet.period.last) == (date(2025, 6, 30), date(2025, 7, 27))
    assert fleet.drivers.iloc[0][["name", "score", "trend"]].tolist() == ["A", 100, 1]
    assert fleet_headlines(fleet).harsh_rate.change == pytest.approx(-20)


def test_a_preview_changes_nothing_and_a_saved_policy_rescores_at_once(store):
    stored(store, made_trip(*brakes(5, 0.3), km=100))
    strict = policy_from({"thresholds_g": {"braking": 0.25}})
    previewed = scores(store, policy=strict)
    assert previewed["A"] < scores(store)["A"] == 100
    save_policy(store, BOSS, strict)
    assert (current_policy(store), scores(store)) == (strict, previewed)


def test_a_vehicles_class_sets_its_thresholds_and_filters_narrow_the_fleet(store):
    stored(store, made_trip(*brakes(5, 0.3), km=100), made_trip(km=100, driver="B", day=1))
    assert scores(store) == {"A": 100, "B": 100}
    lorry, depot = people.add_vehicle(store, BOSS, "Car of A"), people.add_group(store, BOSS, "Depot")
    people.edit_vehicle(store, BOSS, lorry, "Car of A", "truck")
    people.edit_driver(store, BOSS, people.add_driver(store, BOSS, "B"), "B", depot, None)
    assert scores(store)["A"] < 100
    assert scores(store, Selection(group_id=depot)) == {"B": 100}
    assert trip_scores(store, BOSS, Selection(vehicle_id=lorry))["driver"].tolist() == ["A"]


def test_private_and_passenger_trips_leave_the_score_and_a_private_one_shows_only_day_and_distance(store):
    _, private, passenger = stored(store, made_trip(km=100), *(made_trip(*brakes(9), day=day) for day in (1, 2)))
    assert scores(store)["A"] < 100
    driver = signed_in(store, "A")
    manage.set_private(store, BOSS, [private], True)
    manage.set_passenger(store, BOSS, [passenger], True)
    assert scores(store) == {"A": 100}
    row = trip_scores(store, BOSS).loc[private]
    assert (row["distance_m"], row["start"].day, row["start"].hour) == (50_000, 3, 12)
    assert row[["duration_s", "vehicle", "score", "events"]].isna().all()
    assert (
        private not in trip_scores(store, BOSS, Selection(vehicle_id=people.add_vehicle(store, BOSS, "Car of A"))).index
    )
    assert trip_scores(store, driver).loc[private, "start"].hour == 8


def test_attention_counts_only_when_the_policy_says_so(store):
    stored(store, made_trip(km=100))
    times = {"started_at": MONDAY.timestamp(), "duration_s": 3600, "observed_s": 3600, "inattentive_s": 360}
    session = times | {"driver_id": people.add_driver(store, BOSS, "A"), "alerts": 9, "content": b""}
    watchful = Policy(attention_counts=True)
    for source, expected in (("simulated", 100), ("camera", 100 - 50 * 20 / 120)):
        with store.writing(changes=False) as connection:
            connection.execute(insert(schema.sessions).values(source=source, **session))
        assert scores(store, policy=watchful)["A"] == pytest.approx(expected)
    assert scores(store) == {"A": 100}


def test_a_driver_gets_their_own_score_and_nothing_else_even_after_a_manager_has_looked(store):
    own, _ = stored(store, made_trip(*brakes(3), km=100), made_trip(driver="B", day=1))
    driver, other = signed_in(store, "A"), people.add_driver(store, BOSS, "B")
    coaching.add_coaching(store, BOSS, other, "braking", "Not for A", 0)
    assert len(trip_scores(store, BOSS)) == 2
    assert driver_scores(store, driver, driver.driver_id).drivers["score"].tolist() == [scores(store)["A"]]
    assert trip_scores(store, driver).index.tolist() == [own]
    assert trip_scores(store, driver, Selection(driver_id=other)).empty
    assert trip_scores(store, Viewer("stranger")).empty
    assert not coaching.last_coached(store, driver, UTC)
    for forbidden in (
        lambda: fleet_scores(store, driver),
        lambda: driver_scores(store, driver, other),
        lambda: coaching.coaching_notes(store, driver, other),
        lambda: coaching.add_coaching(store, driver, driver.driver_id, "braking", "", 0),
        lambda: save_policy(store, driver, Policy()),
    ):
        with pytest.raises(NotAllowed):
            forbidden()
