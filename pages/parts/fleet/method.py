"""The explanation of the score that closes Fleet, Driver and Policy."""

from collections.abc import Callable

import streamlit as st

from drivelens.scoring.display import method, what_counts
from drivelens.scoring.policy import Policy
from pages.parts.layout import show_folded


def show_method(policy: Policy, first: Callable[[], None] = lambda: None) -> None:
    def show() -> None:
        first()
        rules, steps = (f"- {rule}" for rule in what_counts(policy)), (f"1. {step}" for step in method(policy))
        st.markdown("\n".join(["**What counts**", *rules, "", "**From events to a score**", *steps]))

    show_folded("How the score is worked out", show, "method", icon=":material/function:")
