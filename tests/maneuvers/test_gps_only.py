"""The aids for lane changes in logs of GPS alone."""

from dataclasses import replace

import numpy as np
import pytest

from drivelens.analysis import MANEUVERS
from drivelens.maneuvers.channels import row_times
from drivelens.maneuvers.gps_only import LEFT, RIGHT, unsmoothed, with_speed_habit
from drivelens.motion import estimate_motion
from drivelens.motion.signals import STEP_S
from drivelens.simulate import TRACKER, cruise, simulate

METRE = 1 / 111_195  # of latitude


def motorway(**device):
    return estimate_motion(simulate(cruise(100, seconds=400), seed=1, **device).recording)


def heading_east(north_m):
    """At 25 m/s on the equator, where the smoother saw no turning at all."""
    motion = motorway(device=TRACKER)
    time, flat = motion.time, np.zeros(len(motion.time))
    place = {"latitude": north_m(time) * METRE, "longitude": 25 * time * METRE}
    return replace(motion, **place, speed=flat + 25, accel_left=flat, yaw_rate=flat, measurable=flat == 0)


def test_a_step_to_the_left_is_read_from_the_fixes_at_its_full_width():
    motion = unsmoothed(heading_east(lambda time: 1.75 * np.tanh((time - 100) / 2)))
    assert motion.accel_left.cumsum().sum() * STEP_S**2 == pytest.approx(3.5, abs=0.1)
    assert motion.yaw_rate * 25 == pytest.approx(motion.accel_left)


def test_noisy_fixes_and_logs_with_motion_sensors_stay_smoothed():
    noisy = heading_east(lambda time: np.random.default_rng(0).normal(0, 0.5, len(time)))
    for motion in noisy, motorway():
        assert unsmoothed(motion) is motion


@pytest.mark.parametrize(("overtakes", "returns"), [(LEFT, RIGHT), (RIGHT, LEFT)])
def test_a_doubtful_lane_change_goes_the_way_that_this_driver_usually_speeds_up(overtakes, returns):
    motion = heading_east(np.zeros_like)
    motion = replace(motion, speed=25 + 2 * np.sin(motion.time * np.pi / 20))  # gaining fastest every 40 s
    moments = row_times(motion)
    probabilities = np.zeros((len(moments), len(MANEUVERS)))
    for number, second in enumerate(range(20, 300, 20)):
        probabilities[np.abs(moments - second) < 2, overtakes if number % 2 else returns] = 0.9
    doubtful = moments.searchsorted(360)
    probabilities[doubtful, [LEFT, RIGHT]] = 0.35
    probabilities[:, 0] = 1 - probabilities.sum(axis=1)

    weighed = with_speed_habit(probabilities, motion)

    assert weighed[doubtful, overtakes] > 0.5 > 0.1 > weighed[doubtful, returns]
    assert with_speed_habit(probabilities, replace(motion, speed=motion.speed * 0 + 25)) == pytest.approx(probabilities)
