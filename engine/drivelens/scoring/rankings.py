"""What a score can rest on. Drivers are ranked only among those whose scores rest on the same."""

from dataclasses import dataclass

import numpy as np

from drivelens.arrays import Bools
from drivelens.behaviours.registry import BEHAVIOURS, HARSH


@dataclass(frozen=True, slots=True, eq=False)
class Ranking:
    name: str  # in JSON, exports and addresses
    label: str
    score_label: str
    caveat: str  # what it cannot show, and why
    counts: Bools  # the behaviours that may enter the score
    basis: Bools  # there is a score only if the data shows one of these
    needs_limits: bool = True  # speed earns points only where it was checked against a road's limit


_SPEEDING = np.array([name == "speeding" for name in BEHAVIOURS])
_TOO_SPARSE = "GPS positions were recorded too rarely to show harsh braking, acceleration or cornering."

FULL = Ranking("full", "Harsh events and speed", "Safety score", "", np.ones_like(HARSH), HARSH)
SPEED = Ranking("speed", "Speed only", "Speed score", _TOO_SPARSE, ~HARSH, _SPEEDING)
CAP_ONLY = Ranking(
    "speed_cap",
    "Speed cap only",
    "Speed cap score",
    f"{_TOO_SPARSE} Speed could hardly be checked against the roads' own limits either, "
    "so a high score does not mean safe driving.",
    ~HARSH,
    ~HARSH,
    needs_limits=False,
)
RANKINGS = {one.name: one for one in (FULL, SPEED, CAP_ONLY)}  # the best data first
