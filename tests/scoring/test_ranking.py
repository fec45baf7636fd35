"""What a manager must be able to defend: ranks, intervals and claims of change."""

from dataclasses import replace
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from drivelens.analysis import HARSH_BEHAVIOURS
from drivelens.behaviours.registry import BEHAVIOURS, HARSH
from drivelens.scoring import Policy
from drivelens.scoring.confidence import estimate, score_change
from drivelens.scoring.formula import scores_of
from drivelens.scoring.periods import Period, comparison_for
from drivelens.scoring.standings import needing_coaching, worth_thanking
from drivelens.scoring.totals import Totals
from tests.scoring.made_trips import FOUR_WEEKS, brakes, made_trip, ranking_of, without_gps

CORNERS = [("cornering", 0.5)] * 10


def test_trips_are_pooled_not_averaged():
    many_short = [made_trip(km=1, day=day) for day in range(20)]
    pooled = ranking_of([made_trip(*brakes(30), km=180), *many_short])["score"]["A"]
    assert pooled == pytest.approx(ranking_of([made_trip(*brakes(30), km=200)])["score"]["A"])


def test_those_with_little_or_sparse_driving_are_never_ranked_against_those_with_full_data():
    table = ranking_of(
        [
            made_trip(km=99, driver="L"),
            made_trip(km=900, driver="S", hides=HARSH_BEHAVIOURS),
            made_trip(km=900, driver="M", hides=HARSH_BEHAVIOURS),
            made_trip(km=5, driver="M", day=1),
            made_trip(*brakes(40), km=100, driver="R"),
        ]
    )
    assert table["rank"].dropna().to_dict() == {"R": 1, "M": 1, "S": 2}
    assert table["standing"][["L", "M", "S"]].tolist() == ["too little driving", "ranked", "ranked"]
    assert table["ranking"].to_dict() == {"R": "full", "S": "speed", "M": "speed", "L": "full"}
    assert (table["not_measurable"]["S"], table["speeding_rate"]["S"]) == (HARSH_BEHAVIOURS, 0)


@given(st.lists(st.tuples(st.integers(0, 20), st.integers(0, 20)), min_size=2, max_size=5))
def test_hiding_a_behaviour_never_gains_a_place(habits):
    fleet = [
        made_trip(*brakes(braking), *[("cornering", 0.5)] * cornering, km=150, driver=name)
        for name, (braking, cornering) in zip("ABCDE", habits, strict=False)
    ]
    hiding = made_trip(*brakes(habits[0][0]), km=150, hides=["cornering"])
    table = ranking_of([hiding, *fleet[1:]])
    assert table["rank"]["A"] >= ranking_of(fleet)["rank"]["A"]
    assert table["ranked_without"]["A"] == ("cornering",)


def test_switching_gps_off_does_not_hide_events():
    clean, wild = made_trip(km=150), made_trip(*brakes(5), day=1)
    assert ranking_of([clean, without_gps(wild)])["score"]["A"] <= ranking_of([clean, wild])["score"]["A"] < 100


def test_a_tracker_that_misses_most_corners_does_not_outrank_a_better_driver_with_a_phone():
    tracker = made_trip(*CORNERS[:5], km=200, driver="T", phone=False)
    table = ranking_of([made_trip(*CORNERS[:7], km=200, driver="P"), tracker])
    assert table.index.tolist() == ["P", "T"]
    assert table["ranked_as"]["T"] < table["score"]["P"] < table["score"]["T"]


def test_a_fleet_with_trackers_alone_is_ranked_by_score():
    table = ranking_of(
        [made_trip(*CORNERS[:4], km=200, phone=False), made_trip(*brakes(8), km=200, driver="B", phone=False)]
    )
    assert table["score"].is_monotonic_decreasing
    assert table["ranked_as"].isna().all()


def test_of_two_clean_records_the_longer_ranks_first_and_is_surer():
    table = ranking_of([made_trip(km=100, driver="S"), made_trip(km=2000, driver="L")])
    assert table.index.tolist() == ["L", "S"]
    assert table["low"]["S"] < table["low"]["L"] < 100


def test_events_bunched_on_one_trip_say_less_than_the_same_spread_out():
    spread = [made_trip(*brakes(2), day=day) for day in range(10)]
    bunched = [made_trip(*brakes(20 * (day == 0)), day=day, driver="B") for day in range(10)]
    table = ranking_of(spread + bunched)
    width = table["high"] - table["low"]
    assert table["score"]["A"] == pytest.approx(table["score"]["B"])
    assert width["B"] > 1.5 * width["A"]


def test_only_a_change_beyond_chance_is_called_one():
    def driver(name, before, after, **later):
        first = made_trip(*brakes(before), km=300, driver=name)
        return [first, made_trip(*brakes(after), km=300, driver=name, day=20, **later)]

    table = ranking_of([*driver("I", 40, 5), *driver("W", 2, 25), *driver("N", 8, 5), *driver("T", 40, 5, phone=False)])
    assert table["trend"].to_dict() == {"I": 1, "W": -1, "N": 0, "T": 0}
    assert np.isnan(table["change"]["T"])
    assert (worth_thanking(table).query("trend > 0").index.tolist(), needing_coaching(table).index.tolist()) == (
        ["I"],
        ["W"],
    )


def test_a_driver_with_too_little_driving_is_coached_only_if_their_whole_range_is_low():
    def short(name, count):
        return made_trip(*[(kind, 0.6) for kind in ("braking", "cornering")] * count, km=40, driver=name)

    table = ranking_of([short("S", 20), short("U", 2)])
    assert table["rank"].isna().all()
    assert (table["score"] < 75).all()
    assert needing_coaching(table).index.tolist() == ["S"]


def simulated_drivers(rng, rates, trips, bunching):
    """Trips of 10 km. With `bunching`, a driver's rate varies from trip to trip by that share of itself."""
    shape = (len(rates), trips, len(BEHAVIOURS))
    mood = rng.gamma(bunching**-2, bunching**2, shape) if bunching else 1
    count = rng.poisson(rates[:, None] / 10 / 1.5 * mood, shape)
    weights = 1 + rng.exponential(0.5, count.sum())
    cell = np.repeat(np.arange(count.size), count.ravel())
    amount, squares = (
        np.bincount(cell, part, count.size).reshape(-1, len(BEHAVIOURS)) for part in (weights, weights**2)
    )
    exposure = np.tile(10_000.0 * HARSH, (len(amount), 1))
    totals = Totals.of_rows(amount, amount, amount, exposure, 0 * exposure, exposure, squares)
    return estimate(totals.pooled(np.arange(len(amount)) // trips, len(rates)), Policy())


@pytest.mark.parametrize("bunching", [0, 1])
@pytest.mark.parametrize("km", [100, 1000])
def test_intervals_hold_the_true_score_and_steady_drivers_are_seldom_said_to_change(km, bunching):
    rng = np.random.default_rng(0)
    rates = rng.exponential(5, (2000, len(BEHAVIOURS))) * HARSH
    true = scores_of(rates, np.full(rates.shape, 100_000.0), rates > 0, Policy()).score
    first, second = (simulated_drivers(rng, rates, km // 10, bunching) for _ in range(2))
    held, changed = (
        np.mean((first.score.low <= true) & (true <= first.score.high)),
        np.mean(score_change(first, second)[1] != 0),
    )
    print(f"{km} km, bunching {bunching}: {held:.1%} held, {changed:.1%} said to change")
    assert 0.92 <= held <= 0.99
    assert changed <= 0.07


def test_with_no_whole_period_before_it_a_period_is_compared_within_itself():
    assert comparison_for(FOUR_WEEKS, date(2025, 1, 1)).earlier == Period(date(2025, 5, 5), date(2025, 6, 1), UTC)
    halves = comparison_for(FOUR_WEEKS, date(2025, 5, 30))
    assert (halves.earlier.first, halves.later.first) == (date(2025, 6, 2), date(2025, 6, 16))
    assert comparison_for(FOUR_WEEKS, date(2025, 6, 12)).later.days == 7
    assert comparison_for(FOUR_WEEKS, FOUR_WEEKS.last) is None


def test_days_follow_the_fleets_clock_across_a_change_of_summer_time():
    days = replace(FOUR_WEEKS, first=date(2025, 3, 29), last=date(2025, 3, 31), zone=ZoneInfo("Europe/Paris"))
    moments = [
        datetime(2025, 3, day, hour, 30, tzinfo=UTC).timestamp()
        for day, hour in [(28, 22), (28, 23), (30, 22), (31, 22)]
    ]
    assert days.step_of(np.array(moments), 1)[0].tolist() == [-1, 0, 2, -1]
