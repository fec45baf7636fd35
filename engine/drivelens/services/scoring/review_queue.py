"""What waits for a manager: events to review, possible collisions, disputes and questions about trips."""

import numpy as np
import pandas as pd
from sqlalchemy import select

from drivelens.behaviours.registry import BEHAVIOURS, URGENT, URGENT_KINDS
from drivelens.scoring.driving import DISMISSED, DISPUTED
from drivelens.scoring.listing import event_table
from drivelens.scoring.queue import QUEUES, queue_of, worst_first
from drivelens.services.maps.road_names import with_streets
from drivelens.services.scoring.scores import Fleet, matching
from drivelens.services.scoring.trip_lists import who_drove
from drivelens.services.trips import Queue, TripSearch, count_trips
from drivelens.store.database import Store
from drivelens.store.driving import read_driving
from drivelens.store.recent import Recent
from drivelens.store.schema import reviews, trips
from drivelens.store.viewer import Viewer, scorable

_disputes, _urgent, _queues, _trips_waiting = (Recent(8) for _ in range(4))


def open_disputes(store: Store, viewer: Viewer, fleet: Fleet) -> pd.DataFrame:
    """The `event_table` of those that await an answer, on any day, for the fleet's group and vehicle."""
    viewer.require_manager()

    def read() -> pd.DataFrame:
        disputed = select(reviews.c.trip_id).where(reviews.c.verdict == "disputed", reviews.c.undone_at.is_(None))
        scope = scorable(viewer) & matching(fleet.selection) & trips.c.id.in_(disputed)
        driving = read_driving(store, fleet.driving.policy, scope)
        return event_table(driving, queue_of(driving, "disputed")).sort_values("time")

    return _disputes.get((fleet.key, store.version()), read)


def review_queue(
    store: Store, viewer: Viewer, fleet: Fleet, status: str, behaviour: str | None, driver_id: int | None, limit: int
) -> tuple[pd.DataFrame, int]:
    """The head of a queue, ready to list, and the queue's length. Open disputes are in it whatever their day."""
    viewer.require_manager()

    def find() -> tuple[pd.DataFrame, int]:
        queue = queue_of(fleet.in_period, status, behaviour, driver_id)
        queue, disputes = queue[queue["verdict"] != DISPUTED], open_disputes(store, viewer, fleet)
        disputes = disputes[disputes["verdict"].isin(QUEUES[status])]
        if behaviour:
            disputes = disputes[disputes["kind"].isin([kind.name for kind in BEHAVIOURS[behaviour].kinds])]
        if driver_id is not None:
            disputes = disputes[disputes["driver_id"] == driver_id]
        head = pd.concat([disputes, worst_first(fleet.driving, queue, limit)], ignore_index=True)
        head = head.iloc[np.argsort(~head["kind"].isin(URGENT_KINDS).to_numpy(), kind="stable")]
        return ready_to_list(store, viewer, fleet, head[:limit]), len(disputes) + len(queue)

    return _queues.get((fleet.key, store.version(), status, behaviour, driver_id, limit), find)


def urgent_events(fleet: Fleet) -> pd.DataFrame:
    """The `event_table` of the period's possible collisions that nobody has dismissed, newest first."""

    def find() -> pd.DataFrame:
        driving = fleet.in_period
        events = driving.events[URGENT[driving.events["behaviour"].to_numpy()]]
        events = events[driving.chosen[events["trip"].to_numpy()] & (events["verdict"] != DISMISSED)]
        return event_table(driving, events).sort_values("time", ascending=False)

    return _urgent.get(fleet.key, find)


def ready_to_list(store: Store, viewer: Viewer, fleet: Fleet, events: pd.DataFrame) -> pd.DataFrame:
    """An `event_table` with each event's street and driver, and its time on the fleet's clock."""
    times = events["time"].dt.tz_convert(fleet.period.zone)
    return with_streets(store, viewer, events).assign(driver=who_drove(store, viewer, events), time=times)


def trips_waiting(store: Store, viewer: Viewer, queue: Queue) -> int:
    """How many trips, of any day, wait for that decision."""
    viewer.require_manager()
    return _trips_waiting.get(
        (store, store.version(), queue), lambda: count_trips(store, viewer, TripSearch(queue=queue))
    )
