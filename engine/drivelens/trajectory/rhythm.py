"""How movement follows the day. No feature depends on the hour of a peak, so none needs a clock set to local time."""

import numpy as np

from drivelens.arrays import Floats
from drivelens.trajectory.preprocessing import RawSteps
from drivelens.trajectory.ragged import ratio
from drivelens.units import DAY_S

CYCLES = (1, 2, 3, 4)  # in a day
# Two cycles, and the one that is their sum. Together they say how the peaks lie: dawn and dusk, say, or all day.
TRIPLES = ((1, 1, 2), (1, 2, 3), (2, 2, 4), (1, 3, 4))
LONGEST_STEP = 1.5  # intervals; a longer step blurs the hours together
REST = 0.1  # of the mean speed: the logarithm does not tell slower speeds apart

RHYTHM_NAMES = (
    *(f"daily pattern: share in the {24 // cycles}-hour cycle" for cycles in CYCLES),
    *(
        f"daily pattern: {part} of the {24 // first}, {24 // second} and {24 // third}-hour cycles"
        for part in ("alignment", "tilt")
        for first, second, third in TRIPLES
    ),
)


def rhythm_features(raw: RawSteps, interval_s: Floats) -> Floats:
    """A row for each of RHYTHM_NAMES: the spectrum and bispectrum of speed. A track of less than a day has none."""
    days = raw.layout.sum(raw.seconds) >= DAY_S
    brief = (raw.seconds > 0) & (raw.seconds <= raw.layout.spread(LONGEST_STEP * interval_s * days)) & ~raw.jump
    layout, (time, speed) = raw.layout.where(brief, raw.time + raw.seconds / 2, raw.speed)
    activity = np.log(speed + layout.spread(REST * layout.mean(speed), float) + 1e-9)
    activity = (activity - layout.spread(layout.mean(activity), float)).round(4)
    activity *= layout.spread(ratio(1, np.sqrt(layout.mean(activity**2))), float)
    turn = np.exp(2j * np.pi / DAY_S * time)
    waves = {n: layout.mean(wave.real) + 1j * layout.mean(wave.imag) for n in CYCLES for wave in [activity * turn**n]}
    chance = ratio(1, layout.counts)  # the share that any cycle gets by luck, which is greater in a shorter track
    triples = np.array([waves[first] * waves[second] * waves[third].conj() for first, second, third in TRIPLES])
    return np.vstack([*(abs(wave) ** 2 - chance for wave in waves.values()), triples.real, triples.imag])
