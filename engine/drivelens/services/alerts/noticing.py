"""Finds what there is to tell, and notes for each channel what it has not been told.

An alert is stored without its words. They are written when it is sent, from what a manager may see at that moment.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime, time, timedelta
from enum import StrEnum
from typing import Any, NamedTuple

import pandas as pd
from sqlalchemy import ColumnElement, Connection, insert, select, update

from drivelens.alerts.topics import DIGEST, DISPUTE, EVENT_TOPICS, HOUR_S, NEWS_FOR_S, SILENT, TOPICS
from drivelens.scoring.listing import event_table
from drivelens.services.alerts.on_the_way import LINK, events_on_the_way
from drivelens.services.devices import list_devices
from drivelens.services.scoring.policies import current_policy, fleet_zone
from drivelens.services.scoring.reviews import review_log
from drivelens.store import Store, Viewer
from drivelens.store.database import batches
from drivelens.store.driving import read_driving
from drivelens.store.schema import alerts, trips
from drivelens.store.viewer import scorable

TELLER = Viewer("alerts", manager=True)  # who is no driver, and so never sees a private trip
TELLABLE = scorable(TELLER) & ~trips.c.simulated & ~trips.c.privacy_requested
DIGEST_AT = time(7)
MOST_DISPUTES = 1000


class State(StrEnum):
    EARLIER = "earlier"  # than the channel's wish to hear of it
    WAITING = "waiting"
    SENT = "sent"
    WITHDRAWN = "withdrawn"  # it was dismissed, deleted or made private while it waited
    FAILED = "failed"


class Notice(NamedTuple):
    topic: str
    subject: str  # such as "vehicle 3"
    happened_at: float
    link: str
    about: int = 0  # the id of the event or the device
    trip_id: int | None = None


class _Noted(NamedTuple):
    id: int | None  # None if it has only just been found
    happened_at: float
    trip_id: int | None
    about: int
    state: str

    def gives_way_to(self, notice: Notice) -> bool:
        """Its event has been stored since it was seen on the way, or has a new id because its trip has grown."""
        moved = self.state == State.WAITING and self.trip_id == notice.trip_id and self.about != notice.about
        return notice.trip_id is not None and (self.trip_id is None or moved)


def notices_at(store: Store, now: float, judged: dict[int, int] | None = None) -> list[Notice]:
    """All that is still news. `judged` holds the revisions of trips already looked at, and is brought up to date."""
    events = _events(store, now, {} if judged is None else judged)
    return [
        *events,
        *_on_the_way(store, now),
        *_disputes(store, now),
        *_silent_devices(store, now),
        _digest(store, now),
    ]


def note_new(
    connection: Connection,
    channel_id: int,
    topics: Collection[str],
    notices: Sequence[Notice],
    now: float,
    state: State,
) -> None:
    new, replacing = untold(connection, channel_id, topics, notices)
    if new:
        fixed = {"channel_id": channel_id, "found_at": now, "state": state.value}
        connection.execute(insert(alerts), [notice._asdict() | fixed for notice in new])
    for alert_id, notice in replacing.items():
        evidence = {"link": notice.link, "about": notice.about, "trip_id": notice.trip_id}
        connection.execute(update(alerts).where(alerts.c.id == alert_id).values(evidence))


def untold(
    connection: Connection, channel_id: int, topics: Collection[str], notices: Sequence[Notice]
) -> tuple[list[Notice], dict[int, Notice]]:
    """Those that are new to the channel, and by an alert's id, those that now hold the evidence for it."""
    wanted = [notice for notice in notices if notice.topic in topics]
    noted = defaultdict[tuple[str, str | int | None], list[_Noted]](list)
    known = select(*alerts.c["topic", "subject", *_Noted._fields]).where(alerts.c.channel_id == channel_id)
    # By trip too, since a trip that is given another vehicle or driver has another subject.
    trip_ids = {notice.trip_id for notice in wanted if notice.trip_id and notice.topic in EVENT_TOPICS}
    for column, values in ("subject", {notice.subject for notice in wanted}), ("trip_id", trip_ids):
        for some in batches(list(values)):
            for row in connection.execute(known.where(alerts.c[column].in_(some))):
                noted[row.topic, getattr(row, column)].append(_Noted(*row[2:]))
    new, matched, replacing = [], set[int | None](), {}
    for notice in sorted(wanted, key=lambda notice: (notice.trip_id is None, notice.happened_at)):
        of_trip = noted[notice.topic, notice.trip_id] if notice.topic in EVENT_TOPICS else []
        earlier = noted[notice.topic, notice.subject]
        nearest = min([*earlier, *of_trip], key=lambda one: abs(notice.happened_at - one.happened_at), default=None)
        if nearest is None or abs(notice.happened_at - nearest.happened_at) > TOPICS[notice.topic].same_within_s:
            earlier.append(_Noted(None, notice.happened_at, notice.trip_id, notice.about, State.WAITING))
            new.append(notice)
        elif nearest.id and nearest.id not in matched:
            matched.add(nearest.id)
            if nearest.gives_way_to(notice):
                replacing[nearest.id] = notice
    return new, replacing


def _events(store: Store, now: float, judged: dict[int, int]) -> Iterator[Notice]:
    recent: ColumnElement[bool] = trips.c.ended_at.between(now - NEWS_FOR_S, now + HOUR_S) & ~trips.c.date_assumed
    with store.reading() as connection:
        revisions = {
            row[0]: row[1] for row in connection.execute(select(*trips.c["id", "revision"]).where(TELLABLE, recent))
        }
    for ids in batches([trip_id for trip_id, revision in revisions.items() if judged.get(trip_id) != revision]):
        driving = read_driving(store, current_policy(store), TELLABLE & trips.c.id.in_(ids))
        events = event_table(driving, driving.chosen_events())
        for event in events[events["kind"].isin(EVENT_TOPICS) & (events["verdict"] == "unreviewed")].to_dict("records"):
            if EVENT_TOPICS[event["kind"]].severity in (None, event["severity"]):
                subject = _subject(event["kind"], event)
                link = f"trips?trip={event['trip_id']}&event={event['id']}"
                yield Notice(event["kind"], subject, event["time"].timestamp(), link, event["id"], event["trip_id"])
    judged.clear()
    judged.update(revisions)


def _on_the_way(store: Store, now: float) -> Iterator[Notice]:
    for device_id, vehicle, event in events_on_the_way(store, TELLER, now):
        subject = _subject(event["kind"], vehicle._asdict())
        yield Notice(event["kind"], subject, event["peak_s"], f"{LINK}{device_id}", device_id)


def _subject(kind: str, ids: Mapping[Any, Any]) -> str:
    """Long driving is about a driver and other events are about a vehicle, as far as those are known."""
    first = ("driver", "vehicle") if kind == "long_driving" else ("vehicle", "driver")
    return next(f"{of} {int(key)}" for of in (*first, "trip") if pd.notna(key := ids[f"{of}_id"]) and key > 0)


def _disputes(store: Store, now: float) -> Iterator[Notice]:
    log = review_log(store, TELLER, MOST_DISPUTES, disputes_only=True)
    for entry in log[(log["verdict"] == "disputed") & (log["created_at"] > now - NEWS_FOR_S)].to_dict("records"):
        event_id = entry["event_id"]  # one alert for an event, however often its dispute is withdrawn and made again
        yield Notice(DISPUTE, f"event {event_id}", 0, f"review?event={event_id}", event_id, entry["trip_id"])


def _silent_devices(store: Store, now: float) -> Iterator[Notice]:
    found = list_devices(store, TELLER)
    silent = (now - found["silent_at"]).between(0, NEWS_FOR_S)
    for device in found[silent & ~found[["paused", "revoked", "simulated"]].any(axis=1)].to_dict("records"):
        yield Notice(SILENT, f"device {device['id']}", device["heard_at"], "manage?section=Devices", device["id"])


def _digest(store: Store, now: float) -> Notice:
    zone = fleet_zone(store, current_policy(store))
    day = (datetime.fromtimestamp(now, zone) - timedelta(hours=DIGEST_AT.hour)).date()
    first = day - timedelta(days=day.weekday() + 7)
    return Notice(DIGEST, f"week {first}", 0, f"?from={first}&to={first + timedelta(days=6)}", first.toordinal())
