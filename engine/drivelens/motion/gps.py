"""What the fixes alone say about speed and turning."""

from dataclasses import dataclass

import numpy as np

from drivelens.arrays import Bools, Floats
from drivelens.geodesy import bearing, steps_m, wrap
from drivelens.motion.signals import moving_median, spacing_at
from drivelens.motion.smoother import Readings, Smoother
from drivelens.motion.wrong_places import impossible_steps
from drivelens.recording import Fixes

# Variance per second of a driver's forward and sideways acceleration, in (m/s²)². Higher follows noise more.
FORWARD_WANDER = 1.0
SIDEWAYS_WANDER = 0.5
CORNER_BOOST = 2.5
CORNER_TURN = 1.0  # rad within CORNER_S
CORNER_S = 6.0
DRIVING_FADE_S = 5.0
SPEED_SIGMA = 0.15  # m/s; the least that a receiver's own speed is doubted
POSITION_SIGMA_M = 0.2  # the same for the step from one fix to the next
INDEPENDENT_S = 0.2  # speeds that come more often than this share their errors, and count as one
MIN_CHORD_S = 0.45  # closer fixes say more about rounding than about direction
HEADING_SPEED = 2.0  # m/s; any slower, and the direction between fixes is mostly noise
SHARPEST_TURN = 2.0  # rad between chords; more is reversing, or noise
GAP_S = 4.0
EVENT_SPACING_S = 1.6  # with fixes 2 s apart, a brake of 1.5 s at 0.5 g can read as 0.2 g
EVENT_SPEED_SIGMA = 1.0  # m/s; noisier speeds must be smoothed until a harsh brake no longer shows


@dataclass(frozen=True)
class GpsMotion:
    """On the motion's clock, and as late as the receiver is."""

    readings: Readings
    speed: Floats
    accel_forward: Floats
    yaw_rate: Floats  # NaN without positions
    spacing_s: Floats
    shows_events: Bools


def gps_motion(fixes: Fixes, time: Floats) -> GpsMotion | None:
    track = _thinned(fixes[np.isfinite(fixes.latitude)])
    sampled = _sampled_speeds(fixes, track)
    if len(sampled.time) < 2:
        return None
    readings = sampled + _speeds_across_gaps(track, sampled.time)
    smoothed = Smoother(time, readings, np.full(len(time), FORWARD_WANDER), DRIVING_FADE_S).smooth(np.zeros(len(time)))
    speed = np.maximum(smoothed.value, 0)
    spacing = spacing_at(sampled.time, time)
    clear = np.interp(time, sampled.time, sampled.sigma) <= EVENT_SPEED_SIGMA
    yaw_rate = _yaw_rate(track, time, speed) if len(track) > 2 else np.full(len(time), np.nan)
    return GpsMotion(readings, speed, smoothed.rate, yaw_rate, spacing, clear & (spacing <= EVENT_SPACING_S))


def _thinned(track: Fixes) -> Fixes:
    """The first fix of each half second or so, and of each position."""
    if len(track) < 2:
        return track
    brief_repeat = (
        (np.diff(track.latitude) == 0) & (np.diff(track.longitude) == 0) & (np.diff(track.time) < MIN_CHORD_S)
    )
    track = track[np.r_[True, ~brief_repeat]]
    return track[np.unique(np.floor(track.time / MIN_CHORD_S), return_index=True)[1]]


def _sampled_speeds(fixes: Fixes, track: Fixes) -> Readings:
    """The receiver's own speeds, which come from Doppler shift and are far better; elsewhere, distance over time."""
    known = fixes[np.isfinite(fixes.speed)]
    crowding = np.sqrt(np.maximum(INDEPENDENT_S / np.gradient(known.time), 1)) if len(known) > 1 else 1.0
    reported = Readings(known.time, known.speed, crowding * _noise(known.time, known.speed, SPEED_SIGMA))
    seconds = np.diff(track.time)
    middles = track.time[:-1] + seconds / 2
    usable = (spacing_at(known.time, middles) > 2.5 * seconds) & ~impossible_steps(track)
    if len(seconds):
        usable &= seconds < max(GAP_S, 2 * float(np.median(seconds)))
    speeds = (steps_m(track.latitude, track.longitude) / seconds)[usable]
    derived = Readings(middles[usable], speeds, 1.5 * _noise(middles[usable], speeds, SPEED_SIGMA))
    return _in_order(reported + derived)


def _in_order(readings: Readings) -> Readings:
    rows = np.unique(readings.time, return_index=True)[1]
    return Readings(readings.time[rows], readings.value[rows], readings.sigma[rows])


def _noise(time: Floats, values: Floats, least: float) -> Floats:
    """The standard deviation of the noise around each value, from how far it lies off its neighbours' line."""
    if len(values) < 5 or np.median(np.diff(time)) > GAP_S:  # in sparse data that is driving, not noise
        return np.full(len(values), 2 * least)
    share = np.diff(time)[:-1] / (time[2:] - time[:-2])
    off_line = np.abs(values[1:-1] - (1 - share) * values[:-2] - share * values[2:])
    typical = moving_median(off_line, 2.1)  # 21 values
    sigma = np.maximum(typical, np.median(off_line)) / (0.6745 * np.sqrt(1.5))
    return np.asarray(np.hypot(np.pad(sigma, 1, "edge"), least))


def _speeds_across_gaps(track: Fixes, sampled: Floats) -> Readings:
    """The distance across a gap gives its mean speed. Phones often fall silent at a red light."""
    seconds = np.diff(track.time)
    gaps = np.flatnonzero((seconds > GAP_S) & ~impossible_steps(track))
    mean_speed = steps_m(track.latitude, track.longitude)[gaps] / seconds[gaps]
    time = (track.time[gaps, None] + seconds[gaps, None] * np.linspace(0.2, 0.8, 5)).ravel()
    unseen = spacing_at(sampled, time) > GAP_S
    speeds = np.repeat(mean_speed, 5)[unseen]
    return Readings(time[unseen], speeds, 0.5 + 0.5 * speeds + 8 / np.repeat(seconds[gaps], 5)[unseen])


def _yaw_rate(track: Fixes, time: Floats, speed: Floats) -> Floats:
    seconds, chords = np.diff(track.time), steps_m(track.latitude, track.longitude)
    middles = track.time[:-1] + seconds / 2
    expected = np.interp(middles, time, speed) * seconds
    clear = (np.minimum(chords, expected) > HEADING_SPEED * seconds) & (chords < 2 * expected)
    if clear.sum() < 3:
        return np.zeros(len(time))
    headings = -bearing(track.latitude[:-1], track.longitude[:-1], track.latitude[1:], track.longitude[1:])[clear]
    middles, chords, expected = middles[clear], chords[clear], expected[clear]
    turns = wrap(np.diff(headings))
    turns[np.abs(turns) > SHARPEST_TURN] = 0
    headings = np.r_[0, np.cumsum(turns)]
    sideways_m = np.r_[0, np.cumsum(turns * np.minimum(chords[1:], chords[:-1]))]
    # A chord of the wrong length is as likely to point the wrong way.
    sigma_m = np.hypot(_noise(middles, sideways_m, POSITION_SIGMA_M), (chords - expected) / 2)
    # Noise wiggles and comes back; a real corner leaves the heading changed, and may be followed more closely.
    before, after = (np.interp(time + offset_s, middles, headings) for offset_s in (-CORNER_S / 2, CORNER_S / 2))
    cornering = np.minimum(np.abs(after - before) / CORNER_TURN, 1) ** 2
    wander = SIDEWAYS_WANDER * (1 + CORNER_BOOST * cornering) / (speed**2 + 25)
    smoother = Smoother(time, Readings(middles, headings, sigma_m / chords), wander, DRIVING_FADE_S)
    rate = smoother.smooth(np.zeros(len(time))).rate
    return np.asarray(rate * np.minimum(speed / HEADING_SPEED, 1))
