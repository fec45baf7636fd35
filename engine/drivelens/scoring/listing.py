"""Judged trips and events as tables to show, in SI units and UTC."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from drivelens.arrays import Floats, Ints
from drivelens.behaviours.registry import BEHAVIOUR_OF, BEHAVIOURS, COLUMN, HARSH, KINDS
from drivelens.scoring.driving import VERDICTS, JudgedEvents, ReviewedDriving
from drivelens.scoring.formula import SEVERITIES, severity_of

# An event's id spells its trip, the last digit of its behaviour's code, and the tenth of a second of its peak, so a
# link to it outlives a new policy or a new analysis.
_TICKS_PER_S = 10
_TICKS = 10**7
_PER_TRIP = 10 * _TICKS
_DIGIT_OF_KIND = np.array([one.kinds[0].code % 10 for one in BEHAVIOUR_OF.values()])
_KIND_OF_CODE = pd.Index([kind.code for kind in KINDS.values()]).get_indexer(pd.RangeIndex(256))
_KINDS, _BEHAVIOURS = pd.Index(list(KINDS)), pd.Index(list(BEHAVIOURS))
_SEVERITY, _VERDICT = pd.CategoricalDtype(list(SEVERITIES)), pd.CategoricalDtype(list(VERDICTS))


def event_ids(trip_id: Ints, kind: "pd.Categorical[str]", peak_s: Floats) -> Ints:
    ticks = np.clip(np.round(peak_s * _TICKS_PER_S), 0, _TICKS - 1).astype(np.int64)
    return np.asarray(trip_id * _PER_TRIP + _DIGIT_OF_KIND[kind.codes] * _TICKS + ticks)


def trip_of_event(event_id: int) -> int:
    return int(event_id) // _PER_TRIP


def find_event(events: pd.DataFrame, event_id: int) -> pd.DataFrame:
    """The row of an `event_table` that the id points into, or no row. The table's seconds may have any origin."""
    after_peak_s, slack_s = (event_id - events["id"]) / _TICKS_PER_S, 1 / _TICKS_PER_S
    covers = (events["peak_s"] + after_peak_s).between(events["start_s"] - slack_s, events["end_s"] + slack_s)
    return events.loc[after_peak_s[covers].abs().nsmallest(1).index]


def event_table(driving: ReviewedDriving, events: pd.DataFrame) -> pd.DataFrame:
    """Some of `driving.events` in full, with each behaviour's own details. Seconds count from the trip's start."""
    rows, behaviour = events.index.to_numpy(), events["behaviour"].to_numpy(np.int64)
    trip, records = events["trip"].to_numpy(), driving.judged.records(rows)
    about = ("id", "driver_id", "vehicle_id", "simulated", "started_at")
    trips = {name: driving.trips[name].to_numpy()[trip] for name in about}
    numbers = {
        name: records[name].astype(float)
        for name in ("start_s", "end_s", "peak_s", "latitude", "longitude", "speed", "peak_g")
    }
    kind = pd.Categorical.from_codes(_KIND_OF_CODE[records["kind"]], _KINDS)
    severity = severity_of(events["times_limit"].to_numpy(), behaviour)
    return pd.DataFrame(
        {
            "id": event_ids(trips["id"], kind, numbers["peak_s"]),
            "trip_id": trips["id"],
            **{name: trips[name] for name in ("driver_id", "vehicle_id", "simulated")},
            "time": moments(trips["started_at"] + numbers["peak_s"]),
            "kind": kind,
            **numbers,
            **{name: events[name].to_numpy(float) for name in ("weight", "seconds")},
            **_details(driving.judged, rows),
            "severity": pd.Categorical.from_codes(severity, dtype=_SEVERITY),
            "verdict": pd.Categorical.from_codes(events["verdict"].to_numpy(), dtype=_VERDICT),
        }
    )


def _details(judged: JudgedEvents, rows: Ints) -> dict[str, NDArray[Any]]:
    """Each is NaN for the events of behaviours that lack it."""
    columns: dict[str, NDArray[Any]] = {}
    for events, own, own_rows in judged.split(rows):
        for name, values in events.details.items():
            empty = np.full(len(rows), np.nan, object if values.dtype == object else float)
            columns.setdefault(name, empty)[own] = values[own_rows]
    return columns


def trip_table(driving: ReviewedDriving) -> pd.DataFrame:
    """The chosen trips by id, newest first."""
    trips, scores = driving.trips, driving.trip_scores()
    harsh_events = np.where(np.isnan(scores.score), np.nan, driving.totals.events[:, HARSH].sum(axis=1))
    table = trips[["id", "driver_id", "vehicle_id", "distance_m", "simulated"]].assign(
        start=moments(trips["started_at"].to_numpy()),
        duration_s=trips["ended_at"] - trips["started_at"],
        score=scores.score,
        events=harsh_events,
        speeding_percent=driving.totals.plain_rate[:, COLUMN["speeding"]],
        limit_checked=limit_checked(driving),
        worst=worst_behaviour(scores.points_lost),
    )
    return table[driving.chosen].sort_values("start", ascending=False).set_index("id")


def limit_checked(driving: ReviewedDriving) -> Floats:
    """Of each trip, the share that was checked against a road's limit."""
    return BEHAVIOURS["speeding"].checked_share(driving.judged.measures, driving.policy)


def worst_behaviour(points_lost: Floats) -> "pd.Categorical[str]":
    """What cost each row the most, where that is a point or more."""
    lost = np.nan_to_num(points_lost)
    worst = np.where(lost.max(axis=1) >= 1, lost.argmax(axis=1), -1)
    return pd.Categorical.from_codes(worst, _BEHAVIOURS)


def moments(epoch_s: Floats) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(np.round(epoch_s * 1000).astype("datetime64[ms]"), tz="UTC")
