"""Watches one driver, a frame at a time. The camera, a video and a simulation all take this path."""

import math
from array import array
from collections import deque
from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd

from drivelens.attention.faces.geometry import PARAMETERS, HandPlace, Reading
from drivelens.attention.watching.alerts import Alert, AlertPolicy
from drivelens.attention.watching.baseline import Baseline
from drivelens.attention.watching.episodes import EpisodeFinder
from drivelens.attention.watching.measures import Measures, State, measure
from drivelens.attention.watching.session import COLUMNS, NO_OUTLINE, SAMPLE_HZ, Session, Source, outline_of
from drivelens.spans import Span

Frame = tuple[float, Reading | None]  # seconds from the start, and the face if one was seen

PERCLOS_S, PERCLOS_CLOSED = 60.0, 0.2  # the share of the last minute with the eyes at least 80% closed
PERCLOS_NEEDS_S = 10.0
COVER_MEMORY_S, COVERED_SHARE = 2.0, 0.2
UNCLEAR_FOR_S = 0.3
PREVIEW_S = 60.0
MAX_FRAME_GAP_S = 1.5  # nothing is assumed about a longer time without frames
_NO_PARAMETERS = [math.nan] * len(PARAMETERS)


class Moment(NamedTuple):
    state: State
    measures: Measures
    perclos: float
    alert: Alert | None


class Monitor:
    def __init__(self, baseline: Baseline, at_desk: bool = False) -> None:
        self.baseline, self.at_desk = baseline, at_desk
        self.finder = EpisodeFinder(baseline)
        self._policy = AlertPolicy()
        self._alerts: list[Span] = []
        self._alerting = False
        self._samples = array("f")
        self._outlines = bytearray()
        self._count, self._frames, self._time_s = 0, 0, 0.0
        self._unclear_since_s = math.inf
        self._lids: deque[float] = deque()  # the openness in each sample of the last minute
        self._closed = self._seen = 0
        self._covered = math.nan  # the share of recent frames that showed sunglasses

    def watch(self, time_s: float, reading: Reading | None) -> Moment:
        """Times must rise."""
        self.wait_until(time_s)
        reading = self._believed(reading, time_s)
        reading = reading and self._with_steady_cover(reading, time_s - self._time_s)
        self._time_s, self._frames = time_s, self._frames + 1
        finder = self.finder
        measures = measure(reading, self.baseline, self.at_desk) if reading else Measures()
        measures = finder.update(time_s, measures, reading)
        call_s = finder.lasted_s("phone")
        alert = self._policy.update(time_s, finder.state, finder.lasted_s("eyes_closed"), call_s)
        self._log(time_s, alert)
        self._sample_until(time_s + 1e-6, [finder.state, alert.stage if alert else 0, call_s >= 0], measures, reading)
        return Moment(finder.state, measures, self._perclos, alert)

    def samples(self, last_s: float = math.inf) -> pd.DataFrame:
        rows = round(min(last_s * SAMPLE_HZ, self._count))
        values = np.asarray(self._samples[(self._count - rows) * len(COLUMNS) :])
        return pd.DataFrame(values.reshape(rows, len(COLUMNS)), columns=COLUMNS)

    def session(self, source: Source) -> Session:
        outlines = np.frombuffer(bytes(self._outlines), np.uint8).reshape(-1, *NO_OUTLINE.shape)
        episodes, blinks = self.finder.episodes, list(self.finder.blinks)
        return Session(source, self.samples(), episodes, list(self._alerts), blinks, self._frames, outlines)

    def wait_until(self, time_s: float) -> None:
        """No frame came before that time. A long wait is marked as not watched: it raises no alert, nor counts."""
        if time_s - self._time_s <= MAX_FRAME_GAP_S:
            return
        self.finder.interrupt()
        self._policy, self._alerting = AlertPolicy(), False
        self._sample_until(time_s - 1 / SAMPLE_HZ, [State.NOT_WATCHED, 0, False], Measures(), None)
        self._time_s = time_s

    def _sample_until(self, time_s: float, signs: list[int], measures: Measures, reading: Reading | None) -> None:
        while self._count <= time_s * SAMPLE_HZ:
            self._count_lids(math.nan if signs[0] == State.EYES_NOT_VISIBLE else measures.eye_openness)
            parameters = (reading.parameters - self.baseline.parameters).tolist() if reading else _NO_PARAMETERS
            self._samples.extend([*signs, self._perclos, *measures, *parameters])
            if self._count % SAMPLE_HZ == 0:
                self._outlines += (outline_of(reading.points) if reading else NO_OUTLINE).tobytes()
            self._count += 1

    def _believed(self, reading: Reading | None, time_s: float) -> Reading | None:
        """The back of a head passes for a half-hidden face now and then, so such a face must last to count."""
        unclear = reading and not reading.clear and reading.hand == HandPlace.ELSEWHERE
        self._unclear_since_s = min(self._unclear_since_s, time_s) if unclear else math.inf
        return None if unclear and time_s - self._unclear_since_s < UNCLEAR_FOR_S else reading

    def _with_steady_cover(self, reading: Reading, step_s: float) -> Reading:
        """Reflections come and go in a lens, and shadows on a face; sunglasses stay."""
        if math.isnan(self._covered):
            self._covered = reading.eyes_covered
        self._covered += (reading.eyes_covered - self._covered) * min(step_s / COVER_MEMORY_S, 1)
        covered = self._covered > COVERED_SHARE
        return reading if covered == reading.eyes_covered else reading._replace(eyes_covered=covered)

    @property
    def _perclos(self) -> float:
        return self._closed / self._seen if self._seen >= PERCLOS_NEEDS_S * SAMPLE_HZ else math.nan

    def _count_lids(self, openness: float) -> None:
        self._lids.append(openness)
        expired = self._lids.popleft() if len(self._lids) > PERCLOS_S * SAMPLE_HZ else math.nan
        self._closed += (openness <= PERCLOS_CLOSED) - (expired <= PERCLOS_CLOSED)
        self._seen += math.isnan(expired) - math.isnan(openness)

    def _log(self, time_s: float, alert: Alert | None) -> None:
        if alert:
            goes_on = self._alerting and self._alerts[-1].kind == alert.cause
            self._alerts.append(Span(alert.cause, self._alerts.pop().start_s if goes_on else time_s, time_s))
        self._alerting = alert is not None


def watch_recording(frames: Iterable[Frame], source: Source, at_desk: bool = False) -> Session:
    """Reads a minute ahead for the baseline, and then keeps no frames."""
    rest, opening = iter(frames), []
    for frame in rest:
        opening.append(frame)
        if frame[0] >= PREVIEW_S:
            break
    monitor = Monitor(Baseline(), at_desk)
    monitor.baseline.preview(opening)
    for time_s, reading in chain(opening, rest):
        if reading:
            monitor.baseline.learn(time_s, reading)
        monitor.watch(time_s, reading)
    return monitor.session(source)
