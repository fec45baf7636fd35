"""Saved attention sessions. They hold measures only, never a picture."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
from sqlalchemy import ColumnElement, Connection, delete, insert, select, true, update

from drivelens.attention.levels.calibration import Calibration
from drivelens.attention.levels.report import judged
from drivelens.attention.watching.on_trip import activities, standstills
from drivelens.attention.watching.session import Session
from drivelens.errors import DriveLensError
from drivelens.services.attention.calibrations import change_calibration, change_within, load_calibration
from drivelens.services.staff.people import require_row
from drivelens.spans import Span
from drivelens.store.database import Store
from drivelens.store.schema import calibrations, drivers, sessions, trips
from drivelens.store.trips import StoredTrip, load_trip
from drivelens.store.viewer import NotAllowed, Viewer, session_visible, visible

_NO_SUCH_SESSION = "There is no such session, or you may not see it."
GUIDES_S = 150.0  # the first format left guided calibrations out of a session's length, so its marks can seem later


def save_session(
    store: Store,
    viewer: Viewer,
    session: Session,
    driver_id: int,
    started_at: float,
    trip_id: int | None = None,
    lessons: Calibration | None = None,
) -> int:
    """Its levels are fixed as they stand. `lessons`, which a guest gave while it was recorded, go to the driver."""
    session = judged(session, load_calibration(store, viewer, driver_id))
    row = _placed(store, viewer, session, started_at, trip_id)
    row |= {"driver_id": driver_id, "source": session.source, "duration_s": session.duration_s}
    with store.writing(changes=False) as connection:
        require_row(connection, drivers, driver_id)
        _require_own_trip(connection, viewer, trip_id, driver_id)
        if lessons:
            change_within(connection, driver_id, lessons.joined)
        return int(connection.execute(insert(sessions).values(row).returning(sessions.c.id)).scalar_one())


def place_session(store: Store, viewer: Viewer, session_id: int, started_at: float, trip_id: int | None) -> None:
    """Corrects when a saved session began, and on which trip."""
    driver_id = int(describe_session(store, viewer, session_id)["driver_id"])
    row = _placed(store, viewer, open_session(store, viewer, session_id), started_at, trip_id)
    with store.writing(changes=False) as connection:
        _require_own_trip(connection, viewer, trip_id, driver_id)
        if not connection.execute(update(sessions).where(_changeable(viewer, session_id)).values(row)).rowcount:
            raise NotAllowed("There is no such session, or only a manager may change it.")


def _placed(
    store: Store, viewer: Viewer, session: Session, started_at: float, trip_id: int | None
) -> dict[str, object]:
    """The part of a session's row that depends on its trip. Time at a standstill counts neither way."""
    stops = []
    if trip_id is not None:
        stored = load_trip(store, viewer, trip_id)
        motion = stored.motion()
        stops = standstills(motion.time - _on_its_clock(stored, started_at), motion.speed, session.duration_s)
    session = replace(session, standstills=stops)
    row: dict[str, object] = {"trip_id": trip_id, "started_at": started_at, "content": session.to_bytes()}
    row |= {"observed_s": session.counted_s, "inattentive_s": session.inattentive_s}
    return row | {"alerts": len(session.counted_alerts)}


def _on_its_clock(stored: StoredTrip, moment: float) -> float:
    return moment - stored.started_at + stored.trip.start_s


def _require_own_trip(connection: Connection, viewer: Viewer, trip_id: int | None, driver_id: int) -> None:
    theirs = select(trips.c.id).where(trips.c.id == trip_id, trips.c.driver_id == driver_id, visible(viewer))
    if trip_id is not None and connection.scalar(theirs) is None:
        raise NotAllowed("That trip is not this driver's, or you may not see it.")


def watched_on_trip(store: Store, viewer: Viewer, stored: StoredTrip) -> dict[int, list[Span]]:
    """For each session saved to the trip, by id: what the driver was doing, on the clock of the trip's motion."""
    query = select(*sessions.c["id", "started_at", "content"]).where(sessions.c.trip_id == stored.id)
    with store.reading() as connection:
        rows = connection.execute(query.where(session_visible(viewer)).order_by(sessions.c.started_at)).all()
    return {row.id: activities(Session.from_bytes(row.content), _on_its_clock(stored, row.started_at)) for row in rows}


def list_sessions(
    store: Store, viewer: Viewer, driver_id: int | None = None, session_id: int | None = None
) -> pd.DataFrame:
    """Newest first, without their measures."""
    columns = [column for column in sessions.c if column.name != "content"]
    query = select(*columns, drivers.c.name.label("driver")).join_from(sessions, drivers).where(session_visible(viewer))
    for column, wanted in (sessions.c.driver_id, driver_id), (sessions.c.id, session_id):
        query = query if wanted is None else query.where(column == int(wanted))
    return store.frame(query.order_by(sessions.c.started_at.desc(), sessions.c.id.desc()))


def load_session(store: Store, viewer: Viewer, session_id: int) -> Session:
    with store.reading() as connection:
        return Session.from_bytes(_content(connection, viewer, session_id))


def describe_session(store: Store, viewer: Viewer, session_id: int) -> dict[Any, Any]:
    """Its row of `list_sessions`."""
    for row in list_sessions(store, viewer, session_id=session_id).to_dict("records"):
        return row
    raise NotAllowed(_NO_SUCH_SESSION)


def open_session(store: Store, viewer: Viewer, session_id: int) -> Session:
    """With its levels. The first format saved none, so they are fixed at the first opening, without later lessons."""
    if (session := load_session(store, viewer, session_id)).judgement:
        return session
    row = describe_session(store, viewer, session_id)
    known = load_calibration(store, viewer, row["driver_id"]).until(row["started_at"] + row["duration_s"] + GUIDES_S)
    judgement = judged(session, known).judgement
    return _rewrite(store, viewer, session_id, lambda saved: replace(saved, judgement=saved.judgement or judgement))


def save_labels(store: Store, viewer: Viewer, session_id: int, labels: "pd.Series[str]") -> None:
    _rewrite(store, viewer, session_id, lambda saved: replace(saved, samples=saved.samples.assign(label=labels)))


def _rewrite(store: Store, viewer: Viewer, session_id: int, change: Callable[[Session], Session]) -> Session:
    with store.writing(changes=False) as connection:
        session = change(Session.from_bytes(_content(connection, viewer, session_id)))
        connection.execute(update(sessions).where(sessions.c.id == session_id).values(content=session.to_bytes()))
    return session


def adapt_to_labels(store: Store, viewer: Viewer, session_id: int) -> Calibration:
    """Gives the session's driver one lesson from its labels, however often it is asked for."""
    driver_id = describe_session(store, viewer, session_id)["driver_id"]
    labelled = open_session(store, viewer, session_id).samples
    return change_calibration(store, viewer, driver_id, lambda kept: kept.with_labels(labelled, time.time()))


def delete_session(store: Store, viewer: Viewer, session_id: int) -> None:
    with store.writing(changes=False) as connection:
        if not delete_sessions(connection, _changeable(viewer, session_id)):
            raise NotAllowed("There is no such session, or only a manager may delete it.")
    store.erase_log()


def delete_sessions(connection: Connection, which: ColumnElement[bool]) -> int:
    """With the lessons that were taken from them, which are copies of their measures."""
    calibrated = select(*sessions.c["id", "driver_id"]).where(
        which, sessions.c.driver_id.in_(select(calibrations.c.driver_id))
    )
    for session_id, driver_id in connection.execute(calibrated).all():
        content = connection.execute(select(sessions.c.content).where(sessions.c.id == session_id)).scalar_one()
        change_within(connection, driver_id, partial(Calibration.without, samples=Session.from_bytes(content).samples))
    return connection.execute(delete(sessions).where(which)).rowcount


def labelled_tables(store: Store, viewer: Viewer) -> pd.DataFrame:
    """The measures of every real session that has labels, ready to train on. Private trips' stay out."""
    private = select(trips.c.id).where(trips.c.id == sessions.c.trip_id, trips.c.private).exists()
    wanted = select(sessions.c.id, sessions.c.driver_id).where(session_visible(viewer), ~private)
    tables = [
        session.table().assign(driver_id=driver_id, recording_id=session_id)
        for session_id, driver_id in store.frame(wanted.where(sessions.c.source != "simulated")).to_numpy().tolist()
        if (session := load_session(store, viewer, session_id)).is_labelled
    ]
    if not tables:
        raise DriveLensError("No saved session has labels yet: open one, and label it from a NeuroSky EEG headset.")
    return pd.concat(tables, ignore_index=True)


def _changeable(viewer: Viewer, session_id: int) -> ColumnElement[bool]:
    """A driver may withdraw a camera session, which was theirs to save or not. A video may be a manager's evidence."""
    return _reachable(viewer, session_id) & (true() if viewer.manager else sessions.c.source != "video")


def _reachable(viewer: Viewer, session_id: int) -> ColumnElement[bool]:
    return (sessions.c.id == session_id) & session_visible(viewer)


def _content(connection: Connection, viewer: Viewer, session_id: int) -> bytes:
    content: bytes | None = connection.scalar(select(sessions.c.content).where(_reachable(viewer, session_id)))
    if content is None:
        raise NotAllowed(_NO_SUCH_SESSION)
    return content
