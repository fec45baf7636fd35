"""Positions and speeds that a receiver reports, and that the vehicle never had."""

from dataclasses import replace

import numpy as np
import pytest

from drivelens.geodesy import from_local
from drivelens.motion import find_trips
from drivelens.pipeline import analyze_trip
from tests.motion.test_trips import eastward, kilometres


def top_speed(recording):
    return max(analyze_trip(trip).exposure.max_speed for trip in find_trips(recording)[0])


@pytest.mark.parametrize("speed", [0, np.nan])
@pytest.mark.parametrize("every_s", [10, 60, 300])
def test_a_parked_car_that_hops_between_masts_makes_no_trip(every_s, speed):
    night = eastward((400 * every_s, 0), every_s=every_s, noise_m=10)
    night.fixes.speed[:] = speed
    for first in range(20, 380, 45):
        for rows, mast in (slice(first, first + 5), (50.008, 10.0)), (slice(first + 5, first + 9), (50.0, 10.02)):
            night.fixes.latitude[rows], night.fixes.longitude[rows] = mast
    assert kilometres(night) == []


def test_a_daily_route_through_the_same_rounded_coordinates_is_no_hopping_between_masts():
    day = (900, 12), (30_000, 0), (900, -12), (54_600, 0)
    month = eastward(*day * 30, every_s=60, noise_m=4)
    fixes = month.fixes
    fixes.latitude[:], fixes.longitude[:], fixes.speed[:] = fixes.latitude.round(4), fixes.longitude.round(4), np.nan
    assert kilometres(month)[1:] == pytest.approx([10.8] * 59, abs=0.2)


def test_one_hop_to_a_wandering_wrong_place_makes_no_trip():
    night = eastward((6000, 0), every_s=60, noise_m=5)
    night.fixes.latitude[40:50] += 0.01
    assert kilometres(night) == []


def test_a_real_errand_between_sparse_fixes_is_kept():
    there, back = (300, 5), (300, -5)
    day = eastward((3600, 0), there, (1800, 0), back, (3600, 0), every_s=300, noise_m=3)
    day.fixes.speed[:] = 0
    assert kilometres(day) == [1.5, 1.5]


@pytest.mark.parametrize("flip_s", [1, 3, 20])
def test_flipping_between_two_points_is_no_speed(flip_s):
    day = eastward((300, 10), (4, 5), (4, 1), (600, 0), trip_id="7")
    parked = day.fixes.time > 310
    day.fixes.speed[parked] = np.nan
    day.fixes.latitude[parked & (day.fixes.time // flip_s % 7 == 0)] += 0.00055
    assert top_speed(day) < 11
    assert kilometres(day) == pytest.approx([3], abs=0.11)


@pytest.mark.parametrize("jammed", [slice(300, 600), slice(0, 500), slice(400, 900)])
def test_a_jammer_that_sends_the_fixes_round_a_far_circle_is_no_trip(jammed):
    drive = eastward((900, 15))
    circle = 700 * np.exp(1j * drive.fixes.time[jammed] * 55 / 700)
    drive.fixes.latitude[jammed], drive.fixes.longitude[jammed] = from_local(circle.real, circle.imag, 50.5, 10.5)
    drive.fixes.speed[jammed] = 55
    assert len(kilometres(drive)) == 1
    assert top_speed(drive) == pytest.approx(15, abs=0.2)


def test_a_drive_goes_on_through_minutes_in_a_far_wrong_place():
    drive = eastward((1500, 15))
    for wrong in slice(300, 500), slice(800, 1000):
        drive.fixes.latitude[wrong] += 0.7
    assert kilometres(drive) == [22.5]


def test_an_old_position_sent_again_adds_no_distance():
    drive = eastward((1800, 12), every_s=30, noise_m=2)
    for place in drive.fixes.latitude, drive.fixes.longitude:
        place[8::7] = place[6:-2:7]
    assert kilometres(drive) == pytest.approx([21.2], abs=0.4)


def test_fixes_from_masts_are_poor_even_where_they_are_most():
    day = eastward((300, 10), (3000, 0), noise_m=1)
    day.fixes.accuracy[:] = np.where(day.fixes.speed > 0, 5, 800)
    assert find_trips(day)[1] == {"poor GPS accuracy": 3000}


@pytest.mark.parametrize(
    ("every_s", "wrong", "claimed"),
    [(1, slice(50, 54), 53), (1, slice(None), 24), (60, slice(50, 51), 53), (60, slice(None), 35)],
)
def test_a_speed_that_the_positions_rule_out_is_not_reported(every_s, wrong, claimed):
    drive = eastward((100 * every_s, 15), every_s=every_s)
    drive.fixes.speed[wrong] = claimed
    assert top_speed(drive) == pytest.approx(15, abs=0.3)


def test_a_burst_of_speed_between_sparse_fixes_is_believed():
    drive = eastward((3000, 15), every_s=60)
    drive.fixes.speed[20] = 35
    assert top_speed(drive) == 35


@pytest.mark.parametrize("late", [0, 20])
def test_a_wrong_clock_in_a_sparse_log_is_not_speed(late):
    drive = eastward((3000, 12), every_s=60)
    time = drive.fixes.time.copy()
    time[late] += 45
    assert top_speed(replace(drive, fixes=replace(drive.fixes, time=time, speed=time * np.nan))) < 15
