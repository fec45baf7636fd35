"""What a manager can ask to hear of."""

from typing import NamedTuple

MINUTE_S, HOUR_S, DAY_S = 60.0, 3600.0, 86_400.0
NEWS_FOR_S = 2 * DAY_S  # what happened longer ago is history, such as the trips of an old file


class Topic(NamedTuple):
    label: str
    meaning: str
    # Two of one vehicle's, or driver's, this close together are told as one. So is one that a new analysis has moved.
    same_within_s: float = 0.0
    severity: str | None = None  # for a kind of event: if given, only events of this severity are told
    urgent: bool = False  # it is never held back for a later message
    sure_after_s: float | None = None  # if given, it is told this long after it happens, while its trip goes on


DISPUTE, SILENT, DIGEST = "dispute", "silent_tracker", "digest"

EVENT_TOPICS = {  # by the kind of event
    # A blow is taken back if the vehicle drives on as before for 20 s: see motion/impacts.py.
    "collision": Topic(
        "Possible collision", "An impact harder than any braking.", 2 * MINUTE_S, urgent=True, sure_after_s=25.0
    ),
    "speeding": Topic(
        "Severe speeding", "At most one alert an hour for each vehicle.", HOUR_S, "severe", sure_after_s=0
    ),
    "long_driving": Topic("Long driving", "A driver passes the policy's limit on hours at the wheel.", 12 * HOUR_S),
}
TOPICS = EVENT_TOPICS | {
    SILENT: Topic("Silent tracker", "A device has sent nothing for 3 days, or for a day if it stopped while moving."),
    DISPUTE: Topic("Dispute", "A driver disputes an event."),
    DIGEST: Topic("Weekly digest", "A summary of last week's driving, sent on Monday morning."),
}
