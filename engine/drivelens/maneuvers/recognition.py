"""From a motion to maneuvers, with numpy alone."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.ndimage import uniform_filter1d

from drivelens.analysis import MANEUVERS, Motion
from drivelens.arrays import Floats, Ints
from drivelens.learning.cards import Card
from drivelens.learning.layers import Array, Weights, log_softmax
from drivelens.learning.model_files import ModelFile
from drivelens.learning.registry import active_model
from drivelens.maneuvers.channels import (
    OTHER_SIDE,
    ROW_S,
    SAMPLES_PER_ROW,
    channels_of,
    has_both_sides,
    mirrored,
    row_times,
)
from drivelens.maneuvers.decoding import decode_rows
from drivelens.maneuvers.gps_only import unsmoothed, with_speed_habit
from drivelens.maneuvers.networks import CONTEXT_ROWS, continuous_logits, encode, scaled, window_logits
from drivelens.maneuvers.windows import windows_at
from drivelens.motion.maneuver_rules import maneuvers_by_definition
from drivelens.motion.signals import moving_mean
from drivelens.spans import Span, classes_at, spans_of
from drivelens.units import KMH

LANE_CHANGES = ("lane_left", "lane_right")
TURNS = ("left_turn", "right_turn", "u_turn")
SMOOTHING_ROWS = 3
ROWS_AT_ONCE = 1024  # bounds the memory that a long trip takes
CERTAIN_LOGIT = 20.0
GPS_LANE_SPEED, GPS_LANE_CONFIDENCE = 70 * KMH, 0.6
MIN_SHOWN_SHARE = 0.1  # of the trip, in which the signal that a maneuver needs must be known


@dataclass(frozen=True)
class Recognizer:
    weights: Weights
    classes: tuple[str, ...]  # those of MANEUVERS that it was taught
    signals: tuple[str, ...] = ()  # those of the paper's network; the continuous one has none
    # The shipped network never saw a real road, and there the definitions find starts, stops and turns better.
    # A user's network is left to reproduce the user's labels.
    with_rules: bool = False

    @classmethod
    def of(cls, model: ModelFile) -> Self:
        classes, signals = (tuple(model.settings[name]) for name in ("classes", "signals"))
        return cls(model.arrays, classes, signals, with_rules=model.card.source == "simulated")

    def to_model(self, card: Card) -> ModelFile:
        return ModelFile(card, {"classes": list(self.classes), "signals": list(self.signals)}, self.weights)

    def unseen(self, motion: Motion) -> tuple[str, ...]:
        if not motion.dense:
            return MANEUVERS
        unseen = set(MANEUVERS) - set(self.classes)
        if np.isfinite(motion.yaw_rate).mean() < MIN_SHOWN_SHARE:
            unseen.update(TURNS)
        if (np.isfinite(motion.accel_left) & motion.measurable).mean() < MIN_SHOWN_SHARE:
            unseen.update(LANE_CHANGES)
        return tuple(kind for kind in MANEUVERS if kind in unseen)

    def probabilities(self, motion: Motion) -> Floats:
        """A row for each of `row_times`, a column for each of MANEUVERS."""
        if motion.sensors == {"gps"} and np.isnan(motion.yaw_rate).all():
            logits = _defined_logits(motion)
        else:
            logits = self._window_logits(motion) if self.signals else self._continuous_logits(motion)
        logits[:, [MANEUVERS.index(kind) for kind in self.unseen(motion)]] = -np.inf
        return np.asarray(np.exp(log_softmax(np, logits)))

    def recognize(self, motion: Motion) -> list[Span]:
        """Spans that follow each other without a gap."""
        if not motion.dense or len(motion.time) < SAMPLES_PER_ROW:
            return []
        probabilities = uniform_filter1d(self.probabilities(motion), SMOOTHING_ROWS, axis=0, mode="nearest")
        probabilities = with_speed_habit(probabilities, motion)
        classes = decode_rows(probabilities, {"start", "stop", "stationary"} <= set(self.classes))
        moments, rows = row_times(motion), np.arange(len(classes))
        spans = spans_of(moments, classes, MANEUVERS, probabilities[rows, classes])
        if self.with_rules and "gps" in motion.sensors:
            classes = _defined_classes(motion, _likely_lane_changes(spans, motion))
            spans = spans_of(moments, classes, MANEUVERS, probabilities[rows, classes])
        edges = [span.start_s - ROW_S / 2 for span in spans[1:]]
        edges = [float(motion.time[0]), *(round(edge, 3) for edge in edges), float(motion.time[-1])]
        return [
            Span(span.kind, start_s, end_s, span.confidence)
            for span, start_s, end_s in zip(spans, edges, edges[1:], strict=False)
        ]

    def _continuous_logits(self, motion: Motion) -> Array:
        """The mean with what it makes of the mirror image, which steadies it and treats left and right alike."""
        channels = with_context(channels_of(unsmoothed(motion)))
        logits = self._slid_along(channels)
        if not has_both_sides(self.classes):
            return logits
        return (logits + self._slid_along(mirrored(channels))[:, OTHER_SIDE]) / 2

    def _slid_along(self, channels: Array) -> Array:
        starts = range(0, len(channels) - 2 * CONTEXT_ROWS, ROWS_AT_ONCE)
        parts = (channels[None, start : start + ROWS_AT_ONCE + 2 * CONTEXT_ROWS] for start in starts)
        return np.concatenate([continuous_logits(np, self.weights, part)[0] for part in parts])

    def _window_logits(self, motion: Motion) -> Array:
        moments = row_times(motion)
        parts = np.split(moments, range(ROWS_AT_ONCE, len(moments), ROWS_AT_ONCE))
        codes = (encode(np, self.weights, windows_at(motion, part, self.signals)) for part in parts)
        return np.concatenate([window_logits(np, self.weights, scaled(self.weights, part)) for part in codes])


def recognize_maneuvers(motion: Motion) -> list[Span]:
    return Recognizer.of(active_model("maneuvers")).recognize(motion) if motion.dense else []


def unseen_maneuvers(motion: Motion) -> tuple[str, ...]:
    """The maneuvers that this log cannot show, or that the model in use was never taught."""
    return Recognizer.of(active_model("maneuvers")).unseen(motion)


def is_uncertain(kind: str, motion: Motion) -> bool:
    """Many lane changes that GPS alone shows never happened, so none is stated as a fact."""
    return kind in LANE_CHANGES and motion.sensors == {"gps"}


def _defined_logits(motion: Motion) -> Array:
    """No network learned from speeds alone, and all that they can show follows from its definition."""
    return CERTAIN_LOGIT * np.eye(len(MANEUVERS))[_defined_classes(motion, [])]


def _defined_classes(motion: Motion, lane_changes: list[Span]) -> Ints:
    yaw_rate = moving_mean(np.nan_to_num(motion.yaw_rate), 1)
    defined = maneuvers_by_definition(motion.time, motion.speed, yaw_rate, lane_changes)
    return classes_at(row_times(motion), defined, MANEUVERS)


def _likely_lane_changes(spans: list[Span], motion: Motion) -> list[Span]:
    """From GPS alone, faint ones and those at town speeds are more often wrong than right."""
    found = [span for span in spans if span.kind in LANE_CHANGES]
    if motion.sensors != {"gps"}:
        return found
    speeds = np.interp([span.start_s for span in found], motion.time, motion.speed)
    return [
        span
        for span, speed in zip(found, speeds, strict=True)
        if speed >= GPS_LANE_SPEED and span.confidence >= GPS_LANE_CONFIDENCE
    ]


def with_context(channels: Array) -> Array:
    """The first and last rows stand in for what came before and after the trip."""
    return channels[np.clip(np.arange(-CONTEXT_ROWS, len(channels) + CONTEXT_ROWS), 0, len(channels) - 1)]
