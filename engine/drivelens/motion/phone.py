"""The motion sensors on the motion's clock, still in the phone's axes."""

from dataclasses import dataclass

import numpy as np

from drivelens.arrays import Bools, Floats
from drivelens.motion.signals import STEP_S, averager, means_over, moving_mean, size_of, spacing_at
from drivelens.recording import Sensor, Trip
from drivelens.units import G

MAX_SPACING_S = 0.55  # slower samples alias the road's vibration into the 1 s mean
GRAVITY_TOLERANCE = 0.25


@dataclass(frozen=True)
class Phone:
    accel: Floats
    gyro: Floats | None
    mag: Floats | None
    vibration: Floats  # root mean square of what the 1 s mean leaves out, per axis
    live: Bools  # the accelerometer was running
    gyro_live: Bools

    def __getitem__(self, rows: slice) -> "Phone":
        gyro, mag = (None if sensor is None else sensor[rows] for sensor in (self.gyro, self.mag))
        return Phone(self.accel[rows], gyro, mag, self.vibration[rows], self.live[rows], self.gyro_live[rows])


def has_usable_accelerometer(trip: Trip) -> bool:
    """It must be quick enough, and feel gravity: without that there is no telling which way is up."""
    if trip.accel is None or np.mean(np.diff(trip.accel.time) > MAX_SPACING_S) > 0.5:
        return False
    return bool(abs(np.median(size_of(trip.accel.xyz[::7])) / G - 1) < GRAVITY_TOLERANCE)


def read_phone(trip: Trip, time: Floats) -> Phone | None:
    if trip.accel is None or not has_usable_accelerometer(trip):
        return None
    clock, on_accel_clock = trip.accel.time, averager(trip.accel.time, time, STEP_S)

    def resampled(sensor: Sensor) -> Floats:
        same_clock = np.array_equal(sensor.time, clock)
        return on_accel_clock(sensor.xyz) if same_clock else means_over(sensor.time, sensor.xyz, time, STEP_S)

    accel, squares = on_accel_clock(trip.accel.xyz), on_accel_clock(trip.accel.xyz**2)
    variance = np.maximum(moving_mean(squares, 1) - moving_mean(accel, 1) ** 2, 0)
    gyro, mag = (sensor if sensor and np.ptp(sensor.xyz, axis=0).any() else None for sensor in (trip.gyro, trip.mag))
    return Phone(
        accel=accel,
        gyro=None if gyro is None else resampled(gyro),
        mag=None if mag is None else resampled(mag),
        vibration=np.sqrt(variance),
        live=_live(trip.accel, time),
        gyro_live=np.zeros(len(time), bool) if gyro is None else _live(gyro, time),
    )


def _live(sensor: Sensor, time: Floats) -> Bools:
    """Some loggers go on writing a sleeping sensor's last reading, so only a change counts as a sample."""
    changed = np.r_[True, np.diff(sensor.xyz @ np.array([1, 2**0.5, 3**0.5])) != 0]
    spacing_s = spacing_at(sensor.time, time)
    unchanged_s = spacing_s if changed.all() else spacing_at(sensor.time[changed], time)
    return (spacing_s <= MAX_SPACING_S) & (unchanged_s <= 4 * MAX_SPACING_S)
