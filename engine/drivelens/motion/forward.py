"""Speed and forward acceleration: the accelerometer gives the detail, and GPS takes out slope, bias and gain."""

from collections.abc import Callable
from functools import partial

import numpy as np

from drivelens.arrays import Bools, Floats, runs
from drivelens.motion.gps import FORWARD_WANDER, GpsMotion
from drivelens.motion.signals import STEP_S, lasting, moving_mean, shifted, widened
from drivelens.motion.smoother import Readings, Smoother
from drivelens.motion.vehicle_frame import PITCH_GAIN, Felt
from drivelens.units import G

# How fast the forward reading's error changes, as a variance in (m/s²)².
BIAS_WANDER_PER_S = 2e-4
SLOPE_WANDER_PER_M = 4e-4  # about 2% of slope in 100 m
SLOPE_LEFT_BY_GYRO = 0.1
TURN_WANDER = 0.3  # per (rad/s)² and second: in a turn, the phone's place in the vehicle shows
FREE_WANDER = 100.0  # where one source takes over from another
SLOPE_FADE_S = 40.0
PITCH_MEMORY_S = 60.0

GPS_SIGMA = 0.2  # m/s; phones smooth their speeds, so these are further off than their noise suggests
SLOW_GPS_SIGMA = 1.5  # m/s at rest, fading with speed
CREEP_SPEED = 2.5  # m/s; below this, a quiet phone means a standing vehicle...
CREEP_ACCELERATION = 0.4  # m/s²; ...unless it is gliding to a stop
STANDING_SIGMA = 0.1
DELAY_PROBE_S = 0.4
GAIN_SIGMA = 0.05  # how far suspensions, mounts and sensors differ in what they make of one push
GAIN_PROBE = 0.08
MAX_GAIN_CHANGE = 0.15
PUSH = 0.7  # m/s²
PUSH_S = 2.0
MIN_PUSHES = 6


def fuse_forward(
    time: Floats, felt: Felt, quiet: Bools, gps: GpsMotion, delay_s: float
) -> tuple[Floats, Floats, float]:
    """Speed, forward acceleration, and the GPS delay refined to fit the receiver's speeds."""
    known = np.isfinite(felt.forward)
    if not known.any():
        return gps.speed, np.where(gps.speed > 0, gps.accel_forward, 0), delay_s
    rough_speed = shifted(gps.speed, delay_s)
    standing = quiet & (rough_speed < CREEP_SPEED) & (np.abs(shifted(gps.accel_forward, delay_s)) < CREEP_ACCELERATION)
    zeros = Readings(time[standing], np.zeros(standing.sum()), np.full(standing.sum(), STANDING_SIGMA))
    doubt = GPS_SIGMA + SLOW_GPS_SIGMA / (1 + gps.readings.value)
    speeds = Readings(gps.readings.time, gps.readings.value, np.hypot(gps.readings.sigma, doubt))
    wander_of = partial(_wander, felt, np.where(standing, 0, rough_speed + 2))
    forward, wander = np.nan_to_num(felt.forward), wander_of(np.zeros(len(time), bool))

    def smoother_at(delay_s: float, wander: Floats) -> Smoother:
        return Smoother(time, speeds.earlier(delay_s) + zeros, wander, SLOPE_FADE_S)

    delay_s += _lowest(lambda change: smoother_at(delay_s + change, wander).misfit(forward), DELAY_PROBE_S, 1.0)
    smoother = smoother_at(delay_s, wander)
    pitching, tilt = np.isfinite(felt.pitch_rate) & known, np.zeros(len(time))
    if pitching.any():
        levelling = np.where(pitching, forward * (PITCH_GAIN - 1) + G * _pitch(felt.pitch_rate), 0)
        if smoother.misfit(forward + levelling) < smoother.misfit(forward):  # a slow gyroscope only adds noise
            tilt, smoother = levelling, smoother_at(delay_s, wander_of(pitching))

    def gain_misfit(change: float) -> float:
        return smoother.misfit(forward * (1 + change) + tilt) + (change / GAIN_SIGMA) ** 2

    # A few pushes cannot tell the accelerometer's gain from the slope of the road.
    pushes = len(runs(lasting(known & (np.abs(gps.accel_forward) > PUSH), PUSH_S))[0])
    gain = 1 + _lowest(gain_misfit, GAIN_PROBE, MAX_GAIN_CHANGE) if pushes >= MIN_PUSHES else 1.0
    fused = smoother.smooth(forward * gain + tilt)
    return np.maximum(fused.value, 0), fused.rate, delay_s


def _lowest(misfit: Callable[[float], float], probe: float, furthest: float) -> float:
    """The change at the lowest point of the parabola through three tries, or none if it has no lowest point."""
    less, same, more = misfit(-probe), misfit(0), misfit(probe)
    if less + more <= 2 * same:
        return 0.0
    return float(np.clip(probe / 2 * (less - more) / (less + more - 2 * same), -furthest, furthest))


def _wander(felt: Felt, speed: Floats, levelled: Bools) -> Floats:
    yaw_rate = np.nan_to_num(np.where(np.isfinite(felt.yaw_rate), felt.yaw_rate, felt.left / np.maximum(speed, 2)))
    slope = SLOPE_WANDER_PER_M * speed * np.where(levelled, SLOPE_LEFT_BY_GYRO, 1)
    known = np.isfinite(felt.forward)
    wander = np.where(known, BIAS_WANDER_PER_S + slope + TURN_WANDER * moving_mean(yaw_rate, 1) ** 2, FORWARD_WANDER)
    handover = np.diff(known, prepend=known[0]) | np.diff(levelled, prepend=levelled[0])
    return np.where(widened(handover, STEP_S), FREE_WANDER, wander)


def _pitch(rate: Floats) -> Floats:
    """The changes of pitch that the gyroscope is sure of. Slower ones are lost in its drift."""
    angle = np.cumsum(np.nan_to_num(rate - np.nanmean(rate))) * STEP_S
    return np.asarray(angle - moving_mean(moving_mean(angle, PITCH_MEMORY_S), PITCH_MEMORY_S))
