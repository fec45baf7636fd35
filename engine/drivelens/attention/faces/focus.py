"""How much fine detail a face shows. Blur fades a pupil as closing does, but it fades the rest of the face too."""

import math

import cv2
import numpy as np

from drivelens.arrays import Floats
from drivelens.attention.faces.face import Picture, cut_out, map_from
from drivelens.attention.faces.seat import Box

EYES_APART = 48  # pixels between the outer eye corners, which makes an iris 6 wide
CROP = 64  # from the brows to the mouth
_FACE_COLUMNS, _EYE_ROWS = slice(6, 58), slice(14, 22)
_CENTRE_BELOW_EYES = 0.3  # of the distance between their outer corners
_STEP = 2
SMOOTH = 0.25  # a smooth surface bends this much over one step, against two


def see_detail(picture: Picture, points: Floats) -> float:
    """Detail the size of a pupil against detail twice as large, so light and contrast do not change it.

    It is 0 in a complete blur. A smear runs one way, so the worse of across and down counts.
    """
    (x, y, _), (across, down, _) = (points[36] + points[45]) / 2, points[45] - points[36]
    size, angle = CROP / EYES_APART * math.dist(points[36], points[45]), math.atan2(down, across)
    box = Box(x - _CENTRE_BELOW_EYES * down, y + _CENTRE_BELOW_EYES * across, size, angle)
    grey = cv2.cvtColor(cut_out(picture, map_from(box, CROP), CROP), cv2.COLOR_BGR2GRAY)
    face = grey[:, _FACE_COLUMNS].astype(np.float32)
    face[_EYE_ROWS] = np.nan  # or closing them would pass for a blur
    smoothed = face[1:] + face[:-1], (face[:, 1:] + face[:, :-1]).T
    return max(min(_bend(rows, _STEP) / _bend(rows, 2 * _STEP) for rows in smoothed) - SMOOTH, 0)


def _bend(rows: Picture, step: int) -> float:
    """The typical second difference down the rows. Only what adjacent columns share counts, to lessen noise."""
    bends = rows[2 * step :] + rows[: -2 * step] - 2 * rows[step:-step]
    shared = bends[:, 1:] * bends[:, :-1]
    seen = shared[~np.isnan(shared)]
    return math.sqrt(max(float(seen.sum()) / seen.size, 1e-6))
