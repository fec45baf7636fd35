"""Which events to look at first."""

import numpy as np
import pandas as pd

from drivelens.arrays import Bools, Ints
from drivelens.behaviours.registry import BEHAVIOURS, COLUMN, URGENT
from drivelens.scoring.driving import DISPUTED, NOBODY, VERDICTS, ReviewedDriving
from drivelens.scoring.formula import SEVERITY_FROM, severity_of
from drivelens.scoring.listing import event_table

PRESSING = "pressing"  # only possible collisions, disputes and severe events
QUEUES = {
    PRESSING: ("unreviewed", "disputed"),
    "open": ("unreviewed", "disputed"),
    "disputed": ("disputed",),
    "confirmed": ("confirmed",),
    "dismissed": ("dismissed",),
}
_BUILDS_UP = np.array([one.looks_back_s > 0 for one in BEHAVIOURS.values()])


def queue_of(
    driving: ReviewedDriving, status: str, behaviour: str | None = None, driver_id: int | None = None
) -> pd.DataFrame:
    """Some of `driving.events`, in no order."""
    events = driving.events
    trips = (
        driving.chosen if driver_id is None else driving.chosen & (driving.trips["driver_id"].to_numpy() == driver_id)
    )
    wanted = trips[events["trip"].to_numpy()] & np.isin(VERDICTS, QUEUES[status])[events["verdict"].to_numpy()]
    if behaviour:
        wanted &= events["behaviour"].to_numpy() == COLUMN[behaviour]
    if status == PRESSING:
        wanted &= serious(driving, events) | (events["verdict"].to_numpy() == DISPUTED)
    return events[wanted]


def serious(driving: ReviewedDriving, events: pd.DataFrame) -> Bools:
    """Of some of `driving.events`: the possible collisions and the severe ones."""
    serious_from = np.where(URGENT, -np.inf, SEVERITY_FROM[:, -1])
    severe = events["times_limit"].to_numpy() >= serious_from[events["behaviour"].to_numpy()]
    return np.asarray(severe & ~events.index.isin(_repeats(driving)))


def worst_first(driving: ReviewedDriving, events: pd.DataFrame, limit: int) -> pd.DataFrame:
    """The head of a queue, as an `event_table`: collisions, disputes, then what went furthest past its limit."""
    severe_at = SEVERITY_FROM[:, -1][events["behaviour"].to_numpy()]
    urgency = (events["times_limit"].to_numpy() - 1) / (severe_at - 1)
    urgency[events["verdict"].to_numpy() == DISPUTED] += urgency.max(initial=0) + 1
    urgency[URGENT[events["behaviour"].to_numpy()]] += urgency.max(initial=0) + 1
    head = np.flatnonzero(urgency >= (np.partition(urgency, -limit)[-limit] if limit < len(events) else -np.inf))
    return event_table(driving, events.iloc[head[np.argsort(-urgency[head], kind="stable")[:limit]]])


def worst_of_each(driving: ReviewedDriving, events: pd.DataFrame, limit: int) -> pd.DataFrame:
    """Like `worst_first`, but behaviours take turns at each severity, so that none crowds the others out."""
    events = events[~events.index.isin(_repeats(driving))]
    column, times_limit = events["behaviour"].to_numpy(), events["times_limit"].to_numpy()
    turn = events.groupby("behaviour")["times_limit"].rank("first", ascending=False).to_numpy()
    order = np.lexsort((turn, -severity_of(times_limit, column), ~URGENT[column]))
    return worst_first(driving, events.iloc[order[:limit]], limit)


def _repeats(driving: ReviewedDriving) -> Ints:
    """What builds up across trips, such as a long day, gives an event on each: all but a driver's worst."""
    built_up = driving.events[_BUILDS_UP[driving.events["behaviour"].to_numpy()]]
    built_up = built_up[driving.chosen[built_up["trip"].to_numpy()]].sort_values("times_limit", kind="stable")
    driver = driving.trips["driver_id"].to_numpy()[built_up["trip"].to_numpy()]
    lesser = built_up.assign(driver=driver).duplicated(["behaviour", "driver"], "last") & (driver != NOBODY)
    return np.asarray(built_up.index[lesser])
