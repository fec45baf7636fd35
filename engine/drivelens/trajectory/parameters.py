"""The five movement parameters along each track, in SI units and radians."""

from typing import NamedTuple

import numpy as np

from drivelens.geodesy import wrap
from drivelens.trajectory.preprocessing import Steps
from drivelens.trajectory.ragged import Layout, Values
from drivelens.trajectory.statistics import Summary, circular, linear

STILL_BELOW_M = 1e-3  # a step this short has no direction
MAX_SINUOSITY = 10.0  # going straight back would make it infinite


class Profile(NamedTuple):
    values: Values
    layout: Layout
    summary: Summary


class Parameters(NamedTuple):
    speed: Profile
    acceleration: Profile
    sinuosity: Profile  # the path over two steps, divided by the straight line
    direction: Profile  # clockwise from north, for the steps that move
    turning: Profile  # positive to the right


def movement_parameters(steps: Steps) -> Parameters:
    layout, east, north = steps.layout, steps.east, steps.north
    length = np.sqrt(east * east + north * north)
    per_second = layout.spread(1 / steps.interval_s)
    speed = length * per_second
    usual_speed = layout.mean(speed)

    path, eastward, northward = (layout.with_next(np.add, each) for each in (length, east, north))
    chord = np.sqrt(eastward * eastward + northward * northward)
    sinuosity = np.clip(path / (chord + np.float32(1e-12)), 1, MAX_SINUOSITY)
    sinuosity[path < STILL_BELOW_M] = 1
    pairs, (acceleration, sinuosity) = layout.where(layout.followed(), layout.changes(speed) * per_second, sinuosity)

    moves, (direction,) = layout.where(length >= STILL_BELOW_M, np.arctan2(east, north))
    turns, (turning,) = moves.where(moves.followed(), wrap(moves.changes(direction)))
    return Parameters(
        Profile(speed, layout, linear(speed, layout, usual_speed)),
        Profile(acceleration, pairs, linear(acceleration, pairs, usual_speed / steps.interval_s)),
        Profile(sinuosity, pairs, linear(sinuosity, pairs, np.ones(len(usual_speed)))),
        Profile(direction, moves, circular(direction, moves, ranked_from_mean=True)),
        Profile(turning, turns, circular(turning, turns, ranked_from_mean=False)),
    )
