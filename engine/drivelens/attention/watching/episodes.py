"""Turns readings, one frame at a time, into a state and into episodes: blinks, closures, yawns, glances and calls."""

import math

from drivelens.attention.faces.geometry import Reading
from drivelens.attention.watching.baseline import Baseline
from drivelens.attention.watching.blinks import LONGEST_BLINK_S, Blink, BlinkFinder
from drivelens.attention.watching.gestures import Call, Yawn
from drivelens.attention.watching.lids import Eyes, Lids
from drivelens.attention.watching.measures import GAPING, ROAD_ASIDE_DEG, Measures, State, is_smiling
from drivelens.spans import Span

SHORTEST_S = {"eyes_closed": LONGEST_BLINK_S, "look_away": 0.5, "yawn": 2.0, "no_face": 1.0, "phone": 1.5}
DROPOUT_S = 0.5  # a tracker may lose a face for this long without anything having changed
TURNED_OUT_OF_SIGHT_S = 3.0  # a face that is lost in mid-turn is still looking away
MID_TURN = 0.6  # of the way to the edge of the road's zone
BACK_ON_ROAD = 0.85  # of the zone's edge: a head that rests on the edge makes one glance, not twenty
LOWERED_DEG = 30.0  # about where the upper lid comes down over the pupil


class EpisodeFinder:
    def __init__(self, baseline: Baseline) -> None:
        self.state = State.NO_FACE
        self.blinks: list[Blink] = []
        self._baseline = baseline
        self._ended: list[Span] = []
        self._under_way: dict[str, Span] = {}
        self._blink_finder, self._lids, self._yawn, self._call = BlinkFinder(), Lids(), Yawn(), Call()
        self._time_s, self._seen_s = 0.0, -math.inf
        self._side = self._off_road = 0.0
        self._yawned = False

    @property
    def episodes(self) -> list[Span]:
        """In order of time, with those still under way."""
        blinks = [Span("blink", blink.time_s, blink.time_s + blink.duration) for blink in self.blinks]
        spans = [*self._ended, *filter(self._counts, self._under_way.values()), *blinks]
        return sorted(spans, key=lambda span: span.start_s)

    @property
    def is_yawning(self) -> bool:
        return self._yawn.is_sure

    def lasted_s(self, kind: str) -> float:
        """How long that episode has been under way. NaN when it is not."""
        span = self._under_way.get(kind)
        return span.end_s - span.start_s if span else math.nan

    def update(self, time_s: float, measures: Measures, reading: Reading | None) -> Measures:
        """Sets `state`, and gives back the measures as the pupils correct them."""
        step_s, self._time_s = time_s - self._time_s, time_s
        self._call.update(time_s, reading)
        self._set("phone", self._call.since_s < math.inf, self._call.since_s, self._call.until_s)
        if reading is None:
            self._unseen()
            return measures
        self._seen_s = time_s
        self._set("no_face", False)
        self._yawn.update(time_s, step_s, measures, reading)
        self._set("yawn", self._yawn.since_s < math.inf, self._yawn.since_s, self._yawn.until_s)
        self._yawned = self._yawn.is_sure
        if self._yawned and measures.look_down < 0:  # a yawn tips the head back
            measures = measures._replace(look_down=0.0)
        squinting = is_smiling(reading, self._baseline) or measures.mouth_opening > GAPING
        eyes = self._lids.update(time_s, measures.eye_openness, reading, self._baseline, squinting)
        if self._lids.smeared:
            measures = measures._replace(eye_openness=math.nan)
        if eyes == Eyes.LOWERED:
            measures = measures._replace(eye_openness=math.nan, look_down=max(measures.look_down, LOWERED_DEG))
        if blink := self._blink_finder.update(time_s, step_s, measures.eye_openness):
            self.blinks.append(blink)
        self._follow_eyes(eyes, measures)
        return measures._replace(eye_openness=self._lids.openness) if eyes == Eyes.CLOSED else measures

    def interrupt(self) -> None:
        """Frames have stopped coming. Whatever was under way ends with the last of them."""
        for kind in list(self._under_way):
            self._set(kind, False)
        self._forget_face()
        self.state, self._call = State.NOT_WATCHED, Call()

    def _follow_eyes(self, eyes: Eyes, measures: Measures) -> None:
        shut_s = self._lids.since_s
        if eyes == Eyes.CLOSED and self._under_way.get("look_away", Span("", -1, -1)).start_s == shut_s:
            del self._under_way["look_away"]  # what seemed a look down was this closure
        if eyes == Eyes.LOWERED and self.lasted_s("eyes_closed") < SHORTEST_S["eyes_closed"]:
            del self._under_way["eyes_closed"]  # or the wait for a slow camera's next frame would make it count
        self._set("eyes_closed", eyes == Eyes.CLOSED, shut_s)
        away = self._looks_away(measures, shut_s if eyes == Eyes.LOWERED else self._time_s)
        ahead = State.EYES_NOT_VISIBLE if eyes == Eyes.UNKNOWN else State.ON_ROAD
        self.state = State.EYES_CLOSED if eyes == Eyes.CLOSED else State.LOOKING_AWAY if away else ahead

    def _unseen(self) -> None:
        turned = self.state == State.LOOKING_AWAY or self._off_road > MID_TURN
        if turned and self._time_s - self._seen_s <= TURNED_OUT_OF_SIGHT_S:
            self._set("eyes_closed", False)
            self._set("look_away", True)
            self.state = State.LOOKING_AWAY
            return
        self._set("no_face", True)
        if self._time_s - self._seen_s > DROPOUT_S:
            for kind in "eyes_closed", "look_away", "yawn":
                self._set(kind, False)
            self._forget_face()
            self.state = State.NO_FACE

    def _forget_face(self) -> None:
        self._blink_finder, self._lids, self._yawn = BlinkFinder(), Lids(), Yawn()
        self._seen_s, self._off_road = -math.inf, 0.0

    def _looks_away(self, measures: Measures, since_s: float) -> bool:
        if measures.look_aside > ROAD_ASIDE_DEG:
            if measures.yaw * self._side < 0:  # a sweep from one side to the other is two glances
                self._set("look_away", False)
            self._side = measures.yaw
        self._off_road = measures.off_road
        away = self._off_road > (BACK_ON_ROAD if "look_away" in self._under_way else 1)
        self._side *= away
        self._set("look_away", away, since_s)
        return away

    def _set(self, kind: str, on: bool, since_s: float = math.inf, until_s: float = math.inf) -> None:
        """An episode begins and goes on until the present frame, unless earlier times are given."""
        last = self._under_way.pop(kind, None)
        span = Span(kind, last.start_s if last else min(since_s, self._time_s), min(until_s, self._time_s))
        if on:
            self._under_way[kind] = span
        elif last and self._counts(span):
            self._ended.append(span)

    def _counts(self, span: Span) -> bool:
        return span.end_s - span.start_s >= SHORTEST_S[span.kind] and (span.kind != "yawn" or self._yawned)
