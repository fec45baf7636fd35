"""Where and when events happen, and what a driver is told about them."""

from dataclasses import replace
from datetime import UTC, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from drivelens.scoring.coaching import advise, effect_of
from drivelens.scoring.headlines import headlines
from drivelens.scoring.hot_spots import hot_spots
from drivelens.scoring.patterns import by_hour_of_week, over_time
from drivelens.scoring.periods import comparison_for
from tests.scoring.made_trips import FOUR_WEEKS, MONDAY, brakes, driving_of, made_trip, traffic_of


def spots_on_a_road(extra):
    """Six drivers take one 20 km road ten times each, with a harsh brake anywhere on every trip."""
    rng = np.random.default_rng(0)
    trips = [
        made_trip(("braking", 0.5, rng.uniform(1, 19)), *extra(name), km=20, day=day, driver=name)
        for name in "ABCDEF"
        for day in range(10)
    ]
    return hot_spots(driving_of(trips), traffic_of(trips))


def test_events_spread_along_a_road_make_no_hot_spot():
    assert spots_on_a_road(lambda name: []).empty


def test_a_bad_junction_is_told_from_a_bad_driver():
    spots = spots_on_a_road(lambda name: [("braking", 0.5, 5)] + [("cornering", 0.5, 15)] * 2 * (name == "C"))
    assert spots[["cause", "behaviour"]].to_numpy().tolist() == [["place", "braking"], ["driver", "cornering"]]
    assert (spots["drivers"][0], spots["driver_id"][1]) == (6, ord("C"))


def test_a_busy_road_is_no_hot_spot_and_a_lone_drivers_lane_proves_nothing():
    busy = [made_trip(("braking", 0.5, (day % 20 + 0.5) / 10), km=2, day=day) for day in range(100)]
    lane = [made_trip(*[("braking", 0.5, 1)] * 4, km=2, day=day, driver="B", north_km=9) for day in range(4)]
    spots = hot_spots(driving_of(busy + lane), traffic_of(busy + lane))
    assert spots[["cause", "events"]].to_numpy().tolist() == [["unclear", 16]]


def test_distance_and_events_fall_in_the_hours_of_the_fleets_clock():
    driving = driving_of([made_trip(("braking", 0.5, 80), km=90, hour=18)])
    events, metres = by_hour_of_week(driving, ZoneInfo("Asia/Kolkata"))  # it sets out on Monday at 23:30 there
    assert (metres[0, 23], metres[1, 0]) == pytest.approx((30_000, 60_000))
    assert events[1, 0] == events.sum() == 1


def test_an_undated_log_says_nothing_about_the_time_of_day():
    noon = made_trip(*brakes(12), hour=12)
    driving = driving_of([replace(noon, trip=replace(noon.trip, date_assumed=True)), made_trip(km=200, day=1)])
    assert not by_hour_of_week(driving, UTC)[0].any()
    assert "afternoon" not in advise(driving, UTC)[0].evidence


def test_a_day_with_no_driving_has_no_rate():
    days = over_time(driving_of([made_trip(*brakes(2), day=1), made_trip(day=2)]), FOUR_WEEKS, 1)
    assert days["braking"].iloc[:3].tolist() == pytest.approx([np.nan, 4, 0], nan_ok=True)


def test_advice_names_the_costliest_habit_and_a_time_only_if_the_driving_does_not_explain_it():
    evenings = [made_trip(*brakes(3 + day), ("cornering", 0.4), day=day, hour=19) for day in range(3)]
    mornings = [made_trip(day=day) for day in range(6)]
    [advice] = advise(driving_of(evenings + mornings), UTC)
    assert advice.behaviour == "braking"
    assert (
        advice.evidence
        == "12 events. The worst: 0.45 g at 60 km/h. 12 happened after 18:00, when only 33% of the driving was done."
    )
    assert "18:00" not in advise(driving_of(evenings), UTC)[0].evidence
    assert advise(driving_of(mornings), UTC) == []


@pytest.mark.parametrize(
    ("after", "km", "enough", "trend"), [(2, 200, True, -1), (16, 200, True, 0), (0, 10, False, 0)]
)
def test_coaching_is_credited_only_with_a_clear_fall(after, km, enough, trend):
    driving = driving_of([made_trip(*brakes(20), km=200), made_trip(*brakes(after), km=km, day=9)])
    effect = effect_of(driving, "braking", (MONDAY + timedelta(days=7)).timestamp())
    assert (effect.enough, effect.trend) == (enough, trend)
    assert effect.after < effect.before


def test_a_day_that_is_not_over_is_not_a_fall_in_distance():
    every_day = [made_trip(day=day, hour=hour) for day in range(28) for hour in (8, 17)]
    figures = headlines(driving_of(every_day[:-1]), FOUR_WEEKS, comparison_for(FOUR_WEEKS, FOUR_WEEKS.first))
    assert (figures.distance_m.value, figures.distance_m.change) == (55 * 50_000, 0)
