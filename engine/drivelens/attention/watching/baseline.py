"""The driver's own neutral pose and open eye, learned while watching and kept within bounds."""

import math
from collections import deque
from statistics import fmean

import numpy as np

from drivelens.attention.faces.geometry import PARAMETERS, Reading

SAMPLE_EVERY_S = 0.2
MEMORY_S = 300.0
SETTLE_S = 3.0  # for this long, wherever the driver looks is taken for the road
RELEARN_SAMPLES = 15  # once settled, the medians are taken again after this many new samples
STRAY_DEG = 20.0
STRAY_SAMPLE_EVERY_S = 4.0  # a pose far from neutral counts so little that only a moved camera shifts the baseline
MAX_YAW_DEG, MAX_PITCH_DEG = 45.0, 25.0  # no camera is mounted further off the line of sight
RESTING_MOUTH = 0.08  # wider than this, the driver is talking or yawning

# From lid to lid, over the distance between the outer eye corners. The floor keeps drooping lids from becoming "open".
NARROWEST_OPEN_EYE, WIDEST_OPEN_EYE = 0.06, 0.13
OPEN_EYE_PERCENTILE = 75
TRUSTED_AFTER_S = 20.0
MAX_NARROWING = 0.92  # of the widest trusted baseline: growing tired must not move it
WIDEST_RESTING_MOUTH = 0.68  # so that a driver who starts out laughing does not make that their resting face

PUPIL_EVERY_S, PUPIL_MEMORY_S = 0.1, 60.0  # shorter than the rest, since the light changes
PUPIL_PERCENTILE = 98  # so that a driver whose eyes are mostly shut is still compared with their open ones
POSTURE_MEMORY_S = 20.0  # people slide down in their seats
_OWN = 6  # a sample's columns before the paper's parameters


class Baseline:
    def __init__(self) -> None:
        self._samples = np.empty((round(MEMORY_S / SAMPLE_EVERY_S), _OWN + len(PARAMETERS)), np.float32)  # a ring
        self._count = 0
        self._sampled_s = self._strayed_s = -math.inf
        self._narrowest = NARROWEST_OPEN_EYE
        self.yaw = self.pitch = self.gaze = 0.0
        self.open_eye, self.mouth_width = NARROWEST_OPEN_EYE, WIDEST_RESTING_MOUTH
        self.parameters = np.zeros(len(PARAMETERS))
        self.nose_y = self.pupil = self.detail = math.nan  # the detail of the pictures that showed that pupil
        self._pupils: deque[tuple[float, float]] = deque(maxlen=round(PUPIL_MEMORY_S / PUPIL_EVERY_S))
        self._pupil_s = -math.inf

    @property
    def is_settled(self) -> bool:
        return self._count * SAMPLE_EVERY_S >= SETTLE_S

    def learn(self, time_s: float, reading: Reading) -> None:
        """From the next frame of a live camera."""
        self._learn_pupil(time_s, reading)
        if not self._is_due(time_s, reading):
            return
        if self.is_settled and math.hypot(reading.yaw - self.yaw, reading.pitch - self.pitch) > STRAY_DEG:
            if time_s - self._strayed_s < STRAY_SAMPLE_EVERY_S:
                return
            self._strayed_s = time_s
        self._add(time_s, reading)
        if not self.is_settled or self._count % RELEARN_SAMPLES == 0:
            self._estimate()

    def preview(self, frames: list[tuple[float, Reading | None]]) -> None:
        """From a recording's opening, taken whole, since it may well begin with the driver looking away."""
        for time_s, reading in frames:
            if reading:
                self._learn_pupil(time_s, reading)
            if reading and self._is_due(time_s, reading):
                self._add(time_s, reading)
        if self._count:
            self._estimate()

    def recentre(self) -> None:
        """Learns the pose anew. The open eye keeps its floor, or a tired driver could re-centre the alerts away."""
        self._count = 0

    def _learn_pupil(self, time_s: float, reading: Reading) -> None:
        ahead = not self.is_settled or abs(reading.yaw - self.yaw) < STRAY_DEG
        if time_s - self._pupil_s >= 0.9 * PUPIL_EVERY_S and ahead and reading.clear and not math.isnan(reading.pupil):
            self._pupils.append((reading.pupil, reading.detail))
            plainest = sorted(self._pupils)[len(self._pupils) * PUPIL_PERCENTILE // 100 :]
            self._pupil_s, self.pupil, self.detail = time_s, plainest[0][0], fmean(detail for _, detail in plainest)

    def _is_due(self, time_s: float, reading: Reading) -> bool:
        waited = time_s - self._sampled_s >= 0.9 * SAMPLE_EVERY_S  # frame times jitter
        return waited and (reading.mouth < RESTING_MOUTH or not self._count)

    def _add(self, time_s: float, reading: Reading) -> None:
        eye = 0.0 if reading.eyes_covered else reading.eye
        row = self._samples[self._count % len(self._samples)]
        row[:_OWN] = eye, reading.yaw, reading.pitch, reading.gaze, reading.mouth_width, reading.nose_y
        row[_OWN:] = reading.parameters
        self._sampled_s, self._count = time_s, self._count + 1

    def _estimate(self) -> None:
        samples = self._samples[: self._count]
        strays = np.hypot(*(samples[:, 1:3] - np.median(samples[:, 1:3], axis=0)).T)
        ahead = samples[strays <= max(STRAY_DEG, strays.min())]
        medians = np.sort(ahead, axis=0)[len(ahead) // 2]
        _, yaw, pitch, self.gaze, mouth_width = medians[:5].tolist()
        self.yaw = min(max(yaw, -MAX_YAW_DEG), MAX_YAW_DEG)
        self.pitch = min(max(pitch, -MAX_PITCH_DEG), MAX_PITCH_DEG)
        self.mouth_width, self.parameters = min(mouth_width, WIDEST_RESTING_MOUTH), medians[_OWN:]
        latest = np.arange(max(self._count - round(POSTURE_MEMORY_S / SAMPLE_EVERY_S), 0), self._count)
        self.nose_y = float(np.median(self._samples[latest % len(self._samples), 5]))
        eyes = np.sort(ahead[ahead[:, 0] > NARROWEST_OPEN_EYE / 2, 0])
        widest = float(eyes[len(eyes) * OPEN_EYE_PERCENTILE // 100]) if len(eyes) else 0.0
        self.open_eye = min(max(widest, self._narrowest), WIDEST_OPEN_EYE)
        if len(eyes) * SAMPLE_EVERY_S >= TRUSTED_AFTER_S:
            self._narrowest = max(self._narrowest, MAX_NARROWING * self.open_eye)
