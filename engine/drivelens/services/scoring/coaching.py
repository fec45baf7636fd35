"""Notes of conversations with drivers. A driver can read their own."""

from datetime import date, datetime, tzinfo

import pandas as pd
from sqlalchemy import delete, func, insert, select

from drivelens.behaviours.registry import BEHAVIOURS
from drivelens.errors import DriveLensError
from drivelens.services.scoring.reviews import checked_text
from drivelens.services.staff.people import require_row
from drivelens.store.database import Store
from drivelens.store.schema import coaching, drivers
from drivelens.store.viewer import Viewer, within_reach

SENT_TWICE_S = 60.0  # the same note again within this time is one note


def add_coaching(store: Store, viewer: Viewer, driver_id: int, behaviour: str, note: str, coached_at: float) -> None:
    viewer.require_manager()
    if behaviour not in BEHAVIOURS:
        raise DriveLensError(f"Coaching is about one of {', '.join(BEHAVIOURS)}.")
    entry = {
        "driver_id": driver_id,
        "author": viewer.name,
        "behaviour": behaviour,
        "note": checked_text(note, "A note"),
    }
    same = select(coaching.c.id).filter_by(**entry).where(func.abs(coaching.c.coached_at - coached_at) < SENT_TWICE_S)
    with store.writing(changes=False) as connection:
        require_row(connection, drivers, driver_id)
        if connection.scalar(same) is None:
            connection.execute(insert(coaching).values(coached_at=coached_at, **entry))


def delete_coaching(store: Store, viewer: Viewer, note_id: int) -> None:
    viewer.require_manager()
    with store.writing(changes=False) as connection:
        connection.execute(delete(coaching).where(coaching.c.id == note_id))


def coaching_notes(store: Store, viewer: Viewer, driver_id: int) -> pd.DataFrame:
    """Newest first."""
    viewer.require_driver(driver_id)
    theirs = select(coaching).where(coaching.c.driver_id == driver_id)
    return store.frame(theirs.order_by(coaching.c.coached_at.desc(), coaching.c.id.desc()))


def notes_between(store: Store, viewer: Viewer, since: float, until: float) -> pd.DataFrame:
    """Every driver's, oldest first."""
    viewer.require_manager()
    within = (coaching.c.coached_at >= since) & (coaching.c.coached_at < until)
    return store.frame(select(coaching).where(within).order_by(coaching.c.coached_at))


def last_coached(store: Store, viewer: Viewer, zone: tzinfo) -> dict[int, date]:
    """By driver id."""
    query = select(coaching.c.driver_id, func.max(coaching.c.coached_at)).group_by(coaching.c.driver_id)
    with store.reading() as connection:
        latest = connection.execute(query.where(within_reach(viewer, coaching.c.driver_id)))
        return {driver_id: datetime.fromtimestamp(moment, zone).date() for driver_id, moment in latest}
