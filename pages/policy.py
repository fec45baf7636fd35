"""What counts as unsafe and how much, with a preview of the ranking before anything is saved."""

from functools import partial

import streamlit as st

from drivelens.scoring.policy import Policy
from drivelens.scoring.standings import moves
from drivelens.services.scoring.policies import policy_history, save_policy
from drivelens.services.scoring.scores import Fleet, Selection, fleet_scores
from drivelens.wording import counted
from pages.parts.actions import action_button
from pages.parts.context import current_policy, current_store, current_viewer
from pages.parts.errors import explained
from pages.parts.filters import header, wanted_selection
from pages.parts.fleet.elsewhere import show_other_days
from pages.parts.fleet.method import show_method
from pages.parts.fleet.policy_form import ask, current_draft
from pages.parts.formats import Formats
from pages.parts.panels import rows_of, show_panel
from pages.parts.roads.notices import show_matching
from pages.parts.text import plain

PREVIEW_ROWS = 12


def show() -> None:
    current_viewer().require_manager()
    saved = current_policy()
    actions = header("Policy", "Set what counts as unsafe driving. Changes also apply to past trips.")
    show_matching()
    draft = current_draft(saved)
    form, preview = st.columns([11, 9])
    with form:
        ask(draft)
    defaults = Policy(units=draft.settings["units"], time_zone=draft.settings["time_zone"])
    changed, is_default = draft.settings != saved.as_settings(), draft.settings == defaults.as_settings()
    with actions:
        st.button("Restore defaults", on_click=draft.start_from, args=(defaults,), disabled=is_default)
        st.button("Discard changes", on_click=draft.start_from, args=(saved,), disabled=not changed)
    with preview, explained():
        policy = draft.policy()
        with actions:
            done, save = "Saved. Every score now follows this policy.", partial(save_policy, policy=policy)
            action_button("Save policy", save, done, type="primary", disabled=not changed)
        if changed:
            st.warning("Not saved yet. Your changes are kept on this screen until DriveLens restarts.")
        _show_preview(saved, policy)
        show_method(policy)


def _show_preview(saved: Policy, draft: Policy) -> None:
    store, viewer = current_store(), current_viewer()
    wanted = wanted_selection()
    days = Selection(wanted.first, wanted.last)
    now, then = (fleet_scores(store, viewer, days, policy) for policy in (saved, draft))
    title = "Ranking under this policy" if draft == saved else "Ranking after your changes"
    with st.card(title, caption=str(now.period), height="content"):
        if now.drivers["rank"].isna().all():
            show_other_days(days, now.period)
        table = moves(now.drivers, then.drivers)
        if table.empty:
            st.caption("Once drivers have scores, this shows how a change would move them.")
        else:
            if draft != saved:
                st.markdown(_summary(now, then, int(table["moves"].fillna(0).ne(0).sum())))
            biggest = table["moves"].abs().fillna(0).nlargest(PREVIEW_ROWS).index
            show_panel("fleet.preview", rows_of(table[table.index.isin(biggest)]), draft != saved)
            if len(table) > PREVIEW_ROWS:
                st.caption(
                    f"Of {len(table):,} drivers, these {'rank highest' if draft == saved else 'would move the most'}."
                )
    if len(history := policy_history(store, viewer)):
        last = history.iloc[0]
        st.caption(f"Last saved by {plain(last['author'])}, {Formats.moment(last['saved_at'], now.period.zone)}.")


def _summary(now: Fleet, then: Fleet, moved: int) -> str:
    before, after = (fleet.drivers["events"].sum() for fleet in (now, then))
    events = (
        f"The number of harsh events would go from **{before:,.0f}** to **{after:,.0f}**. " if before != after else ""
    )
    was, would = (round(fleet.drivers["score"][fleet.drivers["rank"].notna()].mean(), 0) for fleet in (now, then))
    score = f"The average score would go from **{was:.0f}** to **{would:.0f}**. " if abs(would - was) > 0 else ""
    return (
        events
        + score
        + (f"**{counted(moved, 'driver')}** would change place." if moved else "Nobody would change place.")
    )
