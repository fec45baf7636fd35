"""Drivers who are at the wheel now, and have passed the policy's hours."""

from typing import Any

import numpy as np
import pandas as pd

from drivelens.behaviours.long_driving import BEHAVIOUR
from drivelens.behaviours.measures import CANDIDATE, STRETCH, ByTrip, TripMeasures
from drivelens.behaviours.registry import BEHAVIOURS
from drivelens.scoring.driving import NOBODY
from drivelens.services.scoring.policies import current_policy
from drivelens.store import Store, Viewer
from drivelens.store.measures import patched, read_measures
from drivelens.store.schema import trips
from drivelens.store.viewer import scorable


def driving_too_long(store: Store, viewer: Viewer, fleet: pd.DataFrame) -> dict[int, dict[str, Any]]:
    """For rows of `live_fleet`: an event like those of `Findings`, by the device's id.

    Each open trip is judged together with its driver's stored trips, as it will be once it is stored itself.
    """
    under_way = fleet[fleet["started_at"].notna()]
    if under_way.empty:
        return {}
    policy, since = current_policy(store), under_way["started_at"].min() - BEHAVIOUR.looks_back_s
    theirs = trips.c.driver_id.in_(under_way["driver_id"].dropna().tolist()) & (trips.c.started_at >= since)
    with store.reading() as connection:
        stored = read_measures(connection, theirs & scorable(viewer), policy)
    events = BEHAVIOUR.judge(patched(stored, np.ones(len(stored.trips), bool), _measures_of(under_way)), policy)
    found = {}
    for number in np.flatnonzero(events.found.trip >= len(stored.trips)):
        row = events.found.trip[number] - len(stored.trips)
        passed_at = under_way["started_at"].iloc[row] + float(events.found.records["start_s"][number])
        details = {name: values[number] for name, values in events.details.items()}
        times = {"peak_s": passed_at, "end_s": under_way["moved_at"].iloc[row]}
        found[int(under_way.index[row])] = {"kind": BEHAVIOUR.id, **times, **details}
    return found


def _measures_of(under_way: pd.DataFrame) -> TripMeasures:
    """An open trip is one spell at the wheel, since a stop of a few minutes would have ended it."""
    count, spells = len(under_way), np.zeros(len(under_way), CANDIDATE)
    spells["end_s"] = under_way["moved_at"] - under_way["started_at"]
    facts = under_way[["driver_id", "started_at"]].fillna(NOBODY).assign(date_assumed=False, moving_s=spells["end_s"])
    no_speeds = ByTrip.of(np.empty(0, STRETCH), np.zeros(count, np.int64))
    shows = np.zeros((count, len(BEHAVIOURS)), bool)
    return TripMeasures(facts, shows, {BEHAVIOUR.id: ByTrip(spells, np.arange(count))}, no_speeds)
