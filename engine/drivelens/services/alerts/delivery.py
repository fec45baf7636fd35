"""Sends each channel the alerts that wait for it. The server does this by itself, every few seconds."""

import logging
import threading
import time
from collections.abc import Collection
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, delete, select, update

from drivelens.alerts.messages import MOST_LISTED, Item, message_of
from drivelens.alerts.pacing import GIVE_UP_AFTER_S, may_send, retry_after_s
from drivelens.alerts.sending import LONGEST_WAIT_S, NotSent, send
from drivelens.alerts.topics import DAY_S, DIGEST, SILENT, TOPICS
from drivelens.services.alerts.noticing import TELLABLE, TELLER, State, note_new, notices_at, untold
from drivelens.services.alerts.on_the_way import LINK, events_on_the_way
from drivelens.services.alerts.wording import words_of, words_on_the_way
from drivelens.services.staff.people import is_still_manager
from drivelens.store import Store
from drivelens.store.database import batches
from drivelens.store.schema import alert_channels, alerts, trips

LOOK_EVERY_S = 10.0
LOG_KEPT_S = 30 * DAY_S


class Postman:
    def __init__(self, store: Store, dashboard: str, managers: Collection[str] | None = None) -> None:
        """`dashboard` is the address that links lead to. With sign-in, only the channels of `managers` are served."""
        self._store, self._dashboard, self._managers = store, dashboard, managers
        self._judged: dict[int, int] = {}

    def keep_delivering(self, stopping: threading.Event) -> None:
        while not stopping.wait(LOOK_EVERY_S):
            try:
                self.make_round(time.time())
            except Exception:  # a database that is down now may be back next time
                logging.getLogger(__name__).exception("Alerts could not be looked for.")

    def make_round(self, now: float) -> None:
        with self._store.reading() as connection:
            every = connection.execute(select(alert_channels)).all()
        channels = [channel for channel in every if is_still_manager(channel.created_by, self._managers)]
        if channels:
            self._note(channels, now)
        for channel in channels:
            if waiting := self._take(channel, now):
                self._deliver(channel, waiting, now)

    def _note(self, channels: list[Row[Any]], now: float) -> None:
        judged = dict(self._judged)
        notices = notices_at(self._store, now, judged)
        with self._store.reading() as connection:  # most rounds find nothing, and need not wait for writers
            behind = [one.id for one in channels if any(untold(connection, one.id, one.topics, notices))]
        if behind:
            with self._store.writing(changes=False) as connection:
                connection.execute(delete(alerts).where(alerts.c.found_at < now - LOG_KEPT_S))
                for channel in connection.execute(select(alert_channels).where(alert_channels.c.id.in_(behind))).all():
                    note_new(connection, channel.id, channel.topics, notices, now, State.WAITING)
        self._judged = judged

    def _take(self, channel: Row[Any], now: float) -> list[Row[Any]]:
        """The alerts to send now. The channel is marked as busy, so that a second server does not send them too."""
        with self._store.reading() as connection:
            if channel.busy_until > now or not _due(connection, channel.id, now):
                return []
        free = (alert_channels.c.id == channel.id) & (alert_channels.c.busy_until <= now)
        with self._store.writing(changes=False) as connection:
            taken = connection.execute(update(alert_channels).where(free).values(busy_until=now + 3 * LONGEST_WAIT_S))
            return _due(connection, channel.id, now) if taken.rowcount else []

    def _deliver(self, channel: Row[Any], waiting: list[Row[Any]], now: float) -> None:
        items = self._items(channel, waiting, now)
        # One that was seen on the way is forgotten, not withdrawn, so that the stored trip can still tell of it.
        gone = [alert.id for alert in waiting if alert.link.startswith(LINK) and alert.id not in items]
        states = {alert.id: State.SENT if alert.id in items else State.WITHDRAWN for alert in waiting}
        states |= dict.fromkeys(gone, State.WAITING)
        outcome: dict[str, Any] = {"failures": 0, "problem": None, "busy_until": 0}
        try:
            if items:
                send(channel.address, message_of(list(items.values()), self._dashboard))
        except NotSent as problem:
            failures = channel.failures + 1
            outcome = {"failures": failures, "problem": str(problem), "busy_until": now + retry_after_s(failures)}
            for alert in (alert for alert in waiting if states[alert.id] == State.SENT):
                states[alert.id] = State.FAILED if now - alert.found_at > GIVE_UP_AFTER_S else State.WAITING
        with self._store.writing(changes=False) as connection:
            connection.execute(update(alert_channels).where(alert_channels.c.id == channel.id).values(outcome))
            for ids in batches(gone):
                connection.execute(delete(alerts).where(alerts.c.id.in_(ids), alerts.c.trip_id.is_(None)))
            for state in set(states.values()):
                for ids in batches([alert_id for alert_id, its in states.items() if its == state]):
                    values = {"state": state.value, "sent_at": now if state == State.SENT else None}
                    connection.execute(update(alerts).where(alerts.c.id.in_(ids)).values(values))

    def _items(self, channel: Row[Any], waiting: list[Row[Any]], now: float) -> dict[int, Item]:
        """Those that still apply, by id."""
        with self._store.reading() as connection:
            query = select(alerts.c.id).join(trips).where(alerts.c.channel_id == channel.id, TELLABLE)
            tellable = set(connection.scalars(query))
        early = any(alert.link.startswith(LINK) for alert in waiting)
        seen = events_on_the_way(self._store, TELLER, now) if early else ()
        on_the_way = {(one.device_id, one.event["kind"]): one for one in seen}  # the latest of each kind
        items: dict[int, Item] = {}
        for alert in sorted(waiting, key=lambda alert: list(TOPICS).index(alert.topic)):
            listed, words = len(items) < MOST_LISTED, None  # the others are only counted, and need no words
            if alert.link.startswith(LINK):
                if found := on_the_way.get((alert.about, alert.topic)):
                    words = words_on_the_way(self._store, found) if listed else ""
            elif alert.topic in (SILENT, DIGEST) or alert.id in tellable:
                words = words_of(self._store, alert.topic, alert.about, alert.happened_at, now) if listed else ""
            if words is not None and alert.topic in channel.topics:
                items[alert.id] = Item(alert.topic, words, alert.link)
        return items


def _due(connection: Connection, channel_id: int, now: float) -> list[Row[Any]]:
    own: ColumnElement[bool] = alerts.c.channel_id == channel_id
    waiting = list(connection.execute(select(alerts).where(own, alerts.c.state == State.WAITING.value)))
    sent_at = connection.scalars(select(alerts.c.sent_at).where(own, alerts.c.sent_at > now - DAY_S).distinct()).all()
    return waiting if may_send(now, sent_at, any(TOPICS[alert.topic].urgent for alert in waiting)) else []
