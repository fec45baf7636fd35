"""From the times that a device wrote to the times at which things happened."""

import time as system_clock
from dataclasses import dataclass
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import numpy as np

from drivelens.arrays import Bools, Floats, Ints, runs
from drivelens.ingest.context import GIVE_THE_DATE, Reading, quoted
from drivelens.ingest.tables.cells import latest
from drivelens.ingest.time.spellings import YEAR_S, Times, day_number
from drivelens.ingest.zones import QUARTER_HOUR_S, wall_to_utc, zone_named, zone_of_track
from drivelens.units import DAY_S

ROLLOVER_S = 1024 * 7 * DAY_S  # GPS counts weeks in ten bits
ROLLED_OVER_S = (DAY_S * day_number(date(1999, 8, 22)), DAY_S * day_number(date(2008, 1, 1)))  # before smartphones
APPLE_EPOCH_S = DAY_S * day_number(date(2001, 1, 1))
SAME_LOG_S = 60 * DAY_S  # times this close belong to one export
MAX_STEP_BACK_S = 4 * 3600  # a time of day that goes back further has passed midnight
MAX_OFFSET_S = 15 * 3600
MAX_JITTER_S = 5.0  # in how late one fix after another is logged
USUAL_FIX_AGE_S = 2.0  # fixes that always seem older than this show that the phone's clock is off


@dataclass(frozen=True)
class Track:
    """Who and where each row is. Rows lie together by group, in the file's order."""

    group: Ints
    vehicle: Ints
    latitude: Floats
    longitude: Floats


def assumed_day_s(reading: Reading) -> int:
    reading.receipt.date_assumed = True
    day = reading.options.date or datetime.now(UTC).astimezone().date()
    if not reading.options.date:
        reading.note(f"The file has no date, so {day} is used. To change that, read it again with its date.")
    return DAY_S * day_number(day)


def which_zone(source: str, track: Track, reading: Reading) -> Exception:
    choices = {"UTC": "UTC, which most servers use"}
    if (local := zone_of_track(track.latitude, track.longitude)) and local.key != "UTC":
        choices[local.key] = f"{local.key}, where the vehicle was"
    cause = f"comes from {source.split()[0]}, which does not say what time zone its times are in"
    return reading.question(cause, "zone", "time", "Which time zone are the times in?", choices, source=source)


def to_utc(times: Times, track: Track, reading: Reading) -> Floats:
    """Seconds since 1970. Times that count from the start of the log stay as they are."""
    seconds = times.seconds
    if times.basis == "start":
        reading.receipt.time_zone = "not needed, as times count from the start"
        return seconds
    if times.basis == "utc":
        reading.receipt.time_zone = "UTC" if times.unit or times.offset_s == 0 else "as written in the file"
        return seconds
    if times.basis == "day":
        if times.unread_date and not reading.options.date:
            raise reading.refusal(
                f"has dates such as {quoted(times.unread_date)}, which cannot be read. {GIVE_THE_DATE}"
            )
        seconds = _over_midnight(seconds, track.group) + (times.day_s or assumed_day_s(reading))
    if times.offset_s is not None:
        return seconds - times.offset_s
    rows_in = _zones(track, reading)
    reading.receipt.time_zone = ", ".join(sorted(zone.key for zone in rows_in))
    for zone, parts in rows_in.items():
        rows = np.sort(np.concatenate(parts))
        seconds[rows] = wall_to_utc(seconds[rows], track.group[rows], zone)
    return seconds


def _over_midnight(clock: Floats, group: Ints) -> Floats:
    days = np.cumsum(np.r_[0, -((np.diff(clock) + MAX_STEP_BACK_S) // DAY_S)])
    starts = np.flatnonzero(np.diff(group, prepend=-1))
    first_days = np.repeat(np.minimum.reduceat(days, starts), np.diff(starts, append=len(group)))
    return np.asarray(clock + DAY_S * (days - first_days))


def _zones(track: Track, reading: Reading) -> dict[ZoneInfo, list[Ints]]:
    """The rows in each zone. A vehicle's clock keeps to one, even where the vehicle crosses a border."""
    usual = zone_named(reading.options.zone) if reading.options.zone else zone_of_track(track.latitude, track.longitude)
    if usual is None:
        reading.note("The file gives no time zone and no positions, so its times were read as UTC.")
    if usual is None or reading.options.zone:
        return {usual or ZoneInfo("UTC"): [np.arange(len(track.group))]}
    order = np.argsort(track.vehicle, kind="stable")
    rows_in: dict[ZoneInfo, list[Ints]] = {}
    for rows in np.split(order, np.flatnonzero(np.diff(track.vehicle[order])) + 1):
        rows_in.setdefault(zone_of_track(track.latitude[rows], track.longitude[rows]) or usual, []).append(rows)
    return rows_in


def beside_fix_times(times: Times, fix_times: Times) -> tuple[Times, Floats | None]:
    """A log that also gives each fix's own time reveals the zone of its rows, and how old each row's fix is."""
    fix_time = np.where(fix_times.seconds > DAY_S, fix_times.seconds, np.nan)
    if times.period_s and fix_times.basis == "utc" and not np.isnan(times.seconds - fix_time).all():
        times = _dated_by(times.seconds, fix_time, times.period_s)
    ahead = times.seconds - fix_time
    fresh = np.flatnonzero(~np.isnan(ahead) & (np.diff(fix_time, prepend=0) != 0))
    if not len(fresh):
        return times, None
    usual = _usual_lead_s(ahead, fresh)
    unset = usual < -SAME_LOG_S  # a phone that is far ahead is right, since it is GPS that rolls over
    offset = np.where(unset, usual, np.round(usual / QUARTER_HOUR_S) * QUARTER_HOUR_S)
    age = ahead - np.where(np.abs(usual - offset) > USUAL_FIX_AGE_S, usual, offset)
    if (times.basis, fix_times.basis) == ("wall", "utc") and (unset | (np.abs(offset) < MAX_OFFSET_S)).all():
        return Times(times.seconds - offset, "utc"), age
    return times, age


def _usual_lead_s(ahead: Floats, fresh: Ints) -> Floats:
    """How far the phone's clock is ahead of a new fix. It jumps when the clock is set, and for a fix that came old."""
    leads, usual = ahead[fresh], np.empty(len(ahead))
    steady = [run for run in zip(*runs(np.abs(np.diff(leads)) < MAX_JITTER_S), strict=True) if np.ptp(run) >= 3]
    starts, stops = np.array(steady or [(0, len(leads) - 1)]).T
    usual[fresh[starts]] = [np.sort(leads[a : b + 1])[(b - a) // 2] for a, b in zip(starts, stops, strict=True)]
    return usual[latest(fresh[starts], len(ahead))]


def _dated_by(clock: Floats, fix_time: Floats, period_s: int) -> Times:
    """Torque names the month of its rows in the phone's language, and Excel saves them without even the hour."""
    known = np.flatnonzero(~np.isnan(clock - fix_time))
    offset = np.quantile((clock - fix_time + period_s / 2)[known] % period_s, 0.5, method="lower") - period_s / 2
    near = np.interp(np.arange(len(clock)), known, fix_time[known]) + offset
    return Times(clock + np.round((near - clock) / period_s) * period_s, "wall")


def from_either_epoch(time: Floats, reading: Reading) -> Floats:
    """Apple's programs count seconds from 2001. Counted from 1970, the times of an iPhone's log fall before 1999."""
    first = time.min()
    if not ROLLED_OVER_S[1] <= first + APPLE_EPOCH_S < system_clock.time() + DAY_S:
        return time
    for shift in 0, APPLE_EPOCH_S:
        if reading.options.date and abs(DAY_S * day_number(reading.options.date) - shift - first) < YEAR_S:
            return time + shift
    unix, apple = (f"{datetime.fromtimestamp(first + shift, UTC):%Y-%m-%d}" for shift in (0, APPLE_EPOCH_S))
    raise reading.refusal(f"starts on {unix}, or on {apple} if it is from an Apple device. {GIVE_THE_DATE}")


def undo_rollover(time: Floats, saved: Floats | None, predates_phones: bool, reading: Reading) -> None:
    """Old receivers date their fixes 1,024 weeks early. `saved` is when each row was stored, if the file says."""
    early = _apart_from_the_rest(time)
    if saved is not None:
        early |= np.abs(saved - time - ROLLOVER_S) < SAME_LOG_S
    if not early.any() and _all_rolled_over(time, saved, predates_phones, reading):
        early[:] = True
    if early.any():
        written = f"{datetime.fromtimestamp(time[early].min(), UTC):%Y-%m-%d}"
        reading.note(f"Dates from {written} were moved on by 1,024 weeks, to correct the GPS week rollover.")
        time[early] += ROLLOVER_S


def _apart_from_the_rest(time: Floats) -> Bools:
    """The rows that lie 1,024 weeks before the latest ones. A study that ran for twenty years has others between."""
    last = time.max()
    near_last = np.abs(time + ROLLOVER_S - last) < YEAR_S
    if not near_last.any() or ((time > last - ROLLOVER_S + YEAR_S) & (time < last - YEAR_S)).any():
        return np.zeros(len(time), bool)
    meet = time[near_last].max() + ROLLOVER_S > time[time >= last - YEAR_S].min() - SAME_LOG_S
    return np.asarray(near_last & meet & (time[near_last].min() + ROLLOVER_S < last + SAME_LOG_S))


def _all_rolled_over(time: Floats, saved: Floats | None, predates_phones: bool, reading: Reading) -> bool:
    """An old date stands, unless the user says otherwise or whatever wrote the file did not yet exist."""
    first, last = time.min(), time.max()
    if reading.options.date:
        for shift in (0, ROLLOVER_S):
            if first - SAME_LOG_S < DAY_S * day_number(reading.options.date) - shift < last + SAME_LOG_S:
                return bool(shift)
    possible = ROLLED_OVER_S[0] <= first and last < ROLLED_OVER_S[1] and last + ROLLOVER_S < system_clock.time() + DAY_S
    if not possible or (saved is not None and (np.abs(saved - time) < SAME_LOG_S).any()):
        return False
    if predates_phones:
        other = f"{datetime.fromtimestamp(first + ROLLOVER_S, UTC):%Y-%m-%d}"
        reading.note(
            f"Older GPS receivers give dates almost 20 years early (the GPS week rollover). "
            f"If this drive was on {other}, read the file again with that date."
        )
    return not predates_phones
