"""What the Models page says about each name in the registry."""

from dataclasses import dataclass

from drivelens.analysis import EVENT_LABELS, MANEUVERS
from drivelens.trajectory.travel_mode import DRIVEN


@dataclass(frozen=True)
class Slot:
    title: str
    job: str  # what the model does in the product
    files: str  # what it can be trained on


def _one_of(labels: tuple[str, ...]) -> str:
    return ", ".join(f"`{label}`" for label in labels)


SLOTS = {
    "events": Slot(
        "Harsh events",
        "Checks that each harsh event was real driving, and not a pothole, a moved phone or a GPS error.",
        f"Trip logs with a `label` column that holds any of {_one_of(EVENT_LABELS)}.",
    ),
    "maneuvers": Slot(
        "Maneuvers",
        "Marks turns, lane changes, starts and stops on each trip. They do not count towards a score.",
        f"Trip logs with a `label` column that holds any of {_one_of(MANEUVERS)}.",
    ),
    "travel_mode": Slot(
        "Travel mode",
        "Flags trips that look like a walk, a bike ride or a train. They stay out of the score until you decide.",
        "Tracks with `trajectory_id`, `time`, `latitude`, `longitude` and `label`. "
        f"Label the driven ones with one of {_one_of(DRIVEN)}.",
    ),
    "readiness": Slot(
        "Readiness",
        "Estimates from the face how ready a driver is to take the wheel. A driver's own calibration replaces it.",
        "Sessions downloaded from the Attention page, with a `label` column of `low`, `medium` or `high`.",
    ),
    "fatigue": Slot(
        "Fatigue",
        "Estimates drowsiness from the way a driver blinks.",
        "A table with a row for each blink: `driver_id`, `recording_id`, the blink's measures, and a `label` of "
        "`low`, `medium` or `high`.",
    ),
}
