"""Local features: a parameter's profile over time, cut into four kinds of segment (after Dodge et al. 2009)."""

import numpy as np

from drivelens.arrays import Bools, Floats
from drivelens.geodesy import wrap
from drivelens.trajectory.ragged import Layout, Values, ahead, ratio
from drivelens.trajectory.statistics import Summary

# Far is more than a standard deviation from the median, and jagged is a profile sinuosity above the threshold.
KINDS = ("near and smooth", "near and jagged", "far and smooth", "far and jagged")
MEASURES = (
    *(f"mean length of {kind} segments" for kind in KINDS),
    *(f"deviation in length of {kind} segments" for kind in KINDS),
    *(f"share of time {kind}" for kind in KINDS),
    "number of segments",
)
JAGGED_ABOVE = 0.6  # the paper's choice
_KINDS = np.arange(len(KINDS), dtype=np.uint8)[:, None]


def segment_features(values: Values, layout: Layout, summary: Summary, interval_s: Floats, circular: bool) -> Floats:
    """A row for each of MEASURES. Lengths are in seconds."""
    offset, change = values - layout.spread(summary.median), layout.changes(values)
    if circular:
        offset, change = wrap(offset), wrap(change)
    varies = summary.deviation > 0
    far = np.abs(offset) > layout.spread(np.where(varies, summary.deviation, np.inf))
    jagged = _jagged(change * layout.spread(ratio(varies * (layout.counts - 1), summary.extent)), layout)
    kinds = far.view(np.uint8) + far.view(np.uint8) + jagged.view(np.uint8)

    closes = kinds != ahead(kinds)
    closes[layout.lasts] = True
    ends = np.flatnonzero(closes)
    segments = Layout(ends.searchsorted(layout.stops) - ends.searchsorted(layout.starts))
    whole = np.min_scalar_type(max(int(layout.counts.max()), 256) ** 2)  # exact, and no wider than it must be
    lengths, powers = ends.astype(whole) + 1, (kinds.take(ends) == _KINDS).astype(whole)
    lengths[1:] -= lengths[:-1]
    number = segments.sum(powers)
    total, squares = (segments.sum(np.multiply(powers, lengths, out=powers)) for _ in range(2))
    mean = ratio(total, number)
    deviation = np.sqrt(np.maximum(ratio(squares, number) - mean * mean, 0))
    return np.vstack([mean * interval_s, deviation * interval_s, ratio(total, layout.counts), segments.counts])


def _jagged(slope: Values, layout: Layout) -> Bools:
    """Draw the profile in a square. Its sinuosity at a point is 1 − chord / path, from the point before to the next."""
    path = np.sqrt(1 + slope * slope)
    rise, allowed = slope[:-1] + slope[1:], (1 - JAGGED_ABOVE) * (path[:-1] + path[1:])
    jagged = np.zeros(len(slope), bool)
    np.less(4 + rise * rise, allowed * allowed, out=jagged[1:])
    jagged[layout.lasts] = jagged[layout.firsts] = False
    return jagged
