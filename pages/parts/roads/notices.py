"""Saying how far speed limits were checked, so that an unchecked trip never reads as lawful."""

import numpy as np
import streamlit as st

from drivelens.behaviours.registry import COLUMN
from drivelens.scoring.confidence import Estimates
from drivelens.scoring.driving import ReviewedDriving
from drivelens.scoring.formula import MIN_CHECKED_SHARE
from drivelens.services.maps.roads import atlas_of_store
from drivelens.services.reanalysis import catch_up, outdated_trips, why_catching_up_stopped
from pages.parts.context import current_store, current_viewer
from pages.parts.links import link_to
from pages.parts.text import counted, plain

REFRESH_S = 1.0
MOSTLY = 0.5
SPEEDING = COLUMN["speeding"]


def show_limits_of(driving: ReviewedDriving, overall: Estimates) -> None:
    """For the chosen trips of a fleet or a driver."""
    if not overall.totals.exposure[0, SPEEDING]:
        return
    distance, known = (
        np.nan_to_num(driving.trips[name].to_numpy(float)[driving.chosen]) for name in ("distance_m", "known_limit_m")
    )
    has_roads = (
        bool(atlas_of_store(current_store()).region_files) and distance[known > 0].sum() >= MOSTLY * distance.sum()
    )
    if not known.any() and driving.trips["simulated"].to_numpy()[driving.chosen].all():
        show_simulated()
    else:
        show_checked_share(overall.totals.checked_share[0, SPEEDING], has_roads)


def show_simulated() -> None:
    st.caption(":material/signpost: This driving was simulated in an invented town, so speed limits are not checked.")


def show_checked_share(share: float, has_roads: bool, trip_id: int | None = None) -> None:
    """`share` is of the driving on one trip or many, and `has_roads` whether roads are held for most of it."""
    effect = "only the policy's speed cap applies."
    rest = f" On the rest, {effect}" if share < 0.995 else ""
    if not rest or (share >= MIN_CHECKED_SHARE and has_roads):
        st.caption(f":material/signpost: Speed limits were checked on {share:.0%} of the driving.{rest}")
    elif share >= 0.005:
        _warn(f"**Speed limits were checked on only {share:.0%} of the driving.**{rest}", has_roads, trip_id)
    else:
        why = "The map has no posted limits for these roads" if has_roads else "There is no map of this area"
        _warn(f"**Speed limits not checked.** {why}, so {effect}", has_roads, trip_id)


def _warn(sentence: str, has_roads: bool, trip_id: int | None) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.warning(sentence, icon=":material/signpost:")
        if current_viewer().manager and not has_roads:
            link_to("roads", "Get the roads", trip=trip_id)


def show_matching() -> None:
    """While trips await analysis, as after an update or a change of roads. The page runs again once none does."""
    if outdated_trips(current_store()):
        _follow_matching()


@st.fragment(run_every=REFRESH_S)
def _follow_matching() -> None:
    if not (waiting := outdated_trips(current_store())):
        st.rerun()
    if (error := why_catching_up_stopped(current_store())) and not current_viewer().manager:
        st.warning("**Some trips could not be scored again.** Scores may change once your manager has fixed that.")
        return
    if error:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.error(f"**{counted(waiting, 'trip')} could not be scored again.** {plain(error)}")
            if st.button("Try again", key="score-again"):
                catch_up(current_store())
        return
    count = f" {counted(waiting, 'trip')} to go." if current_viewer().manager else ""
    words = "Scores and events may change until that is done. Reviews are kept."
    st.info(f"**Scoring trips again after an update or a change of roads.**{count} {words}", icon=":material/update:")
