from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from drivelens.geodesy import from_local
from drivelens.motion import clean_trip, find_trips
from drivelens.pipeline import analyze_trip
from drivelens.recording import Fixes, Recording, Sensor


def eastward(*legs, every_s=1.0, noise_m=0.0, longitude=10.0, **named):
    """A recording of (seconds, m/s) legs."""
    speed = np.concatenate([np.full(round(seconds / every_s), float(speed)) for seconds, speed in legs])
    east, north = np.random.default_rng(0).normal(0, noise_m, (2, len(speed)))
    place = from_local(np.cumsum(speed) * every_s + east, north, 50.0, longitude)
    return Recording(datetime(2026, 1, 5, tzinfo=UTC), Fixes(np.arange(len(speed)) * every_s, *place, speed), **named)


def kilometres(recording):
    return [round(analyze_trip(trip).exposure.distance_m / 1000, 1) for trip in find_trips(recording)[0]]


@pytest.mark.parametrize("every_s", [1, 10, 60])
def test_a_long_stop_ends_a_trip_and_a_red_light_does_not(every_s):
    day = eastward((300, 10), (120, 0), (300, 10), (900, 0), (600, 15), every_s=every_s)
    assert kilometres(day) == pytest.approx([6, 9], rel=0.11)


def without(recording, start_s, end_s):
    return replace(
        recording, fixes=recording.fixes[(recording.fixes.time <= start_s) | (recording.fixes.time >= end_s)]
    )


@pytest.mark.parametrize("every_s", [1, 30])
@pytest.mark.parametrize("reports_speed", [True, False])
def test_a_gap_with_driving_at_both_ends_keeps_its_distance_as_unseen(every_s, reports_speed):
    drive = without(eastward((1800, 20), every_s=every_s), 600, 1200)
    drive.fixes.speed[:] = 20 if reports_speed else np.nan
    (trip,), _ = find_trips(drive)
    analysis = analyze_trip(trip)
    exposure = analysis.exposure
    assert (exposure.distance_m, exposure.unseen_m) == pytest.approx((36_000, 12_000), rel=0.02)
    assert exposure.measurable_m <= 24_000
    assert exposure.seconds_at_kmh.sum() == pytest.approx(1200, rel=0.03)
    assert analysis.candidates == []
    assert {span.kind for span in analysis.maneuvers} <= {"straight"}


def test_a_gap_that_hides_a_stop_ends_a_trip():
    assert kilometres(without(eastward((600, 10), (900, 0), (600, 10)), 590, 1510)) == [5.9, 5.9]


def test_a_gap_of_hours_ends_a_trip():
    assert kilometres(without(eastward((9000, 10)), 600, 8400)) == [6, 6]


@pytest.mark.parametrize("lap_s", [30, 45, 60, 90, 180])
@pytest.mark.parametrize("reports_speed", [True, False])
def test_laps_are_a_trip_whatever_they_take(lap_s, reports_speed):
    time, radius_m = np.arange(900.0), 18 * lap_s / (2 * np.pi)
    place = radius_m * np.exp(2j * np.pi * time / lap_s)
    fixes = Fixes(time, *from_local(place.real, place.imag, 50, 10), time * 0 + (18 if reports_speed else np.nan))
    assert kilometres(Recording(datetime(2026, 1, 5, tzinfo=UTC), fixes)) == pytest.approx([16.2], abs=0.2)


@pytest.mark.parametrize(("parked_h", "trips"), [(11, 6), (1.9, 6), (0.2, 1)])
def test_one_trip_id_over_days_of_heartbeats_keeps_its_events(parked_h, trips):
    drive = [(60, 5), (60, 10), (60, 15), (1, 9), (1, 3), (round(parked_h * 3600), 0)]
    days = eastward(*drive * 6, noise_m=0.1, trip_id="7")
    near_driving = np.convolve(days.fixes.speed, np.ones(9), "same") > 0
    days = replace(days, fixes=days.fixes[near_driving | (days.fixes.time % (10 if trips == 1 else 300) == 0)])
    analyses = [analyze_trip(trip) for trip in find_trips(days)[0]]
    assert len(analyses) == trips
    assert sum(one.kind == "braking" and one.floor_g == 0 for each in analyses for one in each.candidates) == 6


def test_a_trip_that_the_file_names_is_not_split():
    assert kilometres(eastward((300, 10), (900, 0), (300, 10), trip_id="7")) == [6]


@pytest.mark.parametrize("reports_speed", [True, False])
def test_a_parked_night_makes_no_trip(reports_speed):
    night = eastward((8 * 3600, 0), every_s=5, noise_m=15)
    night.fixes.latitude[1000:1002] += 0.003  # a hop to a wrong Wi-Fi position
    night.fixes.speed[:] = 0 if reports_speed else np.nan
    assert kilometres(night) == []


def test_a_phone_on_a_desk_makes_no_trip():
    time = np.arange(0, 600, 0.02)
    still = Sensor(time, np.random.default_rng(0).normal([0, 0, 9.8], 0.01, (len(time), 3)))
    assert find_trips(Recording(datetime(2026, 1, 5, tzinfo=UTC), accel=still))[0] == []


@pytest.mark.parametrize("every_s", [1, 60])
@pytest.mark.parametrize("wrong", [[20], [20, 21, 22], [0, 1], [-1]])
def test_jumps_are_dropped_and_counted(every_s, wrong):
    drive = eastward((100 * every_s, 10), every_s=every_s)
    drive.fixes.latitude[wrong] += 1
    trips, dropped = find_trips(drive)
    assert dropped == {"GPS jumped off the route": len(wrong)}
    assert [len(trip.fixes) for trip in trips] == [100 - len(wrong)]


def test_the_stretch_of_a_trip_cleans_to_the_same_again():
    day = eastward((300, 10), (900, 0), (300, 10), noise_m=0.5)
    day.fixes.accuracy[:], day.fixes.heading[:] = 4, 90
    day.fixes.accuracy[50], day.fixes.latitude[100] = 900, 51
    (first, second), dropped = find_trips(day)
    assert dropped == {"poor GPS accuracy": 1, "GPS jumped off the route": 1}
    read = day.between(first.start_s, first.end_s)
    assert (read.fixes.accuracy[50], read.fixes.latitude[100], read.fixes.heading[0]) == (900, 51, 90)
    assert read.end_s < second.start_s
    assert len(first.fixes) == len(read.fixes) - 2
    assert clean_trip(read).fixes.time.tolist() == first.fixes.time.tolist()


def test_a_lost_fix_is_not_an_emergency_stop():
    drive = eastward((300, 25))
    drive.fixes.longitude[100:130], drive.fixes.speed[100:130] = drive.fixes.longitude[99], 0
    (trip,), dropped = find_trips(drive)
    assert dropped == {"old GPS position sent again": 30}
    assert analyze_trip(trip).candidates == []


def test_one_absurd_speed_is_not_the_top_speed():
    drive = eastward((300, 15))
    drive.fixes.speed[100] = 70
    assert analyze_trip(find_trips(drive)[0][0]).exposure.max_speed == pytest.approx(15, abs=0.1)


@pytest.mark.parametrize("ahead_m", [1500, 3000])
def test_one_wrong_fix_in_a_sparse_log_is_not_speeding(ahead_m):
    drive = eastward((600, 20), (60, 20 + ahead_m / 60), (600, 20), every_s=60)
    drive.fixes.speed[:] = np.nan
    assert analyze_trip(find_trips(drive)[0][0]).exposure.max_speed < 26


@pytest.mark.parametrize("ordinary_s", [0, 600])
def test_a_burst_of_late_fixes_is_not_speeding(ordinary_s):
    drive = eastward((ordinary_s + 300, 5 if ordinary_s else 1.3), every_s=60)
    drive.fixes.speed[:] = np.nan
    drive.fixes.time[-5:] = drive.fixes.time[-5] + np.arange(5) * (6 if ordinary_s else 1)
    assert analyze_trip(find_trips(drive)[0][0]).exposure.max_speed < 26


def test_speeding_that_lasts_shows_in_a_sparse_log():
    drive = eastward((600, 20), (180, 42), (600, 20), every_s=60)
    drive.fixes.speed[:] = np.nan
    assert analyze_trip(find_trips(drive)[0][0]).exposure.max_speed == pytest.approx(42, abs=0.1)


def test_an_accelerometer_too_slow_to_show_anything_makes_no_trip():
    slow = Sensor(np.arange(0.3, 600), np.random.default_rng(0).normal([0, 0, 9.8], 1, (600, 3)))
    assert find_trips(Recording(datetime(2026, 1, 5, tzinfo=UTC), accel=slow))[0] == []


def test_a_speed_column_of_zeros_means_unknown():
    drive = eastward((300, 15))
    drive.fixes.speed[:] = 0
    assert analyze_trip(find_trips(drive)[0][0]).exposure.max_speed == pytest.approx(15, abs=0.1)


def test_the_date_line_is_no_obstacle():
    assert kilometres(eastward((600, 20), longitude=179.95)) == [12]


def test_speed_alone_gives_a_distance_but_no_cornering():
    drive = eastward((100, 10), (100, 10.2))
    drive.fixes.latitude[:] = drive.fixes.longitude[:] = np.nan
    exposure = analyze_trip(find_trips(drive)[0][0]).exposure
    assert (round(exposure.distance_m, -2), exposure.not_measurable) == (2000, ("cornering",))


_maybe = st.just(np.nan)
_fix = st.tuples(
    st.sampled_from([0.01, 1.0, 1.0, 1.0, 5.0, 60.0, 1e5]),
    st.floats(-40, 40) | st.sampled_from([0.0, 5e4]) | _maybe,
    st.floats(0, 120) | _maybe,
)


@given(st.lists(_fix, min_size=1, max_size=80), st.sampled_from([None, "7"]))
def test_any_fixes_give_separate_trips_with_finite_figures(rows, trip_id):
    seconds, metres, speed = np.array(rows).T
    latitude, longitude = from_local(np.nancumsum(metres) + 0 * metres, 0 * metres, 50.0, 10.0)
    fixes = Fixes(np.cumsum(seconds), latitude, longitude, speed)
    trips, _ = find_trips(Recording(datetime(2026, 1, 5, tzinfo=UTC), fixes, trip_id=trip_id))
    assert np.all(np.diff([time for trip in trips for time in (trip.start_s, trip.end_s)]) > 0)
    for exposure in (analyze_trip(trip).exposure for trip in trips):
        assert 0 <= exposure.measurable_m <= (exposure.distance_m or 0) * (1 + 1e-9) < np.inf


@pytest.mark.parametrize("hops", [[59], [58, 59], [30, 31, 33]])
def test_a_parked_vehicle_that_hops_to_a_mast_makes_no_trip(hops):
    rng = np.random.default_rng(1)
    latitude = 50 + rng.normal(0, 1.5e-4, 60) + 0.01 * np.isin(np.arange(60), hops)
    fixes = Fixes(60.0 * np.arange(60), latitude, 10 + rng.normal(0, 1.5e-4, 60), rng.choice([0, 1.0], 60))
    assert not find_trips(Recording(datetime(2025, 7, 14, tzinfo=UTC), fixes))[0]
