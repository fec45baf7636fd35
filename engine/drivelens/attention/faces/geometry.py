"""What one frame's points say, before anything is known about the driver."""

import math
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from drivelens.arrays import Floats
from drivelens.attention.faces.pose import orientation
from drivelens.face_shape import EYEBALL_RADIUS

# The paper's 20 parameters. It names no points, so these are a reconstruction; a pair of points means their middle.
AREAS = {
    "right_eye_area": range(36, 42),
    "left_eye_area": range(42, 48),
    "outer_lips_area": range(48, 60),
    "inner_lips_area": range(60, 68),
}
DISTANCES = {
    "right_eye_opening": ([37, 38], [40, 41]),
    "left_eye_opening": ([43, 44], [46, 47]),
    "right_eye_width": ([36], [39]),
    "left_eye_width": ([42], [45]),
    "right_brow_height": ([19], [36, 39]),
    "left_brow_height": ([24], [42, 45]),
    "brow_gap": ([21], [22]),
    "mouth_width": ([48], [54]),
    "lips_gap": ([62], [66]),
    "lips_height": ([51], [57]),
    "nose_to_lip": ([33], [51]),
    "nose_to_chin": ([33], [8]),
    "nose_length": ([27], [30]),
    "nose_to_right_cheek": ([30], [2]),
    "nose_to_left_cheek": ([30], [14]),
    "nose_tip_height": ([30], [33]),
}
PARAMETERS = [*AREAS, *DISTANCES]

_UNIT = np.eye(68)
_SEGMENTS = np.array([_UNIT[a].mean(axis=0) - _UNIT[b].mean(axis=0) for a, b in [*DISTANCES.values(), ([45], [36])]])
_OUTLINES = np.array([_UNIT[list(ring)].sum(axis=0) for ring in AREAS.values()]).T
_NEXT = np.concatenate([np.arange(36), *(np.roll(ring, -1) for ring in AREAS.values())])
_EYES = slice(0, 2)
_MOUTH_WIDTH, _LIPS_GAP = list(DISTANCES).index("mouth_width"), list(DISTANCES).index("lips_gap")
HIDDEN_AT_DEG = 30.0  # from this turn on, the nose is in the way of the far eye


class HandPlace(Enum):
    ELSEWHERE = auto()
    AT_EAR = auto()
    OVER_MOUTH = auto()


class Reading(NamedTuple):
    """Lengths are shares of the distance between the outer eye corners, whichever way the head is turned."""

    eye: float  # from lid to lid
    mouth: float  # from lip to lip
    mouth_width: float
    yaw: float  # degrees from the camera, towards the driver's left
    pitch: float  # degrees, upwards
    gaze: float  # degrees that the eyes are turned in the head, towards the driver's left
    parameters: Floats
    points: Floats  # 68 x 3, in pixels
    eyes_covered: bool = False
    pupil: float = math.nan  # how much darker it is than its surroundings; NaN where there is no picture
    detail: float = math.nan  # how sharp the face is; NaN where there is no picture
    glare: bool = False
    hand: HandPlace = HandPlace.ELSEWHERE
    clear: bool = True  # otherwise so much of the face is hidden that the lids and lips are guesses

    @property
    def nose_y(self) -> float:
        """Pixels from the top of the picture."""
        return float(self.points[28, 1])

    @property
    def eye_distance(self) -> float:
        """Pixels between the outer eye corners."""
        return math.dist(self.points[36], self.points[45])


def nearer_eye_share(yaw: Floats | float) -> Floats:
    """How much the first eye counts, against the second. The nose hides the far one."""
    return np.asarray(np.minimum(np.maximum(0.5 + 0.5 * yaw / HIDDEN_AT_DEG, 0), 1))


def read_faces(points: Floats, pupils: Floats) -> list[Reading]:
    """From frames x 68 x 3 points and frames x 2 x 2 pupils."""
    rotation, scale = orientation(points)
    forward = -rotation[:, :, 2]
    yaw, pitch = np.degrees(np.arctan2(forward[:, 0], -forward[:, 2])), np.degrees(np.arcsin(-forward[:, 1]))
    segments = _SEGMENTS @ points
    # Depth is too noisy for small gaps: take them as seen, and undo the foreshortening of the face's upright axis.
    upright = rotation[:, :2, 1]
    heights = -np.einsum("fsi,fi->fs", segments[..., :2], upright) / (scale * np.square(upright).sum(axis=1))[:, None]
    nearer = nearer_eye_share(yaw)
    weights = np.stack([nearer, 1 - nearer], axis=1)
    columns = (
        np.maximum(heights[:, _EYES] * weights, 0).sum(axis=1),
        np.maximum(heights[:, _LIPS_GAP], 0),
        np.linalg.norm(segments[:, _MOUTH_WIDTH], axis=1) / scale,
        yaw,
        pitch,
        (_eye_turns(points, pupils, rotation, scale) * weights).sum(axis=1),
    )
    rows = np.stack(columns, axis=1).tolist()
    return [
        Reading(eye, mouth, width, turn, tilt, gaze, parameters, face)
        for (eye, mouth, width, turn, tilt, gaze), parameters, face in zip(
            rows, _parameters(points, segments), points, strict=True
        )
    ]


def _parameters(points: Floats, segments: Floats) -> Floats:
    """As the camera sees them, which is how the paper's parameters carry the head's pose."""
    x, y = points[..., 0], points[..., 1]
    areas = np.abs((x * y[:, _NEXT] - y * x[:, _NEXT]) @ _OUTLINES) / 2
    lengths = np.hypot(segments[..., 0], segments[..., 1])
    return np.concatenate([areas / lengths[:, -1:] ** 2, lengths[:, :-1] / lengths[:, -1:]], axis=1)


def _eye_turns(points: Floats, pupils: Floats, rotation: Floats, scale: Floats) -> Floats:
    """Zero where the tracker sees no pupils."""
    centres = (points[:, [36, 42], :2] + points[:, [39, 45], :2]) / 2
    shift = np.einsum("fei,fi->fe", pupils - centres, rotation[:, :2, 0]) / scale[:, None]
    return np.degrees(np.arcsin(np.clip(np.where(np.isnan(shift), 0, shift) / EYEBALL_RADIUS, -1, 1)))
