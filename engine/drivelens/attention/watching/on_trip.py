"""A session beside the trip that it was recorded on: when the vehicle stood, and what the driver did meanwhile."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from drivelens.arrays import Floats, runs
from drivelens.attention.watching.measures import State
from drivelens.attention.watching.session import SAMPLE_HZ, Session
from drivelens.spans import Span

STANDING_SPEED = 0.5  # m/s; a parked receiver's speed wanders about this much
LONGEST_STEP_S = 10.0  # between two speeds of zero; in a longer step the vehicle could have moved
PARKED_S, PULLING_AWAY = 180.0, 3.0  # a trip that begins or ends below this many m/s was parked for that long beside it
BEFORE_EVENT_S = 6.0  # the time that studies of crashes look back over
SHORTEST_MENTION_S = 0.3

ACTIVITIES = {
    "on_road": "eyes on the road",
    "unjudged": "eyes not clearly visible",
    "phone": "a hand at the ear",
    "look_away": "eyes off the road",
    "eyes_closed": "eyes closed",
    "no_face": "face out of view",
    "standstill": "at a standstill",
}
_KINDS = list(ACTIVITIES)


def standstills(time: Floats, speed: Floats, duration_s: float) -> list[Span]:
    """Within a session of that length. `time` counts from the session's start. An unknown speed is no standstill."""
    still = np.abs(speed) < STANDING_SPEED
    starts, ends = runs(still[:-1] & still[1:] & (np.diff(time) <= LONGEST_STEP_S))
    edges = list(zip(time[starts].tolist(), time[ends].tolist(), strict=True))
    if len(time):
        edges[:0] = [(time[0] - PARKED_S, time[0])] * bool(speed[0] < PULLING_AWAY)
        edges += [(time[-1], time[-1] + PARKED_S)] * bool(speed[-1] < PULLING_AWAY)
    spans = (Span("standstill", float(max(start, 0)), float(min(end, duration_s))) for start, end in edges)
    return [span for span in spans if span.end_s > span.start_s]


def activities(session: Session, starts_at_s: float) -> list[Span]:
    """One of ACTIVITIES for all the time that was watched, on a clock at which the session starts at `starts_at_s`."""
    state = session.samples["state"].to_numpy()
    kinds = np.where(state == State.EYES_NOT_VISIBLE, _KINDS.index("unjudged"), 0)
    kinds[state == State.NO_FACE] = _KINDS.index("no_face")
    for kind in "phone", "look_away", "eyes_closed":  # the graver covers the lesser
        kinds[session.during(span for span in session.episodes if span.kind == kind)] = _KINDS.index(kind)
    kinds[session.during(session.standstills)] = _KINDS.index("standstill")
    kinds[state == State.NOT_WATCHED] = -1
    edges = np.flatnonzero(np.diff(kinds, prepend=-2, append=-2)).tolist()
    return [
        Span(_KINDS[kinds[start]], starts_at_s + start / SAMPLE_HZ, starts_at_s + end / SAMPLE_HZ)
        for start, end in pairwise(edges)
        if kinds[start] >= 0
    ]


def in_words_before(done: Sequence[Span], moment_s: float) -> str:
    """What the driver was doing just before a moment. Time that the camera missed is never called attentive."""
    moments = moment_s - (np.arange(BEFORE_EVENT_S * SAMPLE_HZ) + 0.5) / SAMPLE_HZ
    near = [span for span in done if span.end_s > moments[-1] and span.start_s < moment_s]
    gravest = [max((s.kind for s in near if s.start_s <= at < s.end_s), key=_KINDS.index, default="") for at in moments]
    if not any(gravest):
        return f"The camera was not recording in the {BEFORE_EVENT_S:.0f} s before this event."
    said = [
        f"{ACTIVITIES.get(kind, 'camera paused')} for {count / SAMPLE_HZ:.1f} s"
        for kind, count in Counter(gravest).most_common()
        if kind != "on_road" and count / SAMPLE_HZ >= SHORTEST_MENTION_S
    ]
    return f"In the {BEFORE_EVENT_S:.0f} s before this event: {'; '.join(said) or 'eyes on the road'}."
