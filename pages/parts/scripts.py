"""Scripts that run in the browser and draw nothing."""

import json

import streamlit as st

from drivelens.serving.streamlit_internals import scripts_of
from pages.parts.streets import streets_are_on


def run_script(source: str) -> None:
    st.html(f'<div class="script-only"></div><script>{source}</script>', unsafe_allow_javascript=True)


def load_maps_and_charts_ahead() -> None:
    """For a screen that leads to a trip. They are megabytes of scripts, which the next click need then not wait for."""
    scripts = scripts_of("PlotlyChart") + (scripts_of("DeckGlJsonChart") if streets_are_on() else [])
    run_script(f"{json.dumps(scripts)}.forEach((address) => import(address));")
