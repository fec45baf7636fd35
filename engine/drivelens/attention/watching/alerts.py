"""When to warn the driver. It knows nothing of cameras: only what the driver is doing, and since when."""

import math
from collections import deque
from typing import NamedTuple

from drivelens.attention.watching.measures import State

# Seconds to each stage. The timings follow Euro NCAP and openpilot at second hand, and claim conformity to neither.
CLOSED_STAGES_S = 1.0, 3.0, 6.0  # microsleep, sleep, unresponsive
AWAY_STAGES_S = 3.0, 5.0, 11.0
GLANCES_S, GLANCES_WITHIN_S = 10.0, 30.0
NO_FACE_S = 5.0
CALL_S = 1.5  # longer than it takes to scratch an ear
OUT_OF_VIEW_S = 15.0  # a driver who slumps out of the picture has their eyes off the road, until this long after
LINGER_S = 1.0  # an alert outlasts its cause, so that it can be read and does not flicker
UNJUDGED_S, JUDGED_AGAIN_S, WARNS_FOR_S = 3.0, 2.0, 2.0
FIRST_REMINDER_S, LONGEST_REMINDER_S = 10.0, 120.0  # ever rarer, or a driver in sunglasses would mute every alert

MESSAGES = {
    "eyes_closed": ("Eyes closed", "Wake up", "Wake up and pull over"),
    "look_away": ("Watch the road", "Look at the road now", "Pull over now"),
    "glances": ("Too many glances away",),
    "phone": ("Put the phone down",),
    "no_face": ("The camera cannot see your face",),
}


class Alert(NamedTuple):
    stage: int  # 1 to 3
    cause: str

    @property
    def message(self) -> str:
        return MESSAGES[self.cause][self.stage - 1]


class AlertPolicy:
    def __init__(self) -> None:
        self._state, self._time_s = State.ON_ROAD, -math.inf
        self._since_s = 0.0  # in the present state
        self._off_road_since_s, self._slept_s = math.inf, -math.inf
        self._glances: deque[tuple[float, float]] = deque()  # when each step away ended, and its length
        self._glanced_s = 0.0
        self._alert: Alert | None = None
        self._raised_s = -math.inf

    def update(self, time_s: float, state: State, closed_s: float = math.nan, call_s: float = math.nan) -> Alert | None:
        """`closed_s` says that the eyes, now known to be closed, have been for this long. `call_s` is as for a call."""
        self._add_up_glances(time_s)
        if state != self._state:
            self._since_s = time_s - closed_s if closed_s > 0 else time_s
        self._state, self._time_s = state, time_s
        if state == State.EYES_CLOSED and time_s - self._since_s >= CLOSED_STAGES_S[1]:
            self._slept_s = time_s
        if state in (State.EYES_CLOSED, State.LOOKING_AWAY):
            self._off_road_since_s = min(self._off_road_since_s, time_s)
        elif not self._may_have_slumped():
            self._off_road_since_s = math.inf
        due = self._due(call_s)
        if (due and (not self._alert or due.stage >= self._alert.stage)) or time_s - self._raised_s > LINGER_S:
            self._alert, self._raised_s = due, time_s
        return self._alert

    def _may_have_slumped(self) -> bool:
        """Losing sight of a face that was off the road, or of eyes that were long closed, is no sign of waking."""
        was_asleep = self._since_s - self._slept_s < LINGER_S
        unseen = self._state == State.NO_FACE or (self._state == State.EYES_NOT_VISIBLE and was_asleep)
        return unseen and self._time_s - self._since_s <= OUT_OF_VIEW_S

    def _add_up_glances(self, time_s: float) -> None:
        if self._state == State.LOOKING_AWAY:
            self._glances.append((time_s, time_s - self._time_s))
            self._glanced_s += time_s - self._time_s
        while self._glances and self._glances[0][0] <= time_s - GLANCES_WITHIN_S:
            self._glanced_s -= self._glances.popleft()[1]

    def _due(self, call_s: float) -> Alert | None:
        lasted_s, off_road_s = self._time_s - self._since_s, self._time_s - self._off_road_since_s
        closed = self._state == State.EYES_CLOSED
        candidates = (
            Alert(sum(closed and lasted_s >= limit for limit in CLOSED_STAGES_S), "eyes_closed"),
            Alert(sum(off_road_s >= limit for limit in AWAY_STAGES_S), "look_away"),
            Alert(int(self._state == State.LOOKING_AWAY and self._glanced_s >= GLANCES_S), "glances"),
            Alert(int(call_s >= CALL_S), "phone"),
            Alert(int(self._state == State.NO_FACE and lasted_s >= NO_FACE_S), "no_face"),
        )
        worst = max(candidates, key=lambda alert: alert.stage)
        return worst if worst.stage else None


class UnjudgedWarning:
    """Says when closed eyes could go unnoticed. The driver may be wide awake, so it is no alert against them."""

    def __init__(self) -> None:
        self._time_s, self._warned_s = 0.0, -math.inf
        self._begin()

    def _begin(self) -> None:
        self._hidden_s = self._judged_s = 0.0
        self._due_s, self._pause_s = UNJUDGED_S, FIRST_REMINDER_S

    def update(self, time_s: float, state: State) -> bool:
        """Whether to warn now. A glimpse of the eyes does not restart the count."""
        step_s, self._time_s = min(time_s - self._time_s, JUDGED_AGAIN_S), time_s
        if state == State.EYES_NOT_VISIBLE:
            self._hidden_s, self._judged_s = self._hidden_s + step_s, 0.0
        elif state == State.ON_ROAD:
            self._judged_s += step_s
        if self._judged_s >= JUDGED_AGAIN_S:
            self._begin()
        elif self._hidden_s >= self._due_s:
            self._warned_s, self._due_s = time_s, self._hidden_s + self._pause_s
            self._pause_s = min(2 * self._pause_s, LONGEST_REMINDER_S)
        return time_s - self._warned_s < WARNS_FOR_S
