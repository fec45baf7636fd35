"""The fields of the policy. What is typed stays in a draft, across screens, reloads and changes of units."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from drivelens.behaviours.base import Setting
from drivelens.behaviours.measures import VEHICLE_CLASSES
from drivelens.behaviours.registry import BEHAVIOURS, HARSH_BEHAVIOURS
from drivelens.errors import DriveLensError
from drivelens.scoring.policy import THRESHOLD_RANGE_G, UNITS, WEIGHT_RANGE, Policy, policy_from, time_zones
from drivelens.services import Store, Viewer
from drivelens.units import KMH
from drivelens.wording import IMPERIAL, METRIC
from pages.parts.context import current_store, current_viewer
from pages.parts.text import label

Table = dict[str, Any]


@dataclass
class Draft:
    saved: Policy  # what was in force when it was begun
    settings: Table
    number: int = 0  # a new one renews the fields
    problems: list[str] = field(default_factory=list)

    def start_from(self, policy: Policy) -> None:
        self.settings, self.number = policy.as_settings(), self.number + 1

    def policy(self) -> Policy:
        if self.problems:
            raise DriveLensError(" ".join(self.problems))
        return policy_from(self.settings)


# Each manager's latest, for their next visit. Not in the store, where every keystroke would wait for an import.
_latest: dict[tuple[Store, Viewer], Draft] = {}


def current_draft(saved: Policy) -> Draft:
    """The fields that it has not changed follow what someone else saves."""
    owner = current_store(), current_viewer()
    before = _latest.get(owner) or Draft(saved, saved.as_settings())
    draft: Draft = st.session_state.setdefault("policy-draft", Draft(before.saved, deepcopy(before.settings)))
    if draft.saved != saved:
        draft.settings = _with_changes(saved.as_settings(), draft.saved.as_settings(), draft.settings)
        draft.saved, draft.number = saved, draft.number + 1
    _latest[owner] = draft
    return draft


def _with_changes(value: Any, before: Any, typed: Any) -> Any:
    if isinstance(value, dict):
        return {name: _with_changes(value[name], before[name], typed[name]) for name in value}
    return value if typed == before else typed


def ask(draft: Draft) -> None:
    settings, draft.problems = draft.settings, []
    meaning = "The force, in g, from which an event counts. Lower is stricter. An emergency stop is about 0.8 g."
    with st.card("Harsh events", caption=meaning, height="content"):
        for vehicle in VEHICLE_CLASSES:
            with st.grid(len(HARSH_BEHAVIOURS), min_column_width=95, vertical_alignment="bottom"):
                for name in HARSH_BEHAVIOURS:
                    threshold = Setting(name, f"{label(vehicle)} {name}", 0, THRESHOLD_RANGE_G)
                    _ask(draft, settings["thresholds_g"][vehicle], threshold, 0.01)
    for behaviour in BEHAVIOURS.values():
        if own := [setting for setting in behaviour.settings if setting != behaviour.switch]:
            with st.card(behaviour.label, height="content"), st.grid(2, vertical_alignment="bottom"):
                for setting in own:
                    _ask(draft, settings, setting, 5.0)
    meaning = "How much each behaviour counts in the score. 30 counts twice as much as 15, and 0 leaves it out."
    with st.card("Weights", caption=meaning, height="content"):
        weights = st.grid(4, min_column_width=110, vertical_alignment="bottom")
        for name, behaviour in BEHAVIOURS.items():
            if behaviour.switch:
                _ask(draft, settings, behaviour.switch)
            if behaviour.switch is None or settings[behaviour.switch.key]:
                with weights:
                    _ask(draft, settings["weights"], Setting(name, label(name), 0, WEIGHT_RANGE), 5.0)
    with st.card("Units and time", height="content"), st.grid(2, min_column_width=150):
        st.selectbox("Units", UNITS, UNITS.index(settings["units"]), label, **_tie(draft, settings, "units", "units"))
        zones = (None, *time_zones())
        st.selectbox(
            "Time zone",
            zones,
            zones.index(settings["time_zone"]),
            lambda name: name or "Automatic",
            help="All dates and times are shown in this time zone. Automatic uses that of the first trip imported.",
            **_tie(draft, settings, "time_zone", "zone"),
        )


def _ask(draft: Draft, table: Table, setting: Setting, step: float = 1.0) -> None:
    """A field has no bounds of its own, or it would keep a wrong number to itself and let the old one be saved."""
    name, title, default, (low, high), meaning = setting
    value, scale = table[name], 1.0
    if isinstance(default, bool):
        st.toggle(title, value, help=meaning, **_tie(draft, table, name, title))
        return
    if name.endswith("_kmh"):
        units = METRIC if draft.settings["units"] == "metric" else IMPERIAL
        title, scale = f"{title} ({units.speed_unit})", units.metres_per_s / KMH
    tie = _tie(draft, table, name, f"{name}-{title}", lambda typed: round(typed * scale, 6))  # steps add up inexactly
    shown = value if scale == 1 else round(value / scale, 1)
    st.number_input(title, value=float(shown), step=step, format="%g", help=meaning, **tie)
    if not low <= value <= high:
        draft.problems.append(f"{title} must be from {low / scale:.3g} to {high / scale:.3g}.")


def _tie(draft: Draft, table: Table, name: str, key: str, convert: Callable[[Any], Any] = lambda same: same) -> Table:
    """The options that make a field write to the draft."""
    key = f"policy-{draft.number}-{key}"
    return {"key": key, "on_change": lambda: table.update({name: convert(st.session_state[key])})}
