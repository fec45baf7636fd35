"""Scores, trips and events as tables for other programs, in the policy's units and on the fleet's clock."""

import pandas as pd

from drivelens.behaviours.registry import BEHAVIOURS
from drivelens.scoring.display import units_of
from drivelens.scoring.listing import event_table, moments, trip_table
from drivelens.scoring.periods import Period
from drivelens.services.maps.road_names import trip_ends, with_streets
from drivelens.services.scoring.policies import current_policy, fleet_zone
from drivelens.services.scoring.reviews import review_log
from drivelens.services.scoring.scores import ALL_DAYS, EVERYTHING, Scored, Selection
from drivelens.services.scoring.trip_lists import with_names
from drivelens.services.trips import top_speeds
from drivelens.store import Store, Viewer
from drivelens.wording import Units


def scores_table(scored: Scored, units: Units | None = None) -> pd.DataFrame:
    drivers, policy = scored.drivers, scored.driving.policy
    units = units or units_of(policy)
    unit = units.distance_unit
    table = drivers[["rank", "name", "group", "standing", "score", "low", "high", "band"]].rename(
        columns={"name": "driver", "low": "score_low", "high": "score_high"}
    )
    table["change"] = drivers["change"]
    trend = drivers["trend"].map({1: "improved", 0: "no clear change", -1: "worsened"})
    table["trend"] = trend.where(drivers["change"].notna())
    table["trips"] = drivers["trips"]
    table[f"distance_{unit}"] = drivers["distance_m"] / units.metres
    table[f"measurable_{unit}"] = drivers["measurable_m"] / units.metres
    table[["gps_only", "ranked_as"]] = drivers[["gps_only", "ranked_as"]]
    table["harsh_events"] = drivers["events"].astype("Int64")
    table["worst_behaviour"] = drivers["worst"]
    for name, behaviour in BEHAVIOURS.items():
        if not policy.includes(behaviour):
            continue
        rate = drivers[f"{name}_rate"] * behaviour.rate_scale(units)
        if behaviour.kinds:
            events = drivers[f"{name}_events"]  # a log with no distance has no rate, but may hold a collision
            table[f"{name}_events"] = events.where(rate.notna() | (events > 0)).astype("Int64")
        if behaviour.unit.timed:
            table[f"{name}_percent"], table[f"{name}_weighted_percent"] = drivers[f"{name}_plain_rate"], rate
        else:
            table[f"{name}_per_100_{unit}"] = rate
        table[f"{name}_points_lost"] = drivers[f"{name}_lost"]
    table["limit_checked_percent"] = 100 * drivers["limit_checked"]
    for column in ("not_measurable", "ranked_without"):
        table[column] = drivers[column].map(", ".join)
    days = {"first_day": scored.period.first.isoformat(), "last_day": scored.period.last.isoformat()}
    return (
        table.round(2)
        .assign(simulated=drivers["simulated"] | (drivers["simulated_trips"] > 0), **days)
        .assign(ranking=drivers["ranking"].where(drivers["score"].notna()))
        .reset_index(drop=True)
    )


def trips_table(store: Store, viewer: Viewer, scored: Scored) -> pd.DataFrame:
    trips, units = with_names(store, viewer, trip_table(scored.in_period)), units_of(scored.driving.policy)
    top_speed = top_speeds(store, viewer, trips.index.tolist())
    columns = {
        "trip_id": trips.index,
        "driver": trips["driver"],
        "vehicle": trips["vehicle"],
        "start": trips["start"].dt.floor("s").dt.tz_convert(scored.period.zone),
        "minutes": (trips["duration_s"] / 60).round(1),
        f"distance_{units.distance_unit}": (trips["distance_m"] / units.metres).round(2),
        "score": trips["score"].round(1),
        "harsh_events": trips["events"].astype("Int64"),
        "speeding_percent": trips["speeding_percent"].round(2),
        "simulated": trips["simulated"],
        **trip_ends(store, viewer, trips.index.tolist()).to_dict("series"),
        "limit_checked_percent": (100 * trips["limit_checked"]).round(),
        f"top_speed_{units.speed_unit.replace('/', '')}": (top_speed / units.metres_per_s).round(1),
    }
    return pd.DataFrame(columns).reset_index(drop=True)


def events_table(store: Store, viewer: Viewer, scored: Scored) -> pd.DataFrame:
    """Dismissed events are included, and marked."""
    driving, units = scored.in_period, units_of(scored.driving.policy)
    events = with_names(store, viewer, event_table(driving, driving.chosen_events()))
    events = with_streets(store, viewer, events.sort_values("time", ascending=False, ignore_index=True))
    unit = units.speed_unit.replace("/", "")
    return events[["trip_id", "driver", "vehicle", "time", "kind", "severity"]].assign(
        time=events["time"].dt.floor("s").dt.tz_convert(scored.period.zone),
        **events[["peak_g", "threshold_g", "weight"]].round(3),
        speeding_s=events["seconds"].where(events["kind"] == "speeding").round(1),
        **{f"speed_{unit}": (events["speed"] / units.metres_per_s).round(1)},
        **events[["latitude", "longitude"]].round(5),
        review=events["verdict"],
        duration_s=(events["end_s"] - events["start_s"]).round(1),
        **{f"limit_{unit}": (events["limit"] / units.metres_per_s).round()},
        **events[["limit_source", "simulated", "street"]],
    )


def reviews_table(store: Store, viewer: Viewer, days: Selection = EVERYTHING) -> pd.DataFrame:
    """The reviews of the events of those days."""
    zone, log = fleet_zone(store, current_policy(store)), review_log(store, viewer).query("not private")
    log = log[Period(days.first or ALL_DAYS[0], days.last or ALL_DAYS[1], zone).holds(log["started_at"].to_numpy())]
    times = {"event_time": "started_at", "reviewed_at": "created_at", "undone_at": "undone_at"}
    log = log.assign(
        **{name: moments(log[column].to_numpy()).floor("s").tz_convert(zone) for name, column in times.items()}
    )
    return log[
        [
            "trip_id",
            "driver",
            "kind",
            "event_time",
            "verdict",
            "reason",
            "author",
            "reviewed_at",
            "undone_by",
            "undone_at",
        ]
    ]
