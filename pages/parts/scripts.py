"""Scripts that run in the browser and draw nothing."""

import json

import streamlit as st

from drivelens.serving.streamlit_internals import scripts_of_maps_and_charts


def run_script(source: str) -> None:
    st.html(f'<div class="script-only"></div><script>{source}</script>', unsafe_allow_javascript=True)


def load_maps_and_charts_ahead() -> None:
    """For a screen that leads to a trip. They are 8 MB of scripts, which the next click need then not wait for."""
    run_script(f"{json.dumps(scripts_of_maps_and_charts())}.forEach((address) => import(address));")
