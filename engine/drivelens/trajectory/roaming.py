"""How far an object gets in a given time.

Distances are measured between logged fixes and never between interpolated ones, so missed fixes do not change them.
"""

from itertools import pairwise

import numpy as np
import pandas as pd

from drivelens.arrays import Floats
from drivelens.trajectory.preprocessing import RawSteps
from drivelens.trajectory.ragged import Values, ratio

LAGS = (1, 2, 4, 8, 16, 32)  # in steps
GROWTHS = (*pairwise(LAGS), (1, 8), (2, 16), (4, 32))  # a wanderer gets ever further, and a resident does not
PERCENTILES = (10, 50, 90)
LAG_TOLERANCE, MAX_LAG_ERROR = 0.4, 1.6  # two fixes are a lag apart within this share of it, and this many steps

_STATISTICS = (*(f"{percentile}th percentile" for percentile in PERCENTILES), "typical", "unevenness")
ROAMING_NAMES = (
    *(f"distance in {lag} step{'s' * (lag > 1)}: {statistic}" for lag in LAGS for statistic in _STATISTICS),
    *(f"distance growth: from {shorter} to {longer} steps" for shorter, longer in GROWTHS),
)


def roaming_features(raw: RawSteps, interval_s: float) -> Floats:
    """A row for each of ROAMING_NAMES. A lag that a track is too short or sparse for takes its neighbour's values."""
    moves = (raw.east + 1j * raw.north).astype(complex) * ~raw.jump
    place = np.cumsum(moves) - moves
    clock = np.cumsum(raw.seconds) - raw.seconds + raw.layout.spread(np.arange(len(raw.layout.counts)), float)
    by_lag = np.array([_distances(raw, place, clock, lag, interval_s) for lag in LAGS])
    filled = pd.DataFrame(by_lag.reshape(len(LAGS), -1)).ffill().bfill().fillna(0).to_numpy()
    by_lag = filled.reshape(by_lag.shape)
    typical = dict(zip(LAGS, by_lag[:, _STATISTICS.index("typical")], strict=True))
    return np.vstack([*by_lag, *(ratio(typical[longer], typical[shorter]) for shorter, longer in GROWTHS)])


def _distances(raw: RawSteps, place: Values, clock: Floats, lag: int, interval_s: float) -> Floats:
    """A row for each of _STATISTICS, with NaN for a track that has no two fixes that far apart in time."""
    layout, lag_s = raw.layout, lag * interval_s
    nearest = np.interp(clock + lag_s, clock, np.arange(len(clock))).round().astype(int) if len(clock) else 0
    later = np.minimum(nearest, layout.spread(layout.stops - 1, int))
    on_time = abs(clock[later] - clock - lag_s) <= min(LAG_TOLERANCE * lag, MAX_LAG_ERROR) * interval_s
    pairs, (metres,) = layout.where(on_time, abs((place[later] - place).astype(np.complex64)).round(3))
    logs = np.log1p(metres)
    unevenness = np.sqrt(pairs.mean((logs - pairs.spread(pairs.mean(logs))) ** 2)).round(4)
    percentiles = pairs.quantiles(pairs.sorted(metres), np.array(PERCENTILES) / 100)
    return np.where(pairs.filled, [*percentiles, pairs.mean(np.sqrt(metres)) ** 2, unevenness], np.nan)
