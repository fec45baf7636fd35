"""The ways in which a receiver reports a place where the vehicle was not. Each rule marks the fixes to drop."""

import numpy as np
import pandas as pd

from drivelens.arrays import Bools, Floats, Ints, changes, mask_of
from drivelens.batch import Batch
from drivelens.geodesy import steps_m
from drivelens.recording import Fixes

TOP_SPEED = 90.0  # m/s; faster than any road vehicle
TOP_ACCELERATION = 12.0  # m/s²; more than tyres can give
ROAD_SPEED = 42.0  # m/s; nobody goes somewhere and straight back faster than this
ROLLING_SPEED = 3.0  # m/s; a vehicle this fast cannot be in the same place at the next fix
POSITION_SLACK_M = 40.0  # what ordinary GPS error explains
TELEPORT_M = 1000.0
LOGGING_BREAK_S = 120.0
LONGEST_JUMP_S = 60.0  # a longer stretch is taken to be where the vehicle really was
MOST_JUMPED_FIXES = 5  # the same limit for sparse logs
LONGEST_SPOOF_S = 3600.0
STEADY_SHARE = 0.2  # of its speed; a false signal that circles varies less, and a lap of any real road more
QUICKEST_ERRAND_S = 90.0  # with fixes closer than this, a real drive there or back leaves one on the way
ECHO_PLACES = 12  # how many positions back a resent one is looked for
MAST_VISITS = 3
MAST_LEAPS = 24  # among so many; over weeks, a regular route also meets the same rounded coordinates again


def impossible_steps(fixes: Fixes) -> Bools:
    """Whether each step is further than the vehicle could have gone."""
    return _impossible(fixes.speed, changes(fixes.time), steps_m(fixes.latitude, fixes.longitude))


def teleports(fixes: Batch) -> Bools:
    """The impossible steps that no error of a clock or a receiver explains."""
    far = fixes.steps > TELEPORT_M
    return far & _impossible(fixes.speed, fixes.seconds, fixes.steps) if far.any() else far


def hops(fixes: Batch) -> Bools:
    """A standing vehicle's position leaps away, stays there and leaps back: a cell mast, Wi-Fi or a reflection."""
    steps = fixes.steps
    firsts, lasts = _pieces(fixes, steps > POSITION_SLACK_M)
    seconds = fixes.time[lasts] - fixes.time[firsts]
    visits = 1 + np.flatnonzero((seconds[:-2] > 0) & (seconds[2:] > 0) & (seconds[1:-1] <= seconds[:-2] + seconds[2:]))
    if not len(visits):
        return _none(fixes)
    before, after = firsts[visits] - 1, lasts[visits] + 1
    leap = np.minimum(steps[before], steps[after - 1])
    back = fixes.apart_m(before, after) < np.maximum(POSITION_SLACK_M, leap / 4)
    quick = np.minimum(fixes.seconds[before], fixes.seconds[after - 1]) <= QUICKEST_ERRAND_S
    rolled = np.cumsum(np.concatenate([[0], fixes.speed > ROLLING_SPEED]))
    chosen = back & quick & (rolled[after + 1] == rolled[before])
    visits, leap = visits[chosen], leap[chosen]
    visits = visits[_reach_m(fixes, firsts[visits], lasts[visits]) < np.maximum(POSITION_SLACK_M, leap / 2)]
    return _marked(fixes, firsts[visits], lasts[visits])


def masts(fixes: Batch) -> Bools:
    """Leaps to the very same coordinates again and again, with no speed. Satellites seldom give those twice."""
    firsts, lasts = _pieces(fixes, fixes.steps > 0)
    leap, rolling = fixes.steps > 2 * POSITION_SLACK_M, fixes.speed > ROLLING_SPEED
    leapt_to = np.concatenate([[True], fixes.seam | (leap & ~rolling[:-1])])
    leapt_from = np.concatenate([fixes.seam | (leap & ~rolling[1:]), [True]])
    stays = leapt_to[firsts] & leapt_from[lasts] & ~rolling[firsts]
    if np.count_nonzero(stays) < MAST_VISITS:
        return _none(fixes)
    firsts, lasts = firsts[stays], lasts[stays]
    place = pd.factorize(fixes.latitude[firsts] + 1j * fixes.longitude[firsts])[0]
    own_place = pd.factorize(place * fixes.count + fixes.owner[firsts])[0]
    by_place = own_place.argsort(kind="stable")
    first, last = by_place[: 1 - MAST_VISITS], by_place[MAST_VISITS - 1 :]
    soon = np.flatnonzero((own_place[first] == own_place[last]) & (last - first < MAST_LEAPS))
    often = np.unique(by_place[soon[:, None] + np.arange(MAST_VISITS)])
    return _marked(fixes, firsts[often], lasts[often])


def echoes(fixes: Batch) -> Bools:
    """A recent position sent again under a new time, which takes the route back and forth."""
    steps = fixes.steps
    firsts, lasts = _pieces(fixes, steps > 0)
    latitude, longitude, owner = fixes.latitude[firsts], fixes.longitude[firsts], fixes.owner[firsts]
    seen = np.zeros(len(firsts), bool)
    for back in range(2, ECHO_PLACES + 1):
        if (same := latitude[back:] == latitude[:-back]).any():
            seen[back:] |= same & (longitude[back:] == longitude[:-back]) & (owner[back:] == owner[:-back])
    if not seen[:-1].any():
        return _none(fixes)
    firsts, lasts = firsts[:-1][seen[:-1]], lasts[:-1][seen[:-1]]
    away = np.minimum(steps[firsts - 1], steps[lasts]) > POSITION_SLACK_M
    detour = steps[firsts - 1] + steps[lasts] - fixes.apart_m(firsts - 1, lasts + 1)
    resent = away & (detour > 2 * POSITION_SLACK_M) & (lasts - firsts < MOST_JUMPED_FIXES)
    return _marked(fixes, firsts[resent], lasts[resent])


def stale(fixes: Batch) -> Bools:
    """Repeats of the last position while the vehicle went on, whatever speed they claim."""
    steps, seconds = fixes.steps, fixes.seconds
    if steps.all():
        return _none(fixes)
    repeat: Bools = np.concatenate([[False], steps == 0])
    firsts = np.flatnonzero(~repeat)
    moves = firsts[1:] - 1
    # Without a reported speed, the slowest that firm braking could have left it at after the last step.
    arrival = np.concatenate([[0], steps[moves] / changes(fixes.time[firsts]) - 2 * seconds[moves]])
    arrived_moving = np.where(np.isfinite(fixes.speed[firsts]), fixes.speed[firsts], arrival) > ROLLING_SPEED
    from_rest_m = np.minimum(2 * seconds[moves] ** 2, ROAD_SPEED * seconds[moves])
    left_with_a_leap = np.concatenate([steps[moves] > POSITION_SLACK_M + from_rest_m, [False]])
    lost = (arrived_moving | left_with_a_leap)[np.cumsum(~repeat) - 1]
    # A logger may write speeds more often than positions: a speed that changes and is not zero is news.
    news = np.concatenate([[False], (np.abs(changes(fixes.speed)) > 0) & (seconds < 0.9)]) & (fixes.speed > 0)
    return np.asarray(repeat & lost & ~news)


def spikes(fixes: Batch) -> Bools:
    """Single fixes that lie off to one side of their neighbours."""
    route, both = fixes.steps[:-1] + fixes.steps[1:], fixes.time[2:] - fixes.time[:-2]
    by_tyres = TOP_ACCELERATION * both**2 / 4
    if not len(before := np.flatnonzero(route > np.minimum(by_tyres, ROAD_SPEED * both))):
        return _none(fixes)
    direct = fixes.apart_m(before, before + 2)
    drivable = np.minimum(by_tyres[before], np.maximum(ROAD_SPEED * both[before] - direct, 0.2 * direct))
    excess = np.zeros(len(fixes))
    excess[before + 1] = route[before] - direct - drivable - POSITION_SLACK_M
    return np.asarray((excess > 0) & (excess >= np.roll(excess, 1)) & (excess > np.roll(excess, -1)))


def jumps(fixes: Batch) -> Bools:
    """Short stretches that an impossible step cuts off from a longer one."""
    impossible = _impossible(fixes.speed, fixes.seconds, fixes.steps)
    if not impossible.any():
        return _none(fixes)
    firsts, lasts = _pieces(fixes, impossible | (fixes.seconds > LOGGING_BREAK_S))
    sizes = lasts + 1 - firsts
    loses_to_next = impossible[lasts[:-1]] & (sizes[:-1] <= sizes[1:])
    loses_to_previous = impossible[lasts[:-1]] & ~loses_to_next
    wins = np.concatenate([loses_to_previous, [False]]) | np.concatenate([[False], loses_to_next])
    loses = np.concatenate([loses_to_next, [False]]) | np.concatenate([[False], loses_to_previous])
    short = (fixes.time[lasts] - fixes.time[firsts] <= LONGEST_JUMP_S) | (sizes <= MOST_JUMPED_FIXES)
    bad = loses & short & (~wins | (sizes == 1))
    return _marked(fixes, firsts[bad], lasts[bad])


def spoofs(fixes: Batch) -> Bools:
    """A false signal, as near a jammer: a far place where the fixes circle at one speed, or that interrupts a drive."""
    if not (far := teleports(fixes)).any():
        return _none(fixes)
    steps, seconds = fixes.steps, fixes.seconds
    firsts, lasts = _pieces(fixes, far | ((seconds > LOGGING_BREAK_S) & (steps > TELEPORT_M)))
    cut_off = np.concatenate([[False], far])[firsts] | np.concatenate([far, [False]])[lasts]
    lasting, onward = fixes.time[lasts] - fixes.time[firsts], np.append(steps, 0)
    speed = np.where(np.isfinite(fixes.speed), fixes.speed, np.concatenate([steps / seconds, [np.nan]]))
    speed[firsts], speed[lasts], onward[lasts] = np.nan, np.nan, 0
    circling = cut_off & (np.fmin.reduceat(speed, firsts) > (1 - STEADY_SHARE) * np.fmax.reduceat(speed, firsts))
    length = np.add.reduceat(onward, firsts)[circling]
    circling[circling] = length > 2 * _reach_m(fixes, firsts[circling], lasts[circling])
    before, after = firsts[1:-1] - 1, lasts[1:-1] + 1
    back = fixes.apart_m(before, after) < np.minimum(steps[before], steps[after - 1]) / 2
    driving = ~((fixes.speed[before] < ROLLING_SPEED) & (fixes.speed[after] < ROLLING_SPEED))
    brief = lasting[1:-1] <= np.minimum(lasting[:-2] + lasting[2:], LONGEST_SPOOF_S)
    interrupts = np.zeros(len(firsts), bool)
    interrupts[1:-1] = cut_off[1:-1] & back & driving & brief
    # Of two such stretches in a row, one is the real drive between two interruptions: the longer.
    rival = np.where(interrupts, lasting, np.inf)
    interrupts &= (rival < np.roll(rival, 1)) & (rival <= np.roll(rival, -1))
    owner = fixes.owner[firsts]
    bad = circling | (interrupts & ~np.isin(owner, owner[circling]))
    return _marked(fixes, firsts[bad], lasts[bad])


def _impossible(speed: Floats, seconds: Floats, steps: Floats) -> Bools:
    reported = np.maximum(speed[:-1], speed[1:])
    reported[reported == 0] = np.nan  # some loggers write zero for "unknown"
    fastest = np.fmin(1.5 * reported + TOP_ACCELERATION * seconds, TOP_SPEED)
    return np.asarray(steps > POSITION_SLACK_M + fastest * seconds)


def _pieces(fixes: Batch, cut: Bools) -> tuple[Ints, Ints]:
    """The first and last fix of each piece, when the tracks are cut at these steps."""
    edges = np.flatnonzero(np.concatenate([[True], cut | fixes.seam, [True]]))
    return edges[:-1], edges[1:] - 1


def _reach_m(fixes: Batch, firsts: Ints, lasts: Ints) -> Floats:
    """How far each of these pieces gets from its first fix."""
    rows = np.flatnonzero(_marked(fixes, firsts, lasts))
    away = fixes.apart_m(firsts.repeat(lasts + 1 - firsts), rows)
    return np.asarray(np.maximum.reduceat(away, rows.searchsorted(firsts)))


def _marked(fixes: Batch, firsts: Ints, lasts: Ints) -> Bools:
    return mask_of(firsts, lasts + 1, len(fixes))


def _none(fixes: Batch) -> Bools:
    return np.zeros(len(fixes), bool)
