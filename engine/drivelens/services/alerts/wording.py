"""The words of an alert, from the store as it is when the alert is sent."""

from collections.abc import Iterable
from datetime import date, datetime, timedelta
from typing import Any

from sqlalchemy import select

from drivelens.alerts.topics import DAY_S, DIGEST, DISPUTE, SILENT
from drivelens.behaviours.registry import BEHAVIOUR_OF, LABELS
from drivelens.live.under_way import as_event_row
from drivelens.scoring.display import rests_on, units_of
from drivelens.scoring.standings import needing_coaching
from drivelens.services.alerts.noticing import TELLABLE, TELLER
from drivelens.services.alerts.on_the_way import OnTheWay
from drivelens.services.scoring.overview import fleet_headlines, fleet_rankings, fleet_score
from drivelens.services.scoring.policies import current_policy, fleet_zone
from drivelens.services.scoring.review_queue import open_disputes
from drivelens.services.scoring.reviews import load_event
from drivelens.services.scoring.scores import Selection, fleet_scores
from drivelens.store import NotAllowed, Store
from drivelens.store.schema import devices, trips
from drivelens.store.trips import NAMES, WITH_NAMES
from drivelens.wording import counted, distinct_names

MOST_COACHED = 3


def words_of(store: Store, topic: str, about: int, happened_at: float, now: float) -> str | None:
    """None if there is nothing to tell any more."""
    if topic == DIGEST:
        return _digest(store, date.fromordinal(about))
    if topic == SILENT:
        with store.reading() as connection:
            still_silent = (devices.c.id == about) & (devices.c.heard_at == happened_at)
            name = connection.scalar(select(devices.c.name).where(still_silent))
        quiet = counted((now - happened_at) // DAY_S, "day")  # not since when, which may be in private time
        return name and f"{name} has sent nothing for {quiet}, so any driving since then is not recorded."
    return _event(store, about, disputed=topic == DISPUTE)


def _event(store: Store, event_id: int, disputed: bool) -> str | None:
    try:
        event = load_event(store, TELLER, event_id)[0].to_dict()
    except NotAllowed:
        return None
    with store.reading() as connection:
        query = select(*NAMES).select_from(WITH_NAMES).where(trips.c.id == event["trip_id"], TELLABLE)
        names = connection.execute(query).first()
    if names is None or (event["verdict"] != "disputed" if disputed else event["verdict"] == "dismissed"):
        return None
    return _sentence(store, names, event, event["time"].timestamp(), disputed)


def words_on_the_way(store: Store, found: OnTheWay) -> str:
    names = found.vehicle.driver, found.vehicle.vehicle
    told = _sentence(store, names, as_event_row(found.event), found.event["peak_s"])
    return f"{told} The trip is still under way, and will be checked again when it ends."


def _sentence(store: Store, names: Iterable[object], event: Any, happened_at: float, disputed: bool = False) -> str:
    policy = current_policy(store)
    local = datetime.fromtimestamp(happened_at, fleet_zone(store, policy))
    who = " in ".join(distinct_names(*names)) or "An unassigned trip"
    what = BEHAVIOUR_OF[event["kind"]].describe(event, units_of(policy))
    kind = f"{LABELS[event['kind']].lower()}, " if disputed else ""
    return f"{who}: {kind}{what}, {local:%a} {local.day} {local:%b, %H:%M %Z}."


def _digest(store: Store, monday: date) -> str:
    fleet = fleet_scores(store, TELLER, Selection(monday, monday + timedelta(days=6)))
    figures, units = fleet_headlines(fleet), units_of(current_policy(store))
    if not figures.trips:
        return f"{fleet.period}. No trips arrived, so nothing is known of that week's driving."
    lines = [f"{fleet.period}. {counted(figures.trips, 'trip')}, {units.distance(figures.distance_m.value)}."]
    pooled = fleet_score(fleet, fleet_rankings(fleet)[0]).estimates
    if basis := rests_on(pooled, fleet.driving.policy):
        lines.append(f"The fleet scored {pooled.score.value[0]:.0f} of 100. {basis}")
    disputed = len(open_disputes(store, TELLER, fleet))
    lines.append(f"{counted(figures.events, 'event')}: {figures.unreviewed:,} not reviewed, {disputed:,} disputed.")
    if names := needing_coaching(fleet.drivers)["name"][:MOST_COACHED].tolist():
        lines.append(f"Coach next: {', '.join(names)}.")
    if fleet.in_period.trips["simulated"][fleet.in_period.chosen].any():
        lines.append("These figures include simulated trips.")
    return "\n".join(lines)
