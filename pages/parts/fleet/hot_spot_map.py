"""Where harsh events cluster, and whether the place or a driver is to blame."""

from functools import partial

import numpy as np
import streamlit as st

from drivelens.behaviours.registry import LABELS
from drivelens.scoring.hot_spots import DRIVER, PLACE, UNCLEAR
from drivelens.services.maps.roads import atlas_of_store
from drivelens.services.scoring.overview import Row, fleet_headlines, fleet_hot_spots
from drivelens.services.scoring.scores import Fleet
from drivelens.wording import counted
from pages.parts.context import current_store
from pages.parts.filters import selection_in_address
from pages.parts.links import go_to, url_of
from pages.parts.maps import marker_layer, show_map, text_layer
from pages.parts.panels import rows_of, show_panel
from pages.parts.theme import COLOURS, NEUTRAL

CAUSE_COLOURS = {PLACE: COLOURS["braking"], DRIVER: COLOURS["attention"], UNCLEAR: NEUTRAL}
HEIGHT_PX, ROWS_IN_VIEW = 495, 6
_PICKED = "hot-spot-picked"


def show_hot_spots(fleet: Fleet) -> None:
    if picked := st.session_state.pop(_PICKED, None):
        go_to("review", event=picked, **selection_in_address())
    spots = fleet_hot_spots(fleet)
    if spots.empty:
        st.caption("There are no hot spots: harsh events are not unusually common in any one place.")
        return
    st.caption("Places where harsh events are much more common than elsewhere. Click one to see its worst event.")
    atlas = atlas_of_store(current_store())
    rows = [spot | _words(spot, fleet, atlas.name_at(spot["latitude"], spot["longitude"])) for spot in rows_of(spots)]
    place = spots["latitude"].to_numpy(), spots["longitude"].to_numpy()
    markers = marker_layer(
        *place,
        [CAUSE_COLOURS[cause] for cause in spots["cause"]],
        [f"{spot['title']}\n{spot['evidence']}" for spot in rows],
        spots["event_id"].tolist(),
        9 + 5 * np.sqrt(spots["rate"] / spots["rate"].max()),
    )
    labels = text_layer(*place, [str(number) for number in range(1, len(rows) + 1)], colour="#ffffff")
    left, right = st.columns([3, 2], gap="medium")
    with left:
        simulated = fleet_headlines(fleet).simulated == fleet_headlines(fleet).trips
        show_map(
            [markers, labels],
            place,
            "hot-spot-map",
            HEIGHT_PX,
            simulated,
            partial(st.session_state.__setitem__, _PICKED),
        )
    with right, st.container(height=HEIGHT_PX if len(rows) > ROWS_IN_VIEW else "content", border=False):
        show_panel("fleet.hot_spots", rows, CAUSE_COLOURS, partial(url_of, "review", **selection_in_address()))


def _words(spot: Row, fleet: Fleet, street: str | None) -> dict[str, str]:
    name, events = fleet.drivers["name"].get(spot["driver_id"]), spot["events"]
    had = f"{counted(spot['drivers'], 'driver')} had {events:,} events here."
    theirs = "all" if spot["driver_events"] == events else f"{spot['driver_events']:,} of the"
    evidence = {
        PLACE: f"{had} The place itself is the likely cause.",
        DRIVER: f"{name} had {theirs} {events:,} events here. Others pass with few or none.",
        UNCLEAR: f"{had} The cause could be the place or the driving.",
    }
    return {
        "title": LABELS[spot["behaviour"]] + (f" · {street}" if street else ""),
        "evidence": evidence[spot["cause"]],
    }
