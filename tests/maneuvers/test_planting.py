"""Planted lane changes look and are labelled like the user's own."""

from dataclasses import replace

import numpy as np
import pytest

from drivelens.learning.labelled_trips import labelled_trips_of
from drivelens.maneuvers import recognize_maneuvers
from drivelens.maneuvers.planting import SIGN_OF, with_planted_lane_changes
from drivelens.motion.signals import STEP_S
from drivelens.simulate import TRACKER, cruise, lane_change, simulate, stop, wait
from drivelens.spans import Span


def middle(span):
    return (span.start_s + span.end_s) / 2


def motorway(early_s):
    """Each lane change is labelled for 4 s, and so much too early."""
    steps = wait(5), cruise(100), lane_change("left"), wait(150), lane_change("right"), wait(150), stop()
    (trip,) = labelled_trips_of(simulate(*steps, device=TRACKER, seed=1).labelled_with_maneuvers())
    shown = [span for span in recognize_maneuvers(trip.motion) if span.kind in SIGN_OF]
    assert len(shown) == 2
    return replace(trip, labels=tuple(Span(s.kind, middle(s) - early_s - 2, middle(s) - early_s + 2) for s in shown))


@pytest.mark.parametrize("early_s", [0, 2])
def test_each_moves_about_a_lane_and_keeps_the_users_timing(early_s):
    trip, widths_m, lags_s = motorway(early_s), [], []

    for copy in with_planted_lane_changes([trip], 4):
        assert copy.labels[:2] == trip.labels
        to_the_left = np.cumsum(copy.motion.accel_left - trip.motion.accel_left) * STEP_S
        for label in copy.labels[2:]:
            near = np.abs(trip.motion.time - middle(label) - early_s) < 3
            sideways = SIGN_OF[label.kind] * to_the_left[near]
            widths_m.append(sideways.sum() * STEP_S)
            assert label.end_s - label.start_s == pytest.approx(4)
            assert min(abs(middle(label) - middle(other)) for other in copy.labels if other is not label) >= 7.9
            lags_s.append(trip.motion.time[near][sideways.argmax()] - middle(label))

    assert len(lags_s) > 20
    assert 1 < min(widths_m) < 2.3 < np.median(widths_m) < max(widths_m) < 4.5
    assert np.median(lags_s) == pytest.approx(early_s, abs=0.8)


def test_none_is_planted_without_a_speed():
    trip = motorway(0)
    blind = replace(trip, motion=replace(trip.motion, speed=trip.motion.speed * np.nan))

    assert with_planted_lane_changes([blind], 1)[0].labels == trip.labels
