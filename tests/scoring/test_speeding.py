from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from drivelens.behaviours.registry import BEHAVIOURS
from drivelens.scoring import Policy, score_trip
from drivelens.services import LOCAL_MANAGER, open_store
from drivelens.services.scoring.scores import fleet_scores
from drivelens.units import KMH
from drivelens.wording import METRIC
from tests.scoring.made_trips import DEFAULT, at_speeds, stored


def episodes(trip, policy=DEFAULT, vehicle_class="car"):
    return score_trip(trip, policy, vehicle_class).events


def in_words(*story):
    return [BEHAVIOURS["speeding"].describe(event._asdict(), METRIC) for event in episodes(*story)]


def test_an_episode_lasts_at_least_ten_seconds_unless_the_policy_says_otherwise():
    trip = at_speeds((60, 120), (8, 140), (60, 120), (12, 140), (60, 120))
    assert in_words(trip) == ["up to 140 km/h for 12 s"]
    assert len(episodes(trip, Policy(speeding_min_s=5))) == 2


def test_hovering_around_the_cap_is_one_episode_and_a_later_burst_another_with_its_own_place():
    found = episodes(at_speeds((60, 120), (7, 135), (4, 125), (7, 135), (200, 120), (15, 160), (60, 120)))
    assert [event.severity for event in found] == ["mild", "severe"]
    assert found[0].longitude < found[1].longitude
    assert (found[1].start_s, found[1].end_s) == pytest.approx((277.3, 292.7), abs=0.2)


def test_further_over_weighs_more_and_exactly_the_cap_weighs_nothing():
    at_cap, just_over, far_over = (
        score_trip(at_speeds((3000, 100), (60, kmh), (60, 100)), DEFAULT).rates["speeding"] for kmh in (130, 131, 233)
    )
    assert at_cap == 0
    assert far_over / just_over == pytest.approx((233 / 131) ** 2, rel=0.05)


def test_a_road_s_limit_counts_beyond_the_margin_by_vehicle_and_source():
    trip = at_speeds((60, 58, 50, "posted"), (40, 68, 50, "posted"), (60, 68, (80, 50), "zone"), (30, 50), (30, 90))
    assert in_words(trip) == ["68 in a 50 for 41 s (posted limit)"]
    assert in_words(trip, Policy(speeding_margin_kmh=20)) == []
    assert episodes(trip, DEFAULT, "truck")[0].seconds == pytest.approx(100, abs=1)
    guessed = at_speeds((60, 90, 50, "estimated"))
    assert in_words(guessed) == []
    assert in_words(guessed, Policy(estimated_limits_count=True)) == ["90 in a 50 for 59 s (estimated limit)"]


def test_no_speeding_is_claimed_inside_a_gap_of_the_log():
    trip = at_speeds((200, 150))
    speed = np.where((trip.motion.time > 30) & (trip.motion.time < 150), np.nan, trip.motion.speed)
    found = episodes(replace(trip, motion=replace(trip.motion, speed=speed)))
    assert [(event.start_s, event.end_s) for event in found] == [(0, 30), (150, 199)]


@given(st.integers(0, 1000), st.integers(40, 120))
def test_the_stored_stretches_give_the_time_over_any_cap(seed, cap):
    kmh = np.abs(80 + np.cumsum(np.random.default_rng(seed).normal(0, 2, 600)))
    trip = at_speeds(*[(1, speed) for speed in kmh])
    found = sum(event.seconds for event in episodes(trip, Policy(speed_cap_kmh=cap, speeding_min_s=1)))
    finely = np.interp(np.arange(0, 599, 0.01), trip.motion.time, trip.motion.speed / KMH)
    assert (finely > cap + 1.1).sum() / 100 - 5 <= found <= (finely > cap - 1.1).sum() / 100 + 0.1


def test_each_cap_finds_its_own_episodes_whichever_was_asked_for_before():
    stored(store := open_store(), at_speeds((60, 50), (60, 80), (60, 50), (60, 95), (60, 50), (60, 120), (60, 50)))
    for cap, episodes_found in (130, 0), (90, 2), (110, 1), (70, 3), (100, 1), (85, 2):
        fleet = fleet_scores(store, LOCAL_MANAGER, policy=Policy(speed_cap_kmh=cap))
        assert fleet.drivers["speeding_events"].tolist() == [episodes_found]
