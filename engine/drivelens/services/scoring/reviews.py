"""Events as they stand after review, and the log of who confirmed, dismissed or disputed which."""

import time
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sqlalchemy import ColumnElement, Connection, exists, insert, select, true, update

from drivelens.arrays import Bools, Ints
from drivelens.behaviours.registry import KINDS
from drivelens.errors import DriveLensError
from drivelens.scoring.driving import ReviewedDriving, overlapping
from drivelens.scoring.listing import event_ids, event_table, find_event, trip_of_event
from drivelens.scoring.trips import TripScore, events_on_clocks, scores_by_trip
from drivelens.services.maps.road_names import with_streets
from drivelens.services.scoring.policies import current_policy
from drivelens.store.database import Store, batches
from drivelens.store.driving import read_driving, trip_driving
from drivelens.store.schema import drivers, reviews, trips
from drivelens.store.viewer import NotAllowed, Viewer, visible

JUSTIFIED = "Justified: avoided a hazard"  # it did happen, so as a label for training it keeps its kind
OTHER = "Other"
DISMISSAL_REASONS = ("Pothole or rough road", "Phone was moved", "GPS glitch", JUSTIFIED, OTHER)
MAX_REASON_LENGTH = 2000
NO_SUCH_EVENT = (
    "This event no longer counts, or you may not see it. An event can go when the policy changes or its trip is "
    "analysed again. Its reviews stay on its trip's page."
)


@dataclass(frozen=True, slots=True)
class JudgedTrip:
    breakdown: TripScore
    events: pd.DataFrame  # an `event_table` in order of time, dismissed events included


def judge_trip(store: Store, viewer: Viewer, trip_id: int, start_s: float = 0) -> JudgedTrip:
    """Times are on a clock that reads `start_s` when the trip starts."""
    driving = _one_trip(store, viewer, trip_id)
    if not driving.chosen.any():
        raise NotAllowed("There is no such trip, or you may not see it.")
    events = with_streets(store, viewer, events_on_clocks(driving, start_s), start_s)
    return JudgedTrip(scores_by_trip(driving, events)[0], events)


def load_event(store: Store, viewer: Viewer, event_id: int) -> tuple["pd.Series[Any]", pd.DataFrame]:
    """The event's row of an `event_table`, and every review of it, newest first."""
    driving, log = _reviewed_trip(store, viewer, trip_of_event(event_id))
    chosen, (event, review) = driving.chosen_events(), overlapping(driving.judged, log)
    table = event_table(driving, chosen).set_axis(chosen.index)
    found = find_event(table, event_id)
    if found.empty and len(table):  # the log leads to the middle of a review, which can lie between its events
        trip_start = driving.trips["started_at"][driving.chosen].iloc[0]
        found = table[table.index.isin(event[_links(log, trip_start)[review] == event_id])]
    if found.empty:
        raise NotAllowed(NO_SUCH_EVENT)
    return with_streets(store, viewer, found).iloc[0], log.iloc[review[event == found.index[0]]]


def confirm_event(store: Store, viewer: Viewer, event_id: int, note: str = "") -> int:
    viewer.require_manager()
    return _record(store, viewer, load_event(store, viewer, event_id)[0], "confirmed", note)


def dismiss_event(store: Store, viewer: Viewer, event_id: int, reason: str) -> int:
    viewer.require_manager()
    return _record(store, viewer, load_event(store, viewer, event_id)[0], "dismissed", reason)


def decide_events(store: Store, viewer: Viewer, event_ids: Collection[int], verdict: str, reason: str) -> list[int]:
    """Confirms or dismisses them all or, if one of them is gone, none. Returns the reviews' ids."""
    viewer.require_manager()
    if verdict not in ("confirmed", "dismissed"):
        raise DriveLensError("Events can be confirmed or dismissed.")
    reason, scope = _checked_reason(verdict, reason), trips.c.id.in_(set(map(trip_of_event, event_ids)))
    driving = read_driving(store, current_policy(store), visible(viewer) & scope)
    events = event_table(driving, driving.chosen_events())
    events = events[events["id"].isin(event_ids)]
    if events["id"].nunique() < len(set(event_ids)):
        raise NotAllowed("Some of these events have changed since they were listed, so none was decided.")
    with store.writing(changes=False) as connection:
        return [_enter(connection, viewer, event, verdict, reason) for _, event in events.iterrows()]


def dispute_event(store: Store, viewer: Viewer, event_id: int, reason: str) -> int:
    """The event goes to the top of the managers' queue, and counts until one of them dismisses it."""
    event, _ = load_event(store, viewer, event_id)
    if event["driver_id"] != viewer.driver_id:
        raise NotAllowed("Only its driver can dispute an event.")
    if event["verdict"] == "dismissed":
        raise DriveLensError("This event is already dismissed.")
    return _record(store, viewer, event, "disputed", reason)


def may_undo(viewer: Viewer, verdict: str, author: str) -> bool:
    """A dispute is the driver's word: a manager answers it, and cannot take it back."""
    return author == viewer.name if verdict == "disputed" else viewer.manager


def undo_review(store: Store, viewer: Viewer, review_id: int) -> None:
    undo_reviews(store, viewer, [review_id])


def undo_reviews(store: Store, viewer: Viewer, review_ids: Collection[int]) -> None:
    """The entries stay in the log, with who undid them and when."""
    entries = reviews.c.id.in_(review_ids)
    with store.writing(changes=False) as connection:
        found = connection.execute(select(reviews).join(trips).where(entries, visible(viewer))).all()
        if sum(may_undo(viewer, one.verdict, one.author) for one in found) < len(set(review_ids)):
            raise NotAllowed("There is no such review, or it is not yours to undo.")
        standing = update(reviews).where(entries, reviews.c.undone_at.is_(None))
        connection.execute(standing.values(undone_by=viewer.name, undone_at=time.time()))


def review_log(store: Store, viewer: Viewer, limit: int | None = None, disputes_only: bool = False) -> pd.DataFrame:
    """Newest first, with the driver, an id that leads to the event, and whether the entry `answers` a dispute."""
    asked = reviews.alias()
    answers = exists().where(
        *(asked.c.trip_id == reviews.c.trip_id, asked.c.kind == reviews.c.kind, asked.c.id < reviews.c.id),
        *(asked.c.started_at <= reviews.c.ended_at, asked.c.ended_at >= reviews.c.started_at),
        *(asked.c.verdict == "disputed", asked.c.undone_at.is_(None), reviews.c.verdict != "disputed"),
        true() if viewer.manager else asked.c.author == viewer.name,
    )
    about = trips.c.private, trips.c.started_at.label("trip_start"), drivers.c.name.label("driver")
    query = select(reviews, *about, answers.label("answers")).join_from(reviews, trips).outerjoin(drivers)
    query = query.where(visible(viewer), _readable(viewer))
    if disputes_only:
        query = query.where(answers | (reviews.c.verdict == "disputed"), reviews.c.undone_at.is_(None))
    log = store.frame(query.order_by(reviews.c.id.desc()).limit(limit))
    return log.assign(event_id=_links(log, log.pop("trip_start")))


def are_lapsed(store: Store, viewer: Viewer, log: pd.DataFrame) -> Bools:
    """Which rows of a `review_log` stand, but are about an event that a new policy or analysis has done away with."""
    lapsed, policy = np.array(log["undone_at"].isna()), current_policy(store)
    for trip_ids in batches(log["trip_id"][lapsed].unique().tolist()):
        judged = read_driving(store, policy, visible(viewer) & trips.c.id.in_(trip_ids)).judged
        lapsed[overlapping(judged, log)[1]] = False
    return lapsed


def lapsed_reviews(store: Store, viewer: Viewer) -> pd.DataFrame:
    """Those rows of the whole `review_log`."""
    log = review_log(store, viewer)
    return log[are_lapsed(store, viewer, log)]


def lapsed_on_trip(store: Store, viewer: Viewer, trip_id: int) -> pd.DataFrame:
    """The reviews of one trip whose events are no longer found, in order of time."""
    driving, log = _reviewed_trip(store, viewer, trip_id)
    return log.drop(log.index[overlapping(driving.judged, log)[1]]).sort_values("started_at", kind="stable")


def _reviewed_trip(store: Store, viewer: Viewer, trip_id: int) -> tuple[ReviewedDriving, pd.DataFrame]:
    """With its reviews, newest first."""
    of_trip = select(reviews).join(trips).where(trips.c.id == trip_id, visible(viewer), _readable(viewer))
    return _one_trip(store, viewer, trip_id), store.frame(of_trip.order_by(reviews.c.id.desc()))


def _links(log: pd.DataFrame, trip_start: "pd.Series[float] | float") -> Ints:
    middle_s = (log["started_at"] + log["ended_at"]) / 2 - trip_start
    return event_ids(log["trip_id"].to_numpy(), pd.Categorical(log["kind"], list(KINDS)), middle_s.to_numpy())


def checked_text(text: str, what: str) -> str:
    tidy = text.replace("\0", "").strip()
    if len(tidy) > MAX_REASON_LENGTH:
        raise DriveLensError(f"{what} can have at most {MAX_REASON_LENGTH:,} characters.")
    return tidy


def _readable(viewer: Viewer) -> ColumnElement[bool]:
    """When a trip is reassigned, its new driver does not get the former one's address and words."""
    return true() if viewer.manager else (reviews.c.verdict != "disputed") | (reviews.c.author == viewer.name)


def _one_trip(store: Store, viewer: Viewer, trip_id: int) -> ReviewedDriving:
    return trip_driving(store, viewer, current_policy(store), int(trip_id))


def _checked_reason(verdict: str, reason: str) -> str:
    reason = checked_text(reason, "A reason")
    if not reason and verdict != "confirmed":
        raise DriveLensError(f"Give a reason why this event is {verdict}.")
    return reason


def _record(store: Store, viewer: Viewer, event: "pd.Series[Any]", verdict: str, reason: str) -> int:
    reason = _checked_reason(verdict, reason)
    with store.writing(changes=False) as connection:
        return _enter(connection, viewer, event, verdict, reason)


def _enter(connection: Connection, viewer: Viewer, event: "pd.Series[Any]", verdict: str, reason: str) -> int:
    trip_id = int(event["trip_id"])
    trip_start = connection.scalar(select(trips.c.started_at).where(trips.c.id == trip_id, visible(viewer)))
    if trip_start is None:
        raise NotAllowed(NO_SUCH_EVENT)
    since, until = trip_start + float(event["start_s"]), trip_start + float(event["end_s"])
    about = {"trip_id": trip_id, "kind": event["kind"], "started_at": since, "ended_at": until}
    standing = select(reviews).filter_by(undone_at=None, **about).order_by(reviews.c.id.desc())
    if (latest := connection.execute(standing).first()) and latest.verdict == verdict:
        return int(latest.id)  # it was sent twice
    entry = insert(reviews).values(verdict=verdict, reason=reason, author=viewer.name, created_at=time.time(), **about)
    return int(connection.execute(entry.returning(reviews.c.id)).scalar_one())
