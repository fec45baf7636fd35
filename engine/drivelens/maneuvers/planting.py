"""Made-up lane changes, planted in a user's own straight driving.

A few dozen labels are soon learned by heart. Planted ones teach a lane change against the user's roads and receiver.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from drivelens.analysis import MANEUVERS
from drivelens.learning.labelled_trips import LabelledTrip
from drivelens.maneuvers.gps_only import OPEN_ROAD_SPEED
from drivelens.motion.maneuver_rules import lane_shift_m
from drivelens.motion.signals import STEP_S, samples_in
from drivelens.spans import Span

SIGN_OF = {"lane_left": 1, "lane_right": -1}
EVERY_S = 25.0
ROOM_S = 8.0  # either side of a planted one, in which it lies and no other maneuver's middle may
WIDTH_M = (2.3, 3.9)  # receivers smooth some of a lane's width away
USUAL_SPREAD_S = 1.5  # of the bell that the sideways speed follows
LAGS_S = np.arange(-3, 3.01, 0.25)


def with_planted_lane_changes(trips: Sequence[LabelledTrip], copies: int) -> list[LabelledTrip]:
    """So many copies of each trip, labelled as the user would: for as long, and as early or late."""
    rng, lag_s = np.random.default_rng(0), _lag_s(trips)
    length_s = float(np.median([label.end_s - label.start_s for trip in trips for label in _lane_changes(trip)]))
    return [_planted(trip, lag_s, length_s, rng) for trip in trips for _ in range(copies)]


def _lane_changes(trip: LabelledTrip) -> list[Span]:
    return [label for label in trip.labels if label.kind in SIGN_OF]


def _lag_s(trips: Sequence[LabelledTrip]) -> float:
    """How long after the middle of a label the log shows the move."""
    shown_m = np.zeros(len(LAGS_S))
    for trip in trips:
        shift = lane_shift_m(np.nan_to_num(trip.motion.speed), np.nan_to_num(trip.motion.yaw_rate))
        for label in _lane_changes(trip):
            around = np.interp((label.start_s + label.end_s) / 2 + LAGS_S, trip.motion.time, shift)
            shown_m += SIGN_OF[label.kind] * around.clip(-WIDTH_M[1], WIDTH_M[1])
    return float(LAGS_S[shown_m.argmax()])


def _planted(trip: LabelledTrip, lag_s: float, length_s: float, rng: np.random.Generator) -> LabelledTrip:
    motion, room = trip.motion, samples_in(ROOM_S)
    labels = [label for label in trip.labels if label.kind != MANEUVERS[0]]
    free = (motion.speed > OPEN_ROAD_SPEED) & np.isfinite(motion.accel_left)
    free[:room] = free[-room:] = False
    for label in labels:
        reach_s = max(ROOM_S, (label.end_s - label.start_s + length_s) / 2)
        free[np.abs(motion.time - (label.start_s + label.end_s) / 2) < reach_s] = False
    left = np.zeros(len(free))
    for row in rng.integers(len(free), size=len(free) // samples_in(EVERY_S)):
        if free[row]:
            rows, kind = slice(row - room, row + room), str(rng.choice(list(SIGN_OF)))
            free[rows] = False
            after_s = motion.time[rows] - motion.time[row] - lag_s - rng.normal(0, 0.5)
            spread_s = USUAL_SPREAD_S * rng.lognormal(0, 0.25) * rng.uniform([0.8, 0.9], [1.1, 1.4])  # out, and back
            sideways = np.exp(-0.5 * (after_s / spread_s[(after_s > 0).astype(int)]) ** 2)
            sideways *= SIGN_OF[kind] * rng.uniform(*WIDTH_M) / (sideways.sum() * STEP_S)
            left[rows] += np.gradient(sideways, STEP_S)
            labels.append(Span(kind, motion.time[row] - length_s / 2, motion.time[row] + length_s / 2))
    moved = replace(
        motion,
        accel_left=motion.accel_left + left,
        yaw_rate=motion.yaw_rate + left / np.fmax(motion.speed, OPEN_ROAD_SPEED),
    )
    return replace(trip, motion=moved, labels=tuple(labels))
