"""How much driving a trip's motion holds, and which behaviours it could have shown."""

from collections.abc import Sequence

import numpy as np

from drivelens.analysis import BEHAVIOURS, HARSH_BEHAVIOURS, Exposure, Motion
from drivelens.arrays import Bools, Floats
from drivelens.batch import Batch, slices_of
from drivelens.motion.signals import STEP_S
from drivelens.units import KMH

MOVING_SPEED = 0.5  # m/s
MAX_STRETCH = 2.0  # a step longer than this many times what the speed explains is GPS error
MIN_MEASURABLE_SHARE = 0.1  # less than this is a few lucky fixes, not a measurement


def measure_exposures(motions: Sequence[Motion]) -> list[Exposure]:
    batch = Batch.of(motions)
    moving, seconds = batch.speed > MOVING_SPEED, batch.either_side(batch.seconds) / 2
    metres = batch.speed * seconds
    seen_m, unseen_m = _route_lengths_m(batch, np.array([motion.dense for motion in motions]))
    placed = batch.counts(np.isfinite(batch.latitude)) > 0
    seen_m, unseen_m = np.where(placed, seen_m, batch.sums(metres, moving)), np.where(placed, unseen_m, 0)
    kmh, moving_s, metres = np.ceil(batch.speed[moving] / KMH - 1e-9).astype(int), seconds[moving], metres[moving]
    figures = (column.tolist() for column in (seen_m, unseen_m, batch.extremes(np.fmax, batch.speed)))
    exposures = []
    for motion, own, seen, unseen, top in zip(
        motions, slices_of(batch.owner[moving], batch.count), *figures, strict=True
    ):
        if own.start == own.stop:
            exposures.append(_without_speed(motion))
            continue
        measurable_m, hidden = (
            _measurable(motion, metres[own], seen, unseen) if motion.dense else (0.0, HARSH_BEHAVIOURS)
        )
        by_kmh = np.asarray(np.bincount(kmh[own], moving_s[own]), float)
        exposures.append(Exposure(seen + unseen, measurable_m, top, by_kmh, hidden, unseen))
    return exposures


def _without_speed(motion: Motion) -> Exposure:
    shown = motion.measurable.any() and motion.measurable.mean() >= MIN_MEASURABLE_SHARE
    return Exposure(None, 0.0, None, np.empty(0), ("speeding",) if shown else BEHAVIOURS)


def _measurable(motion: Motion, metres: Floats, seen_m: float, unseen_m: float) -> tuple[float, tuple[str, ...]]:
    """The distance where harsh events could have shown, and the behaviours that could not. `metres` are on the move."""
    measurable_m = seen_m * float(metres[motion.measurable[motion.speed > MOVING_SPEED]].sum() / metres.sum())
    if unseen_m:  # motion sensors go on in a tunnel
        measurable_m += unseen_m * float(motion.measurable[np.isnan(motion.speed)].mean())
    if measurable_m <= MIN_MEASURABLE_SHARE * (seen_m + unseen_m):
        return 0.0, HARSH_BEHAVIOURS
    return measurable_m, ("cornering",) if np.isnan(motion.accel_left).all() else ()


def _route_lengths_m(batch: Batch, dense: Bools) -> tuple[Floats, Floats]:
    """Each trip's distance along its fixes, and that of the straight lines across its gaps.

    Fixes are used since phones under-read low speeds, but their wandering at a standstill is left out.
    """
    steps, unseen = batch.steps, np.isnan(batch.speed[1:] + batch.speed[:-1])
    seen = np.where(dense[batch.owner[1:]], np.minimum(steps, MAX_STRETCH * batch.speed[1:] * STEP_S), steps)
    return batch.sums(seen, ~unseen & ~batch.seam), batch.sums(steps, unseen & ~batch.seam)
