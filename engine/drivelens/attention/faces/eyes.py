"""What the pixels about the eyes show: a pupil, glare or sunglasses. The points alone cannot tell."""

import math

import cv2
import numpy as np

from drivelens.arrays import Floats
from drivelens.attention.faces.face import Picture, cut_out, map_from
from drivelens.attention.faces.pose import RIGID, RIGID_CENTRE, orientation
from drivelens.attention.faces.seat import Box

# Two patches of the average face: under the eye, which a lens covers and a lid does not, and the cheek below.
_UNDER_EYE = [(x, y, -0.08) for x in (0.26, 0.32, 0.38, 0.44) for y in (0.11, 0.15, 0.19)]
_CHEEK = [(x, y, -0.12) for x in (0.30, 0.35, 0.40, 0.45) for y in (0.46, 0.50, 0.54)]
_PATCHES = np.array([_UNDER_EYE, _CHEEK])
LENS_BRIGHTNESS = 0.45  # sunglasses pass under 43% of light, and skin behind them is dimmed twice
MIRROR_TINT = 0.35  # summed difference in the shares of blue, green and red; shade on skin gives half of this
SENSOR_BLACK = 8.0  # added to each colour, so that noise in the dark is not read as a difference

CROP = 48  # pixels across two thirds of the distance between the outer eye corners, which makes an iris 9 wide
_BESIDE, _ABOVE = 8, 7  # pixels from a pupil to just outside its iris
_PUPIL_ROWS, _PUPIL_COLUMNS = (19, 27), (17, 31)
GLARE = 1.35  # times as bright as the skin: a lamp or a window, mirrored in a lens
_THINNEST = np.ones((2, 2), np.uint8)  # darkness thinner than this is a lash
_SLANT = np.ones((3, 1), np.uint8)  # a rim or a lid curves, so it is looked for a little higher and lower too


def without_haze(picture: Picture) -> Picture:
    """Sun on a lens adds light everywhere, which fades a pupil as closing does. The darkest spot shows how much."""
    haze = int(picture[::8, ::8].min())
    return cv2.subtract(picture, np.full_like(picture, haze)) if haze else picture


def see_pupil(picture: Picture, points: Floats, first: int) -> tuple[float, bool]:
    """How plainly a pupil shows in the eye whose points start at `first`, and whether glare lies on that eye.

    A pupil is darker than all four of its sides. Lashes and the rims of spectacles are lines, so they are not.
    The result is a share of the skin's brightness, which dim light does not change.
    """
    start, end = points[first], points[first + 3]
    size = 2 / 3 * math.dist(points[36], points[45])
    box = Box((start[0] + end[0]) / 2, (start[1] + end[1]) / 2, size, math.atan2(end[1] - start[1], end[0] - start[0]))
    grey = cv2.cvtColor(cut_out(picture, map_from(box, CROP), CROP), cv2.COLOR_BGR2GRAY)
    around = np.sort(grey[12:36:2, 8:40:2], axis=None)
    skin = int(around[len(around) * 7 // 10])
    smooth = cv2.blur(cv2.dilate(np.minimum(grey, skin), _THINNEST).astype(np.float32), (5, 3))
    (top, bottom), (left, right) = _PUPIL_ROWS, _PUPIL_COLUMNS
    slanted = cv2.erode(smooth, _SLANT)
    middle = smooth[top:bottom, left:right]
    sides = [smooth[top + down : bottom + down, left:right] for down in (-_ABOVE, _ABOVE)]
    sides += [slanted[top:bottom, left + across : right + across] for across in (-_BESIDE, _BESIDE)]
    brightness = skin + SENSOR_BLACK / 2
    contrast = max(float((np.minimum.reduce(sides) - middle).max()), 0) / brightness
    return contrast, bool(grey[18:30, 14:34].max() > GLARE * brightness)


def wears_sunglasses(picture: Picture, points: Floats, nearer_side: int) -> bool:
    rotation, scale = orientation(points)
    places = (_PATCHES * [nearer_side, 1, 1] - RIGID_CENTRE) @ rotation[:2].T * scale + points[RIGID, :2].mean(axis=0)
    pixels = np.clip(places.astype(int), 0, [picture.shape[1] - 1, picture.shape[0] - 1])
    lens, cheek = np.sort(picture[pixels[..., 1], pixels[..., 0]], axis=1)[:, len(_CHEEK) // 2] + SENSOR_BLACK
    tint = np.abs(lens / lens.sum() - cheek / cheek.sum()).sum()
    return bool(lens.sum() < LENS_BRIGHTNESS * cheek.sum() or tint > MIRROR_TINT)
