"""Every feature of a track, by name. None is a position or the sampling interval, and all are always finite."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from drivelens.arrays import Floats, Ints
from drivelens.progress import Progress, quietly
from drivelens.recording import Fixes
from drivelens.trajectory.extras import EXTRA_NAMES, extra_features
from drivelens.trajectory.parameters import Parameters, movement_parameters
from drivelens.trajectory.preprocessing import raw_steps, resample, usual_intervals
from drivelens.trajectory.rhythm import RHYTHM_NAMES, rhythm_features
from drivelens.trajectory.roaming import ROAMING_NAMES, roaming_features
from drivelens.trajectory.segments import MEASURES, segment_features
from drivelens.trajectory.statistics import STATISTICS

PARAMETERS = ("speed", "acceleration", "sinuosity", "direction", "turning angle")
GLOBAL_NAMES = tuple(f"{parameter}: {statistic}" for parameter in PARAMETERS for statistic in STATISTICS)
LOCAL_NAMES = tuple(f"{parameter}: {measure}" for parameter in PARAMETERS[:4] for measure in MEASURES)
PAPER_NAMES = GLOBAL_NAMES + LOCAL_NAMES
# A model file reads the first so many of these, so new ones go at the end.
ALL_NAMES = PAPER_NAMES + EXTRA_NAMES + ROAMING_NAMES + RHYTHM_NAMES
# These say only how long a track was recorded, so no classifier may learn from them.
_RECORDED = ("range: length of the path", "range: duration")
LENGTH_NAMES = (*_RECORDED, *(name for name in LOCAL_NAMES if name.endswith("number of segments")))
_COLUMNS = pd.Index(ALL_NAMES)

_G1 = tuple(f"{parameter}: {statistic}" for parameter in PARAMETERS[:3] for statistic in ("mean", "standard deviation"))
FEATURE_SETS = {
    "G1": _G1,
    "L1": LOCAL_NAMES,
    "G1+L1": _G1 + LOCAL_NAMES,
    "G2": GLOBAL_NAMES,
    "G2+L1": PAPER_NAMES,
    "G2+L1+added": tuple(name for name in ALL_NAMES if name not in _RECORDED),
}

SHORTEST_INTERVAL_S = 1.0  # closer fixes differ mostly by noise
COMMON_INTERVAL_QUANTILE = 0.9  # coarse enough for nearly every track, whatever a few odd ones do
BLOCK_FIXES = 49_152  # fewer pay more for each NumPy call, and more no longer fit the processor's cache


def logging_intervals(tracks: Sequence[Fixes]) -> Floats:
    """Each track's usual time between fixes."""
    return np.concatenate([usual_intervals(raw_steps(tracks[block])) for block in _blocks(tracks)])


def common_interval(tracks: Sequence[Fixes], labels: Ints | None = None) -> float:
    """An interval to bring these tracks to, so that how each was logged cannot give its class away.

    With labels it is that of the class that is logged most sparsely, which keeps more of the detail.
    """
    usual = logging_intervals(tracks)
    if labels is None:
        return max(float(np.quantile(usual, COMMON_INTERVAL_QUANTILE, method="higher")), SHORTEST_INTERVAL_S)
    return max(float(pd.Series(usual).groupby(labels).median().max()), SHORTEST_INTERVAL_S)


def extract_features(
    tracks: Sequence[Fixes], interval_s: float, added: bool = True, progress: Progress = quietly
) -> pd.DataFrame:
    """A row per track: the paper's 117 features and, with `added`, the others."""
    names = _COLUMNS if added else _COLUMNS[: len(PAPER_NAMES)]
    features = np.empty((len(names), len(tracks)))
    for block in _blocks(tracks):
        progress(block.start / len(tracks), "Measuring the tracks")
        raw = raw_steps(tracks[block])
        steps = resample(raw, interval_s)
        parameters = movement_parameters(steps)
        features[: len(PAPER_NAMES), block] = _paper_features(parameters, steps.interval_s)
        if added:
            extras, roaming = extra_features(raw, steps, parameters), roaming_features(raw, interval_s)
            features[len(PAPER_NAMES) :, block] = np.vstack([extras, roaming, rhythm_features(raw, steps.interval_s)])
    return pd.DataFrame(features.T, columns=names, copy=False)


def _paper_features(parameters: Parameters, interval_s: Floats) -> Floats:
    local = [
        segment_features(each.values, each.layout, each.summary, interval_s, circular=each is parameters.direction)
        for each in parameters[:4]
    ]
    return np.vstack([each.summary.rows for each in parameters] + local)


def _blocks(tracks: Sequence[Fixes]) -> Iterator[slice]:
    start = fixes = 0
    for stop, track in enumerate(tracks, 1):
        fixes += len(track)
        if fixes >= BLOCK_FIXES or stop == len(tracks):
            yield slice(start, stop)
            start, fixes = stop, 0
