"""A whole session, judged: its levels over time, its fatigue trend and its summary."""

import math
import zlib
from collections import Counter
from dataclasses import dataclass, replace
from functools import cache
from itertools import groupby
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from drivelens.attention.levels.calibration import Calibration
from drivelens.attention.levels.explanation import Backdrop, Verdict, backdrop_of, judge, verdict_times
from drivelens.attention.levels.fatigue import BLINKS_NEEDED, fatigue_level, fatigue_model
from drivelens.attention.levels.readiness import learned_from_simulation, readiness_model
from drivelens.attention.levels.recordings import LEVELS
from drivelens.attention.levels.wording import FATIGUE
from drivelens.attention.watching.alerts import UNJUDGED_S
from drivelens.attention.watching.blinks import BLINKS_NEED_FPS
from drivelens.attention.watching.measures import State
from drivelens.attention.watching.session import SAMPLE_HZ, Session
from drivelens.spans import Span

MAX_FATIGUE_POINTS = 12
WORTH_SAYING_S = 1.0


@dataclass(frozen=True)
class Judgement:
    """What the models made of a session. It is saved with it, so that later lessons and models change nothing."""

    times_s: list[float]
    verdicts: list[Verdict | None]
    fatigue: list[Span]
    backdrop: Backdrop
    lessons: int
    from_simulation: bool  # the general model learned from simulated faces

    def to_bytes(self) -> bytes:
        return zlib.compress(_json().dump_json(self))

    @staticmethod
    def from_bytes(content: bytes) -> "Judgement":
        return _json().validate_json(zlib.decompress(content))


@cache
def _json() -> TypeAdapter[Judgement]:
    return TypeAdapter(Judgement)


@dataclass(frozen=True, eq=False)
class Report:
    session: Session
    judgement: Judgement

    @property
    def verdicts(self) -> list[Verdict | None]:
        return self.judgement.verdicts

    @property
    def levels(self) -> list[Span]:
        """Each stretch at one level."""
        levels = [verdict.stated_level if verdict else None for verdict in self.verdicts]
        return _stretches(levels, [0.0, *self.judgement.times_s])

    @property
    def level_shares(self) -> dict[str, float]:
        """Of the time in view and under way. Empty if the eyes could never be judged."""
        under_way = self.session.under_way
        verdicts = [verdict for verdict in self.verdicts if verdict and under_way[round(verdict.time_s * SAMPLE_HZ)]]
        counts = Counter(verdict.stated_level for verdict in verdicts)
        judged = any(verdict.eyes_seen for verdict in verdicts)
        return {level: counts[level] / len(verdicts) for level in LEVELS if judged}

    @property
    def cautions(self) -> list[str]:
        """What could not be seen, so that no absence of findings reads as good news."""
        session, said = self.session, []
        if not session.observed_s:
            said.append("No face was found, so nothing is known about the driver. Aim the camera at their whole face.")
        if (unwatched_s := session.seconds_in(State.NOT_WATCHED)) >= WORTH_SAYING_S:
            said.append(
                f"Nothing was recorded for {unwatched_s:.0f} of the {session.duration_s:.0f} seconds, because the "
                "camera was paused or covered, or its pictures came too slowly."
            )
        if session.frame_rate and session.frame_rate < BLINKS_NEED_FPS:
            said.append(
                f"Blinks and fatigue were not measured: they need {BLINKS_NEED_FPS:.0f} frames a second, and this "
                f"recording has {math.floor(10 * session.frame_rate) / 10:g}. Short glances may have been missed too."
            )
        hidden_s = session.seconds_in(State.EYES_NOT_VISIBLE)
        at_a_stretch = any(s.end_s - s.start_s >= UNJUDGED_S for s in session.stretches_in(State.EYES_NOT_VISIBLE))
        if at_a_stretch or hidden_s >= max(WORTH_SAYING_S, session.observed_s / 10):
            said.append(
                f"The eyes were not clearly visible for {hidden_s:.0f} of the {session.observed_s:.0f} seconds with a "
                "face in view, so they may have been closed. Sunglasses, glare, hair, blur or poor light can hide them."
            )
        return said

    def as_json(self) -> dict[str, Any]:
        session, perclos = self.session, float(self.session.samples["perclos"].max())
        spans = {"episodes": session.episodes, "alerts": session.alerts}
        spans |= {"levels": self.levels, "fatigue": self.judgement.fatigue}
        return {
            "duration_s": session.duration_s,
            "observed_s": session.observed_s,
            "inattentive_s": session.inattentive_s,
            "highest_perclos": None if np.isnan(perclos) else round(perclos, 3),
            "cautions": self.cautions,
        } | {
            name: [{"kind": s.kind, "start_s": round(s.start_s, 3), "end_s": round(s.end_s, 3)} for s in each]
            for name, each in spans.items()
        }

    def as_text(self) -> str:
        session = self.session
        levels = ", ".join(f"{level} {share:.0%}" for level, share in self.level_shares.items())
        lines = [
            f"A face was in view for {session.observed_s:.1f} of {session.duration_s:.1f} s.",
            f"Time at each attention level: {levels or 'too little was seen to tell'}.",
            f"Blinks: {len(session.blinks) if session.shows_blinks else 'not counted'}. Alerts: {len(session.alerts)}.",
            *(f"Fatigue at the end: {FATIGUE[span.kind]}." for span in self.judgement.fatigue[-1:]),
            *self.cautions,
        ]
        notable = [span for span in session.episodes if span.kind != "blink"]
        return "\n".join(lines + [f"{s.start_s:8.1f} to {s.end_s:6.1f} s  {s.kind.replace('_', ' ')}" for s in notable])


def report_of(session: Session, calibration: Calibration | None = None) -> Report:
    """A session that already holds its judgement keeps it."""
    if session.judgement:
        return Report(session, Judgement.from_bytes(session.judgement))
    model, rows = readiness_model(), verdict_times(session)
    model = calibration.adapt(model) if calibration else model
    times_s, verdicts = (rows / SAMPLE_HZ).tolist(), judge(session.samples, rows, model)
    origin = len(calibration or ()), learned_from_simulation()
    return Report(session, Judgement(times_s, verdicts, _fatigue(session), backdrop_of(model), *origin))


def judged(session: Session, calibration: Calibration | None) -> Session:
    """With its levels fixed, so that it is shown from now on as it is shown today."""
    if session.judgement:
        return session
    return replace(session, judgement=report_of(session, calibration).judgement.to_bytes())


def _fatigue(session: Session) -> list[Span]:
    """Each stretch shows what the blinks up to its start said."""
    blinks = session.blinks
    if len(blinks) < BLINKS_NEEDED or not session.shows_blinks:
        return []
    counts = np.unique(np.linspace(BLINKS_NEEDED, len(blinks), MAX_FATIGUE_POINTS).round().astype(int))
    edges = [*(blinks[count - 1].time_s for count in counts), session.duration_s]
    return _stretches([fatigue_level(blinks[:count], fatigue_model()) for count in counts], edges)


def _stretches(levels: list[str | None], edges_s: list[float]) -> list[Span]:
    """Each level lasts from its edge to the next. Neighbours that agree are joined."""
    runs = (list(indices) for _, indices in groupby(range(len(levels)), levels.__getitem__))
    return [Span(level, edges_s[run[0]], edges_s[run[-1] + 1]) for run in runs if (level := levels[run[0]])]
