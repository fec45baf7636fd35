"""Finds how the phone lies in the vehicle, and how late its GPS is.

Level vectors are complex numbers here: forward + i·left for the vehicle, and likewise in any level axes of the phone.
The angle between the two is then the phase of their correlation.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from drivelens.arrays import Bools, Floats, runs
from drivelens.motion.gps import GpsMotion
from drivelens.motion.phone import Phone
from drivelens.motion.signals import STEP_S, lasting, moving_mean, moving_median, samples_in, shifted, size_of, widened
from drivelens.motion.standstill import quiet_samples
from drivelens.units import G

Level = NDArray[np.complex128]

DELAYS_S = np.arange(-2, 5.01, 0.2)  # negative: some loggers are late with the motion sensors instead
MIN_REST_S = 5.0
MIN_AGREEMENT = 0.5  # correlation between the phone's acceleration and the GPS's
MIN_EVIDENCE = 2.0  # (m/s²)²·s in common: about one gentle change of speed
MAX_FIX_SPACING_S = 12.0
TWISTED = np.radians(30)
MIN_TURNING = 0.5  # rad; a third of a street corner
MIN_CONSISTENCY = 0.5
GYRO_MISFIT = 2.0


@dataclass(frozen=True)
class Mount:
    """One period in which the phone lay still in the vehicle."""

    rows: slice
    axes: Floats  # forward, left and up, in the phone's axes
    aligned: bool  # if false, only "up" is known
    accel_sign: int = 1  # -1 for a logger that writes gravity's pull rather than the push against it


def find_mounts(phone: Phone, handled: Bools, gps: GpsMotion | None) -> tuple[list[Mount], float | None]:
    """Each rest between handlings, and the GPS delay in seconds if the data shows it."""
    rests = [slice(*ends) for ends in zip(*runs(~handled), strict=True)]
    rests = [rows for rows in rests if phone.live[rows].sum() >= samples_in(MIN_REST_S)]
    if gps is None:
        return [_mount_without_gps(phone, rows) for rows in rests], None
    driven = gps.accel_forward + 1j * gps.speed * np.nan_to_num(gps.yaw_rate)
    seen = gps.spacing_s <= MAX_FIX_SPACING_S
    width_s = max(2.0, float(np.median(gps.spacing_s[seen]))) if seen.any() else 2.0
    felt = {rows.start: _changes(_level(phone, rows)[0], width_s) * phone.live[rows] for rows in rests}
    expected = _changes(driven, width_s) * seen
    reach = samples_in(np.abs(DELAYS_S).max())
    parts = _pairs(np.pad(expected, reach, "edge"))
    felt_parts = {start: _pairs(level).T for start, level in felt.items()}

    def agreement(delay_s: float) -> float:
        """Forward and sideways are added as sizes, so that it holds for either sign of the accelerometer."""
        late = parts[reach + samples_in(delay_s) :]
        return sum(float(np.hypot(*felt_parts[rows.start] @ late[rows]).sum()) for rows in rests)

    delay_s = float(max(DELAYS_S, key=agreement))
    expected, driven = shifted(expected, delay_s), shifted(driven, delay_s)
    if np.isnan(gps.yaw_rate).all():
        for rows in rests:
            driven[rows] += 1j * _sideways_by_gyro(phone, rows, shifted(gps.speed, delay_s)[rows], width_s)
        expected = _changes(driven, width_s) * shifted(seen, delay_s)
    mounts = [
        mount for rows in rests for mount in _mounts_by_gps(phone, rows, felt[rows.start], expected[rows], driven)
    ]
    unchecked = [not mount.aligned and seen[mount.rows].mean() < 0.5 for mount in mounts]
    completed = [_mount_without_gps(phone, m.rows) if blind else m for m, blind in zip(mounts, unchecked, strict=True)]
    return completed, delay_s if any(mount.aligned for mount in mounts) else None


def _sideways_by_gyro(phone: Phone, rows: slice, speed: Floats, width_s: float) -> Floats:
    """For a log with speeds but no route, where braking in a bend would otherwise be taken for straight ahead.

    Zero if the accelerometer does not feel the turns that the gyroscope reports.
    """
    if phone.gyro is None:
        return np.zeros(len(speed))
    level, axes = _level(phone, rows)
    yaw_rate = phone.gyro[rows] @ axes[2] * phone.gyro_live[rows]
    left = speed * (yaw_rate - np.median(yaw_rate))
    turns = _changes(left + 0j, width_s).real
    felt_share = abs(_changes(level, width_s) @ turns) / max(float(turns @ turns), 1e-9)
    return np.asarray(left * (1 / GYRO_MISFIT < felt_share < GYRO_MISFIT))


def _level(phone: Phone, rows: slice) -> tuple[Level, Floats]:
    """The level part of the accelerometer's reading, and the axes that it is given in."""
    up = np.median(moving_mean(phone.accel[rows], 1)[phone.live[rows]], axis=0)
    up /= max(float(size_of(up)), 1e-6)
    first = np.cross(up, np.eye(3)[np.argmin(np.abs(up))])
    first /= max(float(size_of(first)), 1e-6)
    axes = np.array([first, np.cross(up, first), up])
    return phone.accel[rows] @ axes[0] + 1j * (phone.accel[rows] @ axes[1]), axes


def _changes(level: Level, width_s: float) -> Level:
    """Without what GPS is too slow to see, nor the road's slope and camber."""
    pairs = _pairs(level)
    changes = moving_mean(pairs, width_s) - moving_mean(pairs, 15 * width_s)
    return np.asarray(changes[:, 0] + 1j * changes[:, 1])


def _pairs(level: Level) -> Floats:
    return np.column_stack([level.real, level.imag])


def _mounts_by_gps(phone: Phone, rows: slice, felt: Level, expected: Level, driven: Level) -> list[Mount]:
    felt, expected = felt * (expected != 0), expected * (felt != 0)
    # An accelerometer of the opposite sign looks upside down, which mirrors left and right.
    mirrored = abs(felt @ expected) > 1.3 * abs(felt @ expected.conj())
    common = np.cumsum(felt * (expected if mirrored else expected.conj())) * STEP_S
    before, after = common, common[-1] - common
    cut = int(np.argmax(np.abs(before) + np.abs(after)))
    halves = slice(0, cut), slice(cut, None)
    twist = abs(np.angle(after[cut] * before[cut].conj()))
    if twist > TWISTED and all(_agrees(felt[half], expected[half], mirrored, 10) for half in halves):
        spans = slice(rows.start, rows.start + cut), slice(rows.start + cut, rows.stop)
        return [  # turned about the vertical, which does not show in gravity
            mount
            for span, half in zip(spans, halves, strict=True)
            for mount in _mounts_by_gps(phone, span, felt[half], expected[half], driven)
        ]
    if not _agrees(felt, expected, mirrored, 1):
        return [Mount(rows, _level(phone, rows)[1], aligned=False)]
    sign, live = -1 if mirrored else 1, phone.live[rows]
    return [Mount(rows, _best_rotation(sign * phone.accel[rows][live], driven[rows][live]), True, sign)]


def _agrees(felt: Level, expected: Level, mirrored: bool, margin: float) -> bool:
    common = abs(felt @ (expected if mirrored else expected.conj()))
    most = np.linalg.norm(felt) * np.linalg.norm(expected)
    return bool(common * STEP_S > margin * MIN_EVIDENCE and common > MIN_AGREEMENT * most)


def _best_rotation(accel: Floats, driven: Level) -> Floats:
    """Wahba's problem: the rotation that best turns the readings into the GPS's acceleration plus gravity."""
    wanted = np.column_stack([driven.real, driven.imag, np.full(len(driven), G)])
    left, _, right = np.linalg.svd(wanted.T @ accel)
    return np.asarray(left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right)


def _mount_without_gps(phone: Phone, rows: slice) -> Mount:
    """A left turn pushes to the left; pulling away pushes forward, and stopping pushes back."""
    level, axes = _level(phone, rows)
    pairs = moving_mean(_pairs(level), 1)
    felt = (pairs - moving_median(pairs, 60)) @ np.array([1, 1j]) * phone.live[rows]
    votes = np.zeros(len(felt), complex)
    if phone.gyro is not None:
        yaw_rate = moving_mean(phone.gyro[rows] @ axes[2], 1) * phone.gyro_live[rows]
        yaw_rate = np.where(np.abs(yaw_rate - np.median(yaw_rate)) > 0.05, yaw_rate, 0)
        if np.abs(yaw_rate).sum() * STEP_S > MIN_TURNING:
            votes = -1j * felt * yaw_rate
    if not votes.any():
        standing = lasting(quiet_samples(phone)[rows], 2)
        recently, soon = (shifted(widened(standing, 2), seconds) for seconds in (-2, 2))
        votes = felt * (recently & ~soon) - felt * (soon & ~recently)
        votes *= np.abs(votes).sum() * STEP_S > 2 * MIN_EVIDENCE
    forward = votes.sum()
    if abs(forward) <= MIN_CONSISTENCY * np.abs(votes).sum():
        return Mount(rows, axes, aligned=False)
    cosine, sine = forward.real / abs(forward), forward.imag / abs(forward)
    return Mount(rows, np.array([[cosine, sine, 0], [-sine, cosine, 0], [0, 0, 1]]) @ axes, aligned=True)
