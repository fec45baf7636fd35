"""Whether the eyes are open, closed or lowered, from two witnesses: the gap between the lids, and the pupil.

Behind spectacles a tracker draws open lids on shut eyes, but the pupil is gone. In a look down it draws shut lids,
but the pupil is still there. Blur misleads both, so neither counts in a picture that is much less sharp than those in
which it showed open eyes.
"""

import math
from collections import deque
from enum import Enum, auto
from statistics import fmean, median

from drivelens.attention.faces.geometry import Reading
from drivelens.attention.watching.baseline import Baseline
from drivelens.attention.watching.measures import CLOSED_BELOW

REOPENED_ABOVE = 0.5
BLINK_S, SLOW_BLINK_S = 0.5, 0.9
SQUINT_S = 3.0  # people narrow their eyes to yawn, laugh or look down, but not for this long

STEADY_S = 0.3  # a pupil is a few pixels, so it is taken as the median of this long
FAINTEST_PUPIL, SURE_PUPIL = 0.13, 0.17  # below the first, open lids cannot be believed until it is back at the second
PLAIN_PUPIL = 0.35  # no pupil needs to show more plainly than this, however it did in better light
PUPIL_GONE, PUPIL_THERE = 0.28, 0.58  # shares of the driver's own; between them, the two witnesses are weighed together
HALF_GONE = 0.6  # of the way between those two: neither shut nor surely open
LIDS_AGREE_BELOW = 0.7
PUPIL_ALONE_S = 2.0  # a glance aside or a shadow can hide a pupil for a moment
PUPIL_FADED_S = 3.0  # open eyes lost a known pupil for at most 1.6 s in the cabin clips
NARROWED_BELOW = 0.9  # lids as wide as ever over a faded pupil mean that the light has changed
LASHES = 0.15  # the most that a shut eye shows
LOWERED_SHARE = 0.43  # of the driver's own pupil, still showing under lowered lids

BLURRED_BELOW = 0.7  # of the face's detail; a pupil fades by about as much
USUAL_DETAIL = 0.22  # stands in for the driver's own, until a pupil has been seen
OPEN_LIDS_MEMORY_S = 1.0


class Eyes(Enum):
    OPEN = auto()
    CLOSED = auto()
    LOWERED = auto()
    UNKNOWN = auto()


class _FadingPupil:
    """A pupil that never showed strongly cannot fall far, so how long it has been faint counts instead."""

    def __init__(self) -> None:
        self._gaps: deque[tuple[float, float]] = deque()  # recent times and gaps, while it has been faint
        self._since_s = math.inf

    def update(self, time_s: float, gap: float, faint: bool) -> float:
        """Since when that has shown the eyes to be closed. Infinite while it has not."""
        if not faint or (self._since_s == math.inf and gap < LIDS_AGREE_BELOW):  # lower lids are evidence of their own
            self._gaps.clear()
            self._since_s = math.inf
        else:
            self._gaps.append((time_s, gap))
            if time_s - self._gaps[0][0] >= PUPIL_FADED_S:
                first_s, _ = self._gaps.popleft()
                narrowed = fmean(gap for _, gap in self._gaps) < NARROWED_BELOW
                self._since_s = min(self._since_s, first_s) if narrowed else math.inf
        return self._since_s


class _OpenLids:
    """A smear can draw an open eye as a line. Lids are believed in a blur only if they were seen open in it."""

    def __init__(self) -> None:
        self._detail = self._time_s = math.nan

    def vouch_for(self, time_s: float, gap: float, detail: float, own_detail: float) -> bool:
        step_s, self._time_s = time_s - self._time_s, time_s
        if math.isnan(self._detail):
            self._detail = own_detail
        elif gap >= LIDS_AGREE_BELOW:
            self._detail += (detail - self._detail) * min(step_s / OPEN_LIDS_MEMORY_S, 1)
        return gap >= LIDS_AGREE_BELOW or not detail < BLURRED_BELOW * self._detail


class Lids:
    def __init__(self) -> None:
        self.since_s = math.inf  # when the eyes closed or were lowered, or when a squint stopped explaining it
        self._shut_s = math.inf
        self.openness = math.nan  # by both witnesses
        self.smeared = False  # the gap between the lids cannot be believed
        self._recent: deque[tuple[float, Reading]] = deque()
        self._while_shut: list[tuple[float, float]] = []  # the gap and the contrast
        self._unsure_since_s = math.inf
        self._asleep = False
        self._fading, self._open_lids = _FadingPupil(), _OpenLids()

    def update(self, time_s: float, gap: float, reading: Reading, own: Baseline, squinting: bool) -> Eyes:
        """`gap` is a share of the driver's open eye, and NaN when the eyes are out of sight."""
        pupil, detail, glare = self._steady(time_s, reading)
        known = own.pupil >= SURE_PUPIL
        own_detail = own.detail if known else USUAL_DETAIL
        blurred = detail < BLURRED_BELOW * own_detail
        vouched = self._open_lids.vouch_for(time_s, gap, detail, own_detail)
        self.smeared = blurred and not (vouched or self._asleep)
        gap, hidden = math.nan if self.smeared else gap, glare or blurred
        there = _ramp(pupil / (min(own.pupil, PLAIN_PUPIL) if known else SURE_PUPIL), PUPIL_GONE, PUPIL_THERE)
        believed = not hidden and (known or gap < LIDS_AGREE_BELOW)  # a pupil never seen counts only under narrow lids
        self.openness = min(gap, 1) * there if believed and there < 1 else gap
        faded = known and pupil < FAINTEST_PUPIL and not (hidden or squinting or self._asleep or math.isnan(gap))
        if (faded_s := self._fading.update(time_s, gap, faded)) < math.inf:
            self.openness, self.since_s = 0.0, faded_s
            return Eyes.CLOSED
        if self.openness < (CLOSED_BELOW if self._shut_s == math.inf else REOPENED_ABOVE):
            self._shut_s = min(self._shut_s, time_s)
            self.since_s = time_s if squinting else min(self.since_s, time_s)
            return self._shut(time_s - self._shut_s, gap, 0 if glare else reading.pupil, own.pupil, squinting)
        self.since_s, self._shut_s, self._while_shut, self._asleep = math.inf, math.inf, [], False
        faint = pupil < (SURE_PUPIL if time_s - self._unsure_since_s > BLINK_S else FAINTEST_PUPIL)
        unconfirmed = faint or (believed and there < HALF_GONE)
        self._unsure_since_s = min(self._unsure_since_s, time_s) if unconfirmed else math.inf
        return Eyes.UNKNOWN if math.isnan(gap) or time_s - self._unsure_since_s > BLINK_S else Eyes.OPEN

    def _shut(self, lasted_s: float, gap: float, pupil: float, own_pupil: float, squinting: bool) -> Eyes:
        if self._asleep or lasted_s >= SQUINT_S:
            return Eyes.CLOSED
        self._while_shut.append((gap, pupil))
        gap, pupil = map(fmean, zip(*self._while_shut, strict=True))
        if squinting:
            return Eyes.OPEN
        lids_tell_below = LIDS_AGREE_BELOW if own_pupil >= SURE_PUPIL else REOPENED_ABOVE
        if gap > lids_tell_below and lasted_s < PUPIL_ALONE_S:
            unsure_s = max(lasted_s, self._shut_s + lasted_s - self._unsure_since_s)
            return Eyes.OPEN if unsure_s < BLINK_S else Eyes.UNKNOWN
        if lasted_s >= SLOW_BLINK_S and pupil > max(LASHES, LOWERED_SHARE * own_pupil):
            return Eyes.LOWERED
        self._asleep = lasted_s >= SLOW_BLINK_S
        return Eyes.CLOSED

    def _steady(self, time_s: float, reading: Reading) -> tuple[float, float, bool]:
        self._recent.append((time_s, reading))
        while self._recent[0][0] < time_s - STEADY_S:
            self._recent.popleft()
        pupils, details, glares = zip(*((one.pupil, one.detail, one.glare) for _, one in self._recent), strict=True)
        return median(pupils), median(details), 2 * sum(glares) >= len(glares)


def _ramp(value: float, zero_at: float, one_at: float) -> float:
    return min(max((value - zero_at) / (one_at - zero_at), 0), 1)
