"""What the classifier sees of each moment: a few signals, and the same signals a little earlier and later."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from drivelens.analysis import Motion
from drivelens.arrays import Floats, Ints
from drivelens.motion.signals import known_mean, samples_in, shifted

# The thesis looks 6 to 24 samples back and 2 and 4 ahead, at about 16 Hz.
THESIS_OFFSETS_S = (-1.5, -1.1, -0.9, -0.6, -0.4, 0.0, 0.1, 0.3)
# A recorded trip can wait for the rest of an event, so it may look much further ahead.
WIDE_OFFSETS_S = (-3.0, -1.5, -0.9, -0.4, 0.0, 0.4, 0.9, 1.5, 3.0)

NEEDS_FORWARD_AXIS = ("forward", "sideways", "sideways swing")
NEEDS_GYROSCOPE = ("course change 1 s", "course change 2 s", "course swing")
SIGNALS = (
    *NEEDS_FORWARD_AXIS,
    *NEEDS_GYROSCOPE,
    *("speed", "speed change 1 s", "speed change 2 s"),
    *("norm", "norm change 1 s", "norm change 2 s", "norm sum 2 s", "norm sum 4 s", "shake"),
)
_CHANGING = {"course": "course", "speed": "speed", "norm": "force"}
# Model files hold the names above, so cards reword them.
PLAIN_NAMES = (
    {"forward": "forward force", "sideways": "sideways force", "norm": "total force", "shake": "vertical shake"}
    | {f"{name} change {s} s": f"change of {plain} in {s} s" for name, plain in _CHANGING.items() for s in (1, 2)}
    | {f"norm sum {s} s": f"total force over {s} s" for s in (2, 4)}
)

Feature = tuple[str, float]  # a signal, and how much later it is read


def signals_of(motion: Motion) -> NDArray[np.float32]:
    """A column for each of SIGNALS. Left and right look the same, and nothing tells where the vehicle is."""
    measured = np.where(motion.handled, np.nan, 1)
    forward, left, yaw_rate = (axis * measured for axis in (motion.accel_forward, motion.accel_left, motion.yaw_rate))
    norm = np.where(np.isfinite(motion.accel_level), motion.accel_level, np.hypot(forward, left))
    brief_norm = known_mean(norm, 0.5)
    signals = {
        "forward": known_mean(forward, 1),
        "sideways": np.abs(known_mean(left, 1)),
        "sideways swing": _swing(left),
        "course change 1 s": np.abs(known_mean(yaw_rate, 1)),
        "course change 2 s": 2 * np.abs(known_mean(yaw_rate, 2)),
        "course swing": _swing(yaw_rate),
        "speed": motion.speed,
        "speed change 1 s": _change(motion.speed, 1),
        "speed change 2 s": _change(motion.speed, 2),
        "norm": brief_norm,
        "norm change 1 s": _change(brief_norm, 1),
        "norm change 2 s": _change(brief_norm, 2),
        "norm sum 2 s": 2 * known_mean(norm, 2),
        "norm sum 4 s": 4 * known_mean(norm, 4),
        "shake": motion.shake,
    }
    return np.column_stack([signals[name] for name in SIGNALS]).astype(np.float32)


def feature_rows(signals: NDArray[np.float32], features: Sequence[Feature], rows: Ints) -> NDArray[np.float32]:
    columns, steps = _places(tuple(features))
    places: Ints = np.clip(rows[:, None] + steps, 0, len(signals) - 1) * signals.shape[1] + columns
    return signals.take(places)


def feature_name(feature: Feature) -> str:
    signal, offset_s = feature
    name = PLAIN_NAMES.get(signal, signal).capitalize()
    return f"{name}, {abs(offset_s):g} s {'later' if offset_s > 0 else 'earlier'}" if offset_s else name


@cache
def _places(features: tuple[Feature, ...]) -> tuple[Ints, Ints]:
    return np.array([SIGNALS.index(name) for name, _ in features]), np.array([samples_in(s) for _, s in features])


def _change(values: Floats, seconds: float) -> Floats:
    return shifted(values, seconds / 2) - shifted(values, -seconds / 2)


def _swing(values: Floats) -> Floats:
    """How much goes one way and comes back within 4 s."""
    swing = known_mean(np.abs(values), 4) - np.abs(known_mean(values, 4))
    return swing.round(9)  # or trees would split on the rounding noise that stands for no swing
