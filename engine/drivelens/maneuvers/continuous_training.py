"""Trains the continuous network. Importing this module imports JAX."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import jax.numpy as jnp
import numpy as np

from drivelens.analysis import MANEUVERS
from drivelens.learning.cards import LossCurve
from drivelens.learning.labelled_trips import LabelledTrip
from drivelens.learning.layers import Array, Weights, log_softmax
from drivelens.learning.training import Examples, Schedule, train_network
from drivelens.maneuvers.channels import OTHER_SIDE, channels_of, has_both_sides, mirrored, row_times
from drivelens.maneuvers.examples import classes_in
from drivelens.maneuvers.gps_only import unsmoothed
from drivelens.maneuvers.networks import CONTEXT_ROWS, continuous_logits, new_continuous
from drivelens.maneuvers.planting import with_planted_lane_changes
from drivelens.maneuvers.recognition import LANE_CHANGES, Recognizer, with_context
from drivelens.progress import Progress, quietly
from drivelens.spans import classes_at

PIECE_ROWS = 160
BATCH_PIECES = 16
MOST_COPIES = 8
COPIED_S = 10 * 3600  # of driving, in all the copies together


@dataclass(frozen=True)
class Effort:
    steps: int
    learning_rate: float
    straight_weight: float  # most driving is straight, and at full weight a faint maneuver always loses to it
    min_epochs: int = 8


FROM_MANY = Effort(10_000, 0.004, 0.8)  # for a hundred hours of driving
FROM_FEW = Effort(1_500, 0.004, 0.5)
ADAPTING = Effort(60, 0.0005, 0.25)  # longer or harder, it learns a few dozen labels by heart
WITH_PLANTED = Effort(250, 0.0005, 0.4, min_epochs=1)


def adapt(
    trips: Sequence[LabelledTrip], weights: Weights, progress: Progress = quietly
) -> tuple[Recognizer, LossCurve]:
    """Trains on from weights that already know driving, so that a few dozen labels are enough."""
    trips = _as_seen(trips)
    copies = min(int(COPIED_S / sum(np.ptp(trip.motion.time) for trip in trips)), MOST_COPIES)
    gps_only = all(trip.motion.sensors == {"gps"} for trip in trips)  # motion sensors would tell a planted one apart
    if gps_only and copies > 1 and set(LANE_CHANGES) <= set(classes_in(trips)):
        return _train(with_planted_lane_changes(trips, copies), WITH_PLANTED, weights, progress)
    return _train(trips, ADAPTING, weights, progress)


def train_continuous(
    trips: Sequence[LabelledTrip], effort: Effort, progress: Progress = quietly
) -> tuple[Recognizer, LossCurve]:
    """Trains a new network from nothing."""
    return _train(_as_seen(trips), effort, new_continuous(np.random.default_rng(0)), progress)


def _as_seen(trips: Sequence[LabelledTrip]) -> list[LabelledTrip]:
    return [replace(trip, motion=unsmoothed(trip.motion)) for trip in trips]


def _train(
    trips: Sequence[LabelledTrip], effort: Effort, weights: Weights, progress: Progress
) -> tuple[Recognizer, LossCurve]:
    classes = classes_in(trips)
    untaught = np.where([kind in classes for kind in MANEUVERS], 0, -1e4).astype(np.float32)

    def loss(weights: Weights, batch: Examples, key: Array | None) -> Array:
        channels, true, counts = batch
        scores = log_softmax(jnp, continuous_logits(jnp, weights, channels) + untaught)
        return -(jnp.take_along_axis(scores, true[..., None], axis=-1)[..., 0] * counts).sum() / counts.sum()

    pieces = _pieces(trips, effort.straight_weight)
    if has_both_sides(classes):
        channels, true, counts = pieces
        mirror = mirrored(channels), OTHER_SIDE[true], counts
        pieces = [np.concatenate(both) for both in zip(pieces, mirror, strict=True)]
    epochs = max(round(effort.steps / max(len(pieces[0]) // BATCH_PIECES, 1)), effort.min_epochs)
    schedule = Schedule(epochs, BATCH_PIECES, effort.learning_rate, weight_decay=0.02, cosine_decay=True)
    weights, curve = train_network(weights, loss, pieces, None, schedule, progress)
    return Recognizer(weights, classes), curve


def _pieces(trips: Sequence[LabelledTrip], straight_weight: float) -> Examples:
    """Equal lengths of channels with their context, each row's class, and how much each row counts."""
    pieces = []
    for trip in trips:
        true = classes_at(row_times(trip.motion), trip.labels, MANEUVERS).astype(np.int32)
        spare = -len(true) % PIECE_ROWS
        channels = np.pad(with_context(channels_of(trip.motion)), [(0, spare), (0, 0)])
        counts = np.pad(np.where(true == 0, straight_weight, 1).astype(np.float32), (0, spare))
        true = np.pad(true, (0, spare))
        for start in range(0, len(true), PIECE_ROWS):
            stop = start + PIECE_ROWS
            pieces.append((channels[start : stop + 2 * CONTEXT_ROWS], true[start:stop], counts[start:stop]))
    return [np.stack(part) for part in zip(*pieces, strict=True)]
