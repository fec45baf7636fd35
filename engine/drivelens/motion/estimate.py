"""A trip's motion, from whichever sensors it has."""

from collections.abc import Iterator, Sequence

import numpy as np

from drivelens.analysis import Motion
from drivelens.arrays import Bools, Floats, mask_of
from drivelens.geodesy import steps_m
from drivelens.motion.forward import fuse_forward
from drivelens.motion.gaps import unseen_steps
from drivelens.motion.gps import gps_motion
from drivelens.motion.handling import find_handling
from drivelens.motion.impacts import find_impacts
from drivelens.motion.mounting import find_mounts
from drivelens.motion.phone import has_usable_accelerometer, read_phone
from drivelens.motion.signals import STEP_S, known_mean, slow_part, widened
from drivelens.motion.sparse import positions_at, sparse_motions, with_positions
from drivelens.motion.standstill import quiet_samples
from drivelens.motion.turning import GYRO_BIAS_S, fuse_turning
from drivelens.motion.vehicle_frame import in_vehicle_frame
from drivelens.motion.wrong_places import ROLLING_SPEED
from drivelens.recording import Fixes, Trip
from drivelens.threads import one_blas_thread, side_by_side

DENSE_SPACING_S = 3.5  # fixes further apart show neither events nor maneuvers
MIN_DENSE_S = 3.0
MIN_DENSE_STEPS = 10  # fewer is a sparse tracker's burst, whose clock is seldom right
SLOPE_S = 60.0  # without GPS, a reading that lasts this long is taken for slope or bias
MAX_SAMPLES_PER_ROW = 200  # a trip that is nearly all gap is not worth filling in


def estimate_motion(trip: Trip) -> Motion:
    return next(estimate_motions([trip]))


def estimate_motions(trips: Sequence[Trip]) -> Iterator[Motion]:
    """Dense ones are worked out one at a time, since each takes many times the memory of its samples."""
    dense = list(map(is_dense, trips))
    sparse = sparse_motions([trip.fixes for trip, close in zip(trips, dense, strict=True) if not close])
    return (_dense_motion(trip) if close else next(sparse) for trip, close in zip(trips, dense, strict=True))


@one_blas_thread()
def _dense_motion(trip: Trip) -> Motion:
    time = np.arange(np.ceil(trip.start_s / STEP_S - 1e-6), np.floor(trip.end_s / STEP_S + 1e-6) + 1) * STEP_S
    gps, phone = side_by_side(lambda: gps_motion(trip.fixes, time), lambda: read_phone(trip, time))
    nowhere = np.zeros(len(time), bool)
    impact_g = np.zeros(len(time))
    for impact in find_impacts(trip.accel, phone, gps, time) if trip.accel and phone else []:
        impact_g[impact.rows] = impact.peak_g
    crashed = impact_g > 0
    handled, in_hand = find_handling(phone, crashed) if phone else (nowhere, nowhere)
    quiet = quiet_samples(phone) if phone else nowhere
    mounts, delay_s = find_mounts(phone, handled | crashed, gps) if phone else ([], None)
    felt = in_vehicle_frame(phone, mounts, len(time))
    measurable = np.isfinite(felt.forward)
    if gps:
        speed, forward, speed_delay_s = fuse_forward(time, felt, quiet & ~handled, gps, delay_s or 0)
        yaw_rate, left, used_gyro = fuse_turning(felt, speed, gps, delay_s or 0)
        measurable |= ~widened(~gps.shows_events, 1)
        delay_s = delay_s and speed_delay_s
        speed = np.where(_in_gaps(trip.fixes, time + (delay_s or 0)), np.nan, speed)
    else:
        speed = np.full(len(time), np.nan)
        forward, left = (axis - slow_part(known_mean(axis, 1), SLOPE_S) for axis in (felt.forward, felt.left))
        yaw_rate = felt.yaw_rate - slow_part(felt.yaw_rate, GYRO_BIAS_S)
        used_gyro = bool(np.isfinite(yaw_rate).any())
    used = {"gps": gps, "accel": phone, "gyro": used_gyro, "mag": np.isfinite(felt.mag_forward).any()}
    return Motion(
        time,
        *positions_at(trip.fixes, time + (delay_s or 0)),
        speed=speed,
        accel_forward=forward,
        accel_left=left,
        yaw_rate=yaw_rate,
        accel_level=felt.level,
        shake=felt.shake,
        mag_forward=felt.mag_forward,
        handled=handled,
        measurable=measurable & ~handled & ~crashed,
        dense=True,
        sensors=frozenset(name for name, is_used in used.items() if is_used),
        gps_delay_s=delay_s,
        impact_g=impact_g if phone else None,
        in_hand=in_hand if phone else None,
    )


def _in_gaps(fixes: Fixes, time: Floats) -> Bools:
    gaps = np.flatnonzero(unseen_steps(with_positions([fixes])))
    return mask_of(time.searchsorted(fixes.time[gaps], "right"), time.searchsorted(fixes.time[gaps + 1]), len(time))


def is_dense(trip: Trip) -> bool:
    rows = len(trip.fixes) + (len(trip.accel.time) if trip.accel else 0)
    return has_close_samples(trip) and MIN_DENSE_S <= trip.end_s - trip.start_s <= rows * MAX_SAMPLES_PER_ROW * STEP_S


def has_close_samples(trip: Trip) -> bool:
    """Whether it has motion sensors, or most fixes on the move are close together. Parked heartbeats do not count."""
    if trip.accel and has_usable_accelerometer(trip):
        return True
    fixes = trip.fixes
    seconds = fixes.time[1:] - fixes.time[:-1]
    if (close := np.count_nonzero(seconds <= DENSE_SPACING_S)) < MIN_DENSE_STEPS:
        return False
    if 2 * close >= len(fixes):
        return True
    moving = np.fmax(steps_m(fixes.latitude, fixes.longitude) / seconds, fixes.speed[1:]) > ROLLING_SPEED
    close = np.count_nonzero(moving & (seconds <= DENSE_SPACING_S))
    return bool(close >= MIN_DENSE_STEPS and 2 * close >= np.count_nonzero(moving))
