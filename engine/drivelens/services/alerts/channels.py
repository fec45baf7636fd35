"""Where alerts go, and the log of what went there. There is no channel until a manager adds one."""

import time
from collections.abc import Collection

import pandas as pd
from sqlalchemy import delete, insert, select, update

from drivelens.alerts.messages import Message
from drivelens.alerts.sending import send, service_of
from drivelens.alerts.topics import TOPICS
from drivelens.errors import DriveLensError
from drivelens.services.alerts.noticing import State, note_new, notices_at
from drivelens.services.staff.people import checked_name, ids_by_key, name_key, require_row
from drivelens.store import Store, Viewer
from drivelens.store.schema import alert_channels, alerts, devices, drivers, trips, vehicles

TEST = Message("DriveLens: a test", "Alerts from DriveLens will arrive here.")


def add_channel(store: Store, viewer: Viewer, name: str, address: str, topics: Collection[str]) -> int:
    viewer.require_manager()
    name, address, now = checked_name(name), address.strip(), time.time()
    values = {"address": address, "service": service_of(address), "topics": _checked(topics)}
    earlier = notices_at(store, now)
    with store.writing(changes=False) as connection:
        if name_key(name) in ids_by_key(connection, alert_channels):
            raise DriveLensError(f"There is already a channel called “{name}”.")
        row = insert(alert_channels).values(name=name, created_by=viewer.name, **values)
        channel_id = int(connection.execute(row.returning(alert_channels.c.id)).scalar_one())
        note_new(connection, channel_id, topics, earlier, now, State.EARLIER)
    return channel_id


def choose_topics(store: Store, viewer: Viewer, channel_id: int, topics: Collection[str]) -> None:
    """What had happened before a topic was chosen is not sent."""
    viewer.require_manager()
    chosen, now, its = _checked(topics), time.time(), alert_channels.c.id == channel_id
    earlier = notices_at(store, now)
    with store.writing(changes=False) as connection:
        require_row(connection, alert_channels, channel_id)
        before = connection.execute(select(alert_channels.c.topics).where(its)).scalar_one()
        note_new(connection, channel_id, set(chosen) - set(before), earlier, now, State.EARLIER)
        connection.execute(update(alert_channels).where(its).values(topics=chosen))


def _checked(topics: Collection[str]) -> list[str]:
    if not topics or not set(topics) <= TOPICS.keys():
        raise DriveLensError("Choose at least one kind of alert.")
    return [topic for topic in TOPICS if topic in topics]


def remove_channel(store: Store, viewer: Viewer, channel_id: int) -> None:
    viewer.require_manager()
    with store.writing(changes=False) as connection:
        connection.execute(delete(alert_channels).where(alert_channels.c.id == channel_id))


def send_test(store: Store, viewer: Viewer, channel_id: int) -> None:
    """Raises if it fails. If not, alerts that wait for a retry go next."""
    viewer.require_manager()
    its = alert_channels.c.id == channel_id
    with store.reading() as connection:
        require_row(connection, alert_channels, channel_id)
        address = connection.execute(select(alert_channels.c.address).where(its)).scalar_one()
    send(address, TEST)
    with store.writing(changes=False) as connection:
        mended = update(alert_channels).where(its, alert_channels.c.failures > 0)
        connection.execute(mended.values(failures=0, problem=None, busy_until=0))


def list_channels(store: Store, viewer: Viewer) -> pd.DataFrame:
    """Without their addresses, which hold passwords."""
    viewer.require_manager()
    shown = alert_channels.c["id", "name", "service", "topics", "created_by", "problem"]
    return store.frame(select(*shown).order_by(alert_channels.c.id))


def alert_log(store: Store, viewer: Viewer, limit: int = 200) -> pd.DataFrame:
    """Newest first. `name` is that of its driver, vehicle or device. Alerts of trips now private are left out."""
    viewer.require_manager()
    facts = alerts.c["topic", "subject", "link", "found_at", "state", "sent_at"]
    query = select(*facts, alert_channels.c.name.label("channel"))
    query = query.join_from(alerts, alert_channels).outerjoin(trips, trips.c.id == alerts.c.trip_id)
    query = query.where(alerts.c.state != State.EARLIER.value, trips.c.private.is_not(True))
    log = store.frame(query.order_by(alerts.c.id.desc()).limit(limit))
    with store.reading() as connection:
        names = {
            f"{kind} {row.id}": row.name
            for kind, table in {"driver": drivers, "vehicle": vehicles, "device": devices}.items()
            for row in connection.execute(select(table.c.id, table.c.name))
        }
    return log.assign(name=log["subject"].map(names))
