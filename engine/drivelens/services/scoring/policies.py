"""The fleet's policy. Every saved version is kept, and the newest is in force."""

import time
from zoneinfo import ZoneInfo

import pandas as pd
from sqlalchemy import insert, select

from drivelens.scoring.policy import Policy, policy_from
from drivelens.store.database import Store
from drivelens.store.schema import policies, trips
from drivelens.store.viewer import Viewer

_IN_FORCE = select(policies.c.body).order_by(policies.c.id.desc()).limit(1)
_FIRST_ZONE = (
    select(trips.c.time_zone).where(trips.c.time_zone.is_not(None), ~trips.c.private).order_by(trips.c.id).limit(1)
)
_FIRST_REAL_ZONE = _FIRST_ZONE.where(~trips.c.simulated)


def current_policy(store: Store) -> Policy:
    with store.reading() as connection:
        body = connection.scalar(_IN_FORCE)
    return Policy() if body is None else policy_from(body)


def save_policy(store: Store, viewer: Viewer, policy: Policy) -> None:
    viewer.require_manager()
    body = policy_from(policy.as_settings()).as_settings()
    with store.writing(changes=False) as connection:
        if connection.scalar(_IN_FORCE) != body:
            connection.execute(insert(policies).values(body=body, author=viewer.name, saved_at=time.time()))


def policy_history(store: Store, viewer: Viewer) -> pd.DataFrame:
    """Newest first: policy, author and saved_at."""
    viewer.require_manager()
    saved = store.frame(select(policies.c.body, policies.c.author, policies.c.saved_at).order_by(policies.c.id.desc()))
    return saved.assign(policy=saved.pop("body").map(policy_from))


def fleet_zone(store: Store, policy: Policy) -> ZoneInfo:
    """The clock of every day and time that is shown: the policy's, else that of the first trip that was stored.

    Later imports never move it. Simulated trips set it only while there is no real trip.
    """
    if policy.time_zone:
        return ZoneInfo(policy.time_zone)
    with store.reading() as connection:
        return ZoneInfo(connection.scalar(_FIRST_REAL_ZONE) or connection.scalar(_FIRST_ZONE) or "UTC")
