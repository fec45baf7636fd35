"""The top of the Fleet screen: headline figures, and who to talk to."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from drivelens.behaviours.base import MIN_RANKED_M
from drivelens.behaviours.registry import BEHAVIOURS
from drivelens.scoring import standings as ranking
from drivelens.scoring.display import rests_on, units_of
from drivelens.scoring.headlines import Headline, Headlines
from drivelens.scoring.periods import DEFAULT_DAYS
from drivelens.scoring.rankings import FULL
from drivelens.services.overview import RankingShare, fleet_headlines, fleet_rankings, fleet_score
from drivelens.services.review_queue import open_disputes
from drivelens.services.scores import Fleet
from drivelens.wording import Units, counted
from pages.parts.context import current_store, current_viewer
from pages.parts.filters import days_in_address, selection_in_address, wanted_choice
from pages.parts.links import link_to, url_of
from pages.parts.panels import rows_of, show_panel

LISTED = 4
POOLED = "Everyone's driving, scored as if one driver had done it. The riskiest count for more than in an average."
COACHED = (
    f"Drivers with a possible collision, a score under {ranking.COACH_BELOW}, a score that has clearly fallen, "
    "or one that is clearly among the lowest quarter."
)


def show_headlines(fleet: Fleet) -> None:
    figures, policy = fleet_headlines(fleet), fleet.driving.policy
    units = units_of(policy)
    measured = f"Counted over the {units.distance(figures.measurable_m)} in which the data could show them."
    harsh, distance = _scaled(figures.harsh_rate, units.per_100), figures.distance_m
    with st.container(gap="xsmall"):
        with st.grid(3 + figures.mostly_measurable, min_column_width=150):
            if figures.mostly_measurable:
                _tile(f"Harsh events / 100 {units.distance_unit}", harsh, "{:.1f}", "{:+.1f}", measured)
            _tile(
                "Time speeding", figures.speeding, "{:.1f}%", "{:+.1f} pt", BEHAVIOURS["speeding"].rule(policy, units)
            )
            shown = Headline(distance.value / units.metres, distance.change)
            _tile("Distance", shown, f"{{:,.0f}} {units.distance_unit}", "{:+.0%}", None)
            _show_waiting(figures, len(open_disputes(current_store(), current_viewer(), fleet)))
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(_meaning_of_changes(fleet, figures), width="stretch")
            link_to("trips", "See the trips", **selection_in_address())
            if figures.events:
                link_to("review", "Review events", **selection_in_address())


def _meaning_of_changes(fleet: Fleet, figures: Headlines) -> str:
    if fleet.comparison is None or np.isnan(figures.distance_m.change):
        return "There is too little earlier driving to show a change."
    return f"Changes: {fleet.comparison.label.lower()}. A change is coloured only when it is too large to be chance."


def pick_ranking(fleet: Fleet) -> RankingShare:
    """By default, the one that holds most of the driving."""
    shares = {one.ranking.name: one for one in fleet_rankings(fleet)}
    chosen = wanted_choice("ranking", shares) or next(iter(shares))
    if len(shares) > 1:
        drivers, key = fleet.drivers["ranking"][fleet.drivers["score"].notna()].value_counts(), f"ranking-{chosen}"
        st.segmented_control(
            "Drivers are ranked only against those whose logs show the same things",
            list(shares),
            default=chosen,
            required=True,
            format_func=lambda name: f"{shares[name].ranking.label} · {counted(drivers.get(name, 0), 'driver')}",
            key=key,
            on_change=lambda: st.query_params.update(ranking=st.session_state[key]),
        )
    return shares[chosen]


def show_priorities(fleet: Fleet, share: RankingShare, drivers: pd.DataFrame) -> None:
    """Only the cards that have something to show."""
    units, link = units_of(fleet.driving.policy), partial(url_of, "driver", **days_in_address())
    pooled, theirs = fleet_score(fleet, share), drivers["ranking"] == share.ranking.name
    ranked = drivers[theirs & (drivers["standing"] == ranking.RANKED)]
    needy = ranking.needing_coaching(drivers[theirs | drivers["score"].isna()])
    basis = rests_on(pooled.estimates, fleet.driving.policy)
    if not basis:
        _explain_no_score()
    elif share.ranking is not FULL:
        st.info(basis, icon=":material/speed:")
    praised = len(ranked) > 0 and share.ranking.needs_limits
    if not basis and needy.empty:
        return
    with st.grid(bool(basis) + 1 + praised, min_column_width=290):
        if basis:
            title = "Fleet score" if share.ranking is FULL else f"Fleet {share.ranking.score_label.lower()}"
            with st.card(title, caption=f"{counted(len(ranked), 'driver')} ranked", help=f"{basis} {POOLED}"):
                bands = ranked["band"].value_counts(sort=False).tolist()
                show_panel("fleet.fleet_score", pooled, bands, fleet.comparison)
        with st.card("Coach next", caption="The riskiest, and those getting worse", help=COACHED):
            if len(needy):
                show_panel("fleet.to_coach", rows_of(needy[:LISTED]), len(needy) - LISTED, units, link)
            elif len(ranked):
                st.markdown("Nobody stands out in what these logs show.")
            else:
                _explain_no_ranks(fleet, units)
        if praised:
            _show_praise(ranked, units, link)


def _explain_no_score() -> None:
    st.info(
        "**There is no fleet score, because these logs show too little.** "
        "Speed needs GPS. Harsh events need GPS with motion sensors, or a fix about every second.",
        icon=":material/sensors_off:",
    )


def _explain_no_ranks(fleet: Fleet, units: Units) -> None:
    enough = units.distance(MIN_RANKED_M)
    st.markdown(f"Nobody is ranked: that takes {enough} of a driver's own measurable driving in these days.")
    if fleet.period.days < DEFAULT_DAYS:
        link_to("fleet", "Show the last four weeks", "history")
    else:
        link_to("import", "Import more trips")


def _show_praise(ranked: pd.DataFrame, units: Units, link: Callable[..., str]) -> None:
    better = ranking.improved(ranked)
    good = pd.concat([better, ranking.safest(ranked).drop(better.index, errors="ignore")])
    with st.card("Worth a thank-you", caption="Clearly improved, or low risk"):
        if len(good):
            show_panel("fleet.to_thank", rows_of(good[:LISTED]), len(good) - LISTED, units, link)
        if ranked["change"].isna().all():
            st.caption("There is too little earlier driving to say who has improved.")
        elif better.empty:
            st.caption("Nobody has clearly improved.")


def _show_waiting(figures: Headlines, disputed: int) -> None:
    milder = figures.unreviewed - figures.pressing
    st.metric(
        "Events to review",
        f"{figures.pressing + disputed:,}",
        f"{disputed:,} disputed" if disputed else f"and {milder:,} less serious" if milder else None,
        "orange" if disputed else "off",
        delta_arrow="off",
        help="Possible collisions, disputes and severe events. The others count in the score without a review.",
        border=True,
        height="stretch",
    )


def _scaled(figure: Headline, factor: float) -> Headline:
    return Headline(figure.value * factor, figure.change * factor, figure.trend)


def _tile(name: str, figure: Headline, shown: str, change: str, meaning: str | None) -> None:
    known, changed = not np.isnan(figure.value), not np.isnan(figure.change)
    delta = change.format(figure.change) if changed else None
    level = delta is not None and not any(digit in delta for digit in "123456789")
    st.metric(
        name,
        shown.format(figure.value) if known else "–",
        "No change" if level else delta if known else "No speed in these logs",
        "off" if not figure.trend or level else "green" if figure.trend < 0 else "red",
        delta_arrow="auto" if changed and not level else "off",
        help=meaning,
        border=True,
        height="stretch",
    )
