"""The top of the Fleet screen: who to talk to, and the headline figures."""

from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from drivelens.behaviours.base import MIN_RANKED_M
from drivelens.behaviours.registry import BEHAVIOURS
from drivelens.scoring.display import rests_on, units_of
from drivelens.scoring.headlines import Headline, Headlines
from drivelens.scoring.periods import DEFAULT_DAYS
from drivelens.scoring.rankings import FULL
from drivelens.scoring.standings import COACH_BELOW
from drivelens.services.scoring.coaching import last_coached
from drivelens.services.scoring.overview import Board, RankingShare, fleet_headlines, fleet_rankings, fleet_score
from drivelens.services.scoring.review_queue import open_disputes
from drivelens.services.scoring.scores import Fleet
from drivelens.wording import Units, counted
from pages.parts.context import current_store, current_viewer
from pages.parts.filters import days_in_address, selection_in_address, wanted_choice
from pages.parts.links import link_to, url_of
from pages.parts.panels import show_panel

POOLED = "It treats all the fleet's driving as one driver's, so it can be lower than the average of the drivers."
COACHED = (
    f"Drivers are listed if they had a possible collision, score under {COACH_BELOW}, have clearly got worse, "
    "or are clearly in the riskiest quarter of the fleet."
)
TRENDS: dict[int, tuple[str, Any]] = {
    -1: ("Improving", "green"),
    0: ("No clear change", "off"),
    1: ("Getting worse", "red"),
}

_tile = partial(st.metric, delta_arrow="off", border=True, height="stretch")


def show_headlines(fleet: Fleet) -> None:
    figures, policy = fleet_headlines(fleet), fleet.driving.policy
    units, distance = units_of(policy), figures.distance_m
    with st.container(gap="xsmall"):
        with st.grid(3 + figures.mostly_measurable, min_column_width=150):
            if figures.mostly_measurable:
                measured = units.distance(figures.measurable_m)
                meaning = f"Harsh braking, acceleration and cornering, in the {measured} where they could be measured."
                _show_rate(f"Harsh events per 100 {units.distance_unit}", figures.harsh_rate, meaning, units.per_100)
            _show_rate("Time speeding", figures.speeding, BEHAVIOURS["speeding"].rule(policy, units), sign="%")
            _tile("Distance", units.distance(distance.value), _more_or_less(distance.change), "off")
            _show_waiting(figures, len(open_disputes(current_store(), current_viewer(), fleet)))
        with st.container(horizontal=True, vertical_alignment="center"):
            if fleet.comparison is None or np.isnan(distance.change):
                st.caption("There is too little earlier driving to show a change.", width="stretch")
            else:
                st.caption(f"Changes on this screen compare {fleet.comparison}.", width="stretch")
            link_to("trips", "See the trips", **selection_in_address())
            if figures.events:
                link_to("review", "Review events", **selection_in_address())


def pick_ranking(fleet: Fleet) -> RankingShare:
    """By default, the one that holds most of the driving."""
    shares = {one.ranking.name: one for one in fleet_rankings(fleet)}
    chosen = wanted_choice("ranking", shares) or next(iter(shares))
    if len(shares) > 1:
        drivers, key = fleet.drivers["ranking"][fleet.drivers["score"].notna()].value_counts(), f"ranking-{chosen}"
        st.segmented_control(
            "Your drivers' devices measure different things, so they are ranked in separate lists",
            list(shares),
            default=chosen,
            required=True,
            format_func=lambda name: f"{shares[name].ranking.label} · {counted(drivers.get(name, 0), 'driver')}",
            key=key,
            on_change=lambda: st.query_params.update(ranking=st.session_state[key]),
        )
    return shares[chosen]


def show_priorities(fleet: Fleet, share: RankingShare, board: Board) -> None:
    """Only the cards that have something to show."""
    units, link = units_of(fleet.driving.policy), partial(url_of, "driver", **days_in_address())
    basis = rests_on(fleet_score(fleet, share).estimates, fleet.driving.policy)
    praised = len(board.ranked) > 0 and share.ranking.needs_limits
    if basis or board.to_coach:
        with st.grid(bool(basis) + 1 + praised, min_column_width=290):
            with st.card("Coach next", caption="The riskiest drivers, and those getting worse", help=COACHED):
                if board.to_coach:
                    coached = last_coached(current_store(), current_viewer(), fleet.period.zone)
                    show_panel("fleet.to_coach", board.to_coach, fleet.comparison, coached, link)
                elif praised:
                    st.markdown("Nobody stands out as needing coaching.")
                elif board.ranked:
                    st.markdown("The data shows too little to say. Only time over the speed cap could be checked.")
                else:
                    _explain_no_ranks(fleet, units)
            if praised:
                with st.card("Worth a thank-you", caption="Drivers who have improved, or are low risk"):
                    if board.to_thank:
                        show_panel("fleet.to_thank", board.to_thank, fleet.comparison, units, link)
                    else:
                        st.markdown("Nobody stands out yet.")
            if basis:
                _show_fleet_score(fleet, share, board, basis)
    if not basis:
        _explain_no_score()
    elif share.ranking is not FULL:
        st.info(basis, icon=":material/speed:")


def _show_fleet_score(fleet: Fleet, share: RankingShare, board: Board, basis: str) -> None:
    pooled = fleet_score(fleet, share)
    title = "Fleet score" if share.ranking is FULL else f"Fleet {share.ranking.score_label.lower()}"
    likely = f"Its likely range is {pooled.estimates.score.low[0]:.0f} to {pooled.estimates.score.high[0]:.0f}."
    caption = f"{counted(len(board.ranked), 'driver')} ranked" if board.ranked else None
    with st.card(title, caption=caption, help=f"{basis} {POOLED} {likely}"):
        show_panel("fleet.fleet_score", pooled, board.bands, fleet.comparison)


def _explain_no_score() -> None:
    st.info(
        "**There is no fleet score, because the data shows too little.** Measuring speed needs GPS. "
        "Measuring harsh events needs GPS with motion sensors, or a GPS position about every second.",
        icon=":material/sensors_off:",
    )


def _explain_no_ranks(fleet: Fleet, units: Units) -> None:
    enough = units.distance(MIN_RANKED_M)
    st.markdown(f"Nobody is ranked yet. A driver needs {enough} of measured driving in the chosen days.")
    if fleet.period.days < DEFAULT_DAYS:
        link_to("fleet", "Show the last four weeks", "history")
    else:
        link_to("import", "Import more trips")


def _show_waiting(figures: Headlines, disputed: int) -> None:
    _tile(
        "Events to review",
        f"{figures.pressing + disputed:,}",
        f"{disputed:,} disputed"
        if disputed
        else "Serious ones only"
        if figures.unreviewed > figures.pressing
        else None,
        "orange" if disputed else "off",
        help="Possible collisions, severe events and events that a driver disputes. Milder events need no review.",
    )


def _show_rate(name: str, rate: Headline, meaning: str | None, scale: float = 1.0, sign: str = "") -> None:
    """The change is in words, with its figures in the help."""
    value, earlier, later = (f"{part * scale:.1f}{sign}" for part in (rate.value, rate.later - rate.change, rate.later))
    if np.isnan(rate.value):
        _tile(name, "–", "Not measured", "off", help=meaning)
    elif np.isnan(rate.change):
        _tile(name, value, help=meaning)
    else:
        moved = f"It went from {earlier} to {later}. We report a change only when it is too large to be chance."
        _tile(name, value, *TRENDS[rate.trend], help=f"{meaning} {moved}")


def _more_or_less(change: float) -> str | None:
    if np.isnan(change):
        return None
    return f"{abs(change):.0%} {'more' if change > 0 else 'less'}" if abs(change) > 0.005 else "No change"
