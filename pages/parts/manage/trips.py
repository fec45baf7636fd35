"""The trips that wait for a manager's decision, and changing many trips at once."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from drivelens.scoring.periods import Period
from drivelens.services import manage
from drivelens.services.scoring.policies import fleet_zone
from drivelens.services.scoring.trip_lists import trip_clocks
from drivelens.services.staff import people
from drivelens.services.trips import Queue, TripSearch, count_trips, find_trips, has_trips, trip_ids
from pages.parts.actions import Change, action_button, confirm, fresh
from pages.parts.context import current_policy, current_store, current_viewer
from pages.parts.filters import EARLIEST, LATEST
from pages.parts.formats import current_formats
from pages.parts.layout import empty_state
from pages.parts.links import go_to, link_to
from pages.parts.manage.choosing import choose_id, select_rows
from pages.parts.manage.rosters import offer_assigning
from pages.parts.sample_fleet import offer_sample_fleet
from pages.parts.text import counted

MAX_ROWS = 500


def show_queues() -> None:
    store, viewer = current_store(), current_viewer()
    queues = {Queue.ASKED_TO_BE_PRIVATE: _requests, Queue.UNASSIGNED: _unassigned, Queue.MAYBE_NOT_DRIVEN: _doubts}
    waiting = {queue: count for queue in queues if (count := count_trips(store, viewer, TripSearch(queue=queue)))}
    for queue, count in waiting.items():
        queues[queue](counted(count, "trip"))
    if not has_trips(store, viewer):
        offer_sample_fleet()
    elif not waiting:
        advice = "Trips with no driver, requests for privacy and trips that may not have been driven will wait here."
        empty_state("Nothing to decide", advice, "task_alt")


def show_trips() -> None:
    if not has_trips(current_store(), current_viewer()):
        offer_sample_fleet()
        return
    ids = _pick(None, "all", filters=("driver", "vehicle"))
    with st.container(horizontal=True):
        _assign_button("Reassign", ids, "all")
        _private_button("Mark private", ids, "all")
        _button("Make visible", ids, "all", partial(manage.set_private, trip_ids=ids, private=False), "now visible")
        _passenger_buttons(ids, "all")
        _open_button(ids, "all")
    st.caption(
        "Tick trips to change them. Only its driver can open a **private** trip: others see just its date and "
        "distance. A trip that was **not driven** stays visible. Neither counts towards a score."
    )


def _requests(trips: str) -> None:
    with st.card(f"Drivers ask for {trips} to be private", caption="Once private, only its driver can open a trip."):
        ids = _pick(Queue.ASKED_TO_BE_PRIVATE, "asked")
        with st.container(horizontal=True):
            _private_button("Make private", ids, "asked")
            _button("Decline", ids, "asked", partial(manage.decline_privacy, trip_ids=ids), "left visible")


def _unassigned(trips: str) -> None:
    with st.card(f"{trips} with no driver", caption="They count towards no driver's score until they are assigned."):
        offer_assigning()
        ids = _pick(Queue.UNASSIGNED, "unassigned", filters=("vehicle",))
        with st.container(horizontal=True):
            _assign_button("Assign", ids, "unassigned")
            _open_button(ids, "unassigned")
            if st.button("Use vehicles as drivers", type="tertiary"):
                warning = (
                    "Each vehicle gets a driver with the vehicle's name, who takes all of its trips that have no "
                    "driver. Later trips go to that driver too, unless the vehicle has a usual driver or shifts."
                )
                confirm("Use vehicles as drivers?", warning, "Assign them", manage.assign_by_vehicle, "Trips assigned.")
            link_to("vehicles", "Set usual drivers and shifts")


def _doubts(trips: str) -> None:
    with st.card(f"{trips} may not have been driven", caption="They count in no score until you decide."):
        ids = _pick(Queue.MAYBE_NOT_DRIVEN, "doubted", modes=True)
        with st.container(horizontal=True):
            _passenger_buttons(ids, "doubted")
            _open_button(ids, "doubted")


def _pick(queue: Queue | None, key: str, filters: tuple[str, ...] = (), modes: bool = False) -> list[int]:
    store, viewer = current_store(), current_viewer()
    search = replace(_ask_filters(key, filters) if filters else TripSearch(), queue=queue)
    found, total = find_trips(store, viewer, search, MAX_ROWS), count_trips(store, viewer, search)
    config = {
        "Distance": st.column_config.NumberColumn(format=f"%.1f {current_formats().distance_unit}", alignment="left")
    }
    ids = select_rows(_table(found, modes), f"trips-{key}", config, many=True)
    everything = f"Select all {total:,}" + (f" (the newest {MAX_ROWS} are shown)" if total > len(found) else "")
    if total > 1 and st.checkbox(everything, key=fresh(f"{key}-every-{hash(search)}")):
        return trip_ids(store, viewer, search)
    return ids


def _ask_filters(key: str, roles: tuple[str, ...]) -> TripSearch:
    store, viewer = current_store(), current_viewer()
    lists = {"driver": people.list_drivers, "vehicle": people.list_vehicles}
    with st.grid(3, min_column_width=240):
        ids = {
            role: choose_id(role.title(), lists[role](store, viewer), f"All {role}s", f"{key}-{role}") for role in roles
        }
        days = st.date_input("Days", [], EARLIEST, LATEST, key=f"{key}-days", format="YYYY-MM-DD")
    period = Period(days[0], days[-1], fleet_zone(store, current_policy())) if days else None
    return TripSearch(driver_id=ids.get("driver"), vehicle_id=ids.get("vehicle"), period=period)


def _table(found: pd.DataFrame, modes: bool) -> pd.DataFrame:
    formats, clock = current_formats(), fleet_zone(current_store(), current_policy())
    clocks = trip_clocks(current_store(), current_viewer(), found["id"].tolist())
    undated = found["id"].isin([trip_id for trip_id, (_, assumed) in clocks.items() if assumed])
    starts = zip(found["started_at"].mask(undated), found["time_zone"].fillna(""), found["date"], strict=True)
    marks = {"private": "Private", "passenger": "Passenger", "simulated": "Simulated"}
    columns = {
        "Start": [
            f"{d:%a} {d.day} {d:%b %Y}" if np.isnan(at) else formats.moment(at, clock, zone) for at, zone, d in starts
        ],
        "Driver": found["driver"],
        "Vehicle": found["vehicle"],
        "Distance": formats.in_distance(found["distance_m"]),
        "Marked": [", ".join(np.compress(flags, list(marks.values()))) for flags in found[list(marks)].to_numpy()],
    }
    if modes:
        columns["Moves like a"] = found["suggested_mode"]
    table = pd.DataFrame(columns).set_axis(found["id"])
    return table.drop(columns=[name for name in ("Driver", "Marked") if table[name].fillna("").eq("").all()])


def _button(label: str, ids: list[int], key: str, change: Change, done: str) -> None:
    action_button(label, change, partial(_outcome, len(ids), done), f"{key}-{label}", disabled=not ids)


def _outcome(chosen: int, done: str, changed: int) -> str:
    left = f" {counted(chosen - changed, 'private trip')} could not be changed." if changed < chosen else ""
    return f"{counted(changed, 'trip')} {done}.{left}"


def _passenger_buttons(ids: list[int], key: str) -> None:
    _button("Not driven", ids, key, partial(manage.set_passenger, trip_ids=ids, passenger=True), "left out of scores")
    _button("Driven", ids, key, partial(manage.set_passenger, trip_ids=ids, passenger=False), "kept in scores")


def _private_button(label: str, ids: list[int], key: str) -> None:
    if st.button(label, key=f"{key}-private", disabled=not ids):
        trips = counted(len(ids), "trip")
        warning = (
            "A private trip is left out of scores, maps and exports, and a model that learned from it is no longer "
            "used. If people sign in to DriveLens, only the trip's driver can undo this."
        )
        change = partial(manage.set_private, trip_ids=ids, private=True)
        confirm(f"Make {trips} private?", warning, "Yes, make private", change, f"{trips} now private.")


def _open_button(ids: list[int], key: str) -> None:
    if st.button("Open", key=f"{key}-open", disabled=len(ids) != 1, icon=":material/map:"):
        go_to("trips", trip=ids[0])


def _assign_button(label: str, ids: list[int], key: str) -> None:
    if st.button(label, key=f"{key}-assign", disabled=not ids, type="primary"):
        ask_whose(f"{label} {counted(len(ids), 'trip')}", ids)


def ask_whose(title: str, ids: list[int]) -> None:
    """Opens a dialog that gives the trips to a driver, a vehicle or both."""
    st.dialog(title)(_assign)(ids)


def _assign(ids: list[int]) -> None:
    store, viewer = current_store(), current_viewer()
    driver, vehicle = (
        st.selectbox(label, named["name"], None, placeholder="Choose, or type a new name", accept_new_options=True)
        for label, named in (
            ("To driver", people.list_drivers(store, viewer)),
            ("To vehicle", people.list_vehicles(store, viewer)),
        )
    )
    st.caption("What you leave empty stays as it is. Private trips are not reassigned.")
    change = partial(manage.reassign, trip_ids=ids, driver=driver, vehicle=vehicle)
    done = partial(_outcome, len(ids), "assigned")
    action_button("Save", change, done, "assign", type="primary", disabled=not (driver or vehicle))
