"""How the level is estimated and how often it is right, with the paper's comparison one click deeper."""

from typing import Any

import pandas as pd
import streamlit as st

from drivelens.learning.cards import Comparison, Evaluation
from drivelens.learning.registry import shipped_model
from drivelens.services.attention.session_jobs import COMPARISON, start_comparison
from drivelens.services.jobs import latest_job
from pages.parts.actions import action_button
from pages.parts.context import current_store, current_viewer
from pages.parts.jobs import show_job
from pages.parts.links import link_to
from pages.parts.models.evaluations import show_confusion
from pages.parts.models.slots import SLOTS
from pages.parts.text import plain

STEPS = {
    "1. It measures the face": "Ten times a second, it notes how far the eyes and the mouth are open, and how far the "
    "driver looks aside or down.",
    "2. It adds up simple rules": "Each rule looks at the last 10 seconds and votes for high, medium or low attention. "
    "The level with most votes wins, and the strongest rules are shown as the reasons.",
    "3. It warns the driver": "Alerts do not depend on the level. They sound when the eyes are closed for 1 second, "
    "or off the road for 3.",
}
MODELS = {  # each one's title, what it was tested on, and what that leaves open
    "readiness": ("Attention level, on simulated drivers", "moments", "It has not been tested on real drivers."),
    "fatigue": ("Fatigue, on real people", "videos", "The people in them sat indoors, and were not driving."),
}
METHODS = """\
The rules are those of an **FQHNN**, a holographic neural network with fuzzy quantification. It learns in one step.
Its paper compares it with an **LSTM**, a recurrent network that learns slowly and gives no reasons.

- The **paper's form** and the **improved** form both read the paper's 20 distances and areas of the face, as the LSTM
  does. The improved form sums up each window of time first.
- The form **in DriveLens** is the improved one, reading only the four measures that can be put into words.
"""


def show_method() -> None:
    st.subheader("How DriveLens estimates attention", anchor=False)
    with st.grid(len(STEPS), min_column_width=240):
        for title, words in STEPS.items():
            st.container(border=True, height="stretch").markdown(f"**{title}**  \n{words}")
    st.subheader("How often it is right", anchor=False)
    with st.grid(len(MODELS), min_column_width=280):
        for name in MODELS:
            _show_accuracy(name)
    deeper = st.expander("For researchers: the comparison with an LSTM", key="attention-lstm", on_change="rerun")
    if deeper.open:
        with deeper:
            st.markdown(METHODS)
            card = shipped_model("readiness").card
            with st.card("On simulated drivers"):
                _show_comparison(card.comparisons, card.evaluations, "simulated")
            with st.card("On your own sessions"):
                _offer_comparison()


def _show_accuracy(name: str) -> None:
    (title, cases, limit), tested = MODELS[name], shipped_model(name).card.evaluations[0]
    if not (tested.confusion and tested.baseline_confusion):
        return
    count = tested.confusion.cases
    with st.container(border=True, height="stretch"):
        st.metric(title, f"{tested.confusion.accuracy:.0%} right")
        st.markdown(
            f"It was tested on {count:,} {cases} that it had not learned from. {limit} "
            f"For comparison, a simpler method is {tested.baseline_confusion.accuracy:.0%} right."
        )
        if current_viewer().manager:
            link_to("models", "See this model's statistics", model=SLOTS[name].title)


def _offer_comparison() -> None:
    job = latest_job(current_store(), current_viewer(), COMPARISON)
    if show_job(job) and job:
        result: dict[str, Any] = job.result
        evaluations = [Evaluation.model_validate(each) for each in result["evaluations"]]
        _show_comparison([Comparison.model_validate(each) for each in result["comparisons"]], evaluations, "yours")
    st.caption("This uses the saved sessions that have labels from a NeuroSky EEG headset. It takes a minute or more.")
    action_button("Compare on my sessions", start_comparison, disabled=bool(job and job.running))


def _show_comparison(comparisons: list[Comparison], evaluations: list[Evaluation], key: str) -> None:
    """The figures for one length of window, and below them its confusion matrices."""
    by_title = {comparison.title: comparison for comparison in comparisons}
    title = st.pills(
        "Length of time judged at once", by_title, default=comparisons[1].title, required=True, key=f"{key}-window"
    )
    rows = {
        method: (f"{row['accuracy']:.1%}", f"{row['kappa']:.2f}", f"{row['training, CPU s']:.3f} s")
        for method, row in by_title[title].figures.items()
    }
    st.table(pd.DataFrame.from_dict(rows, "index", columns=["Right", "Kappa", "Training"]), border="horizontal")
    st.caption(
        f"The data was split {plain(by_title[title].split)}. Kappa is 0 for guessing and 1 for no mistakes. "
        "Training is processor time, and the LSTM's includes compiling it."
    )
    (evaluation,) = (each for each in evaluations if each.title == title)
    with st.grid(2, min_column_width=380):
        for name, confusion in ("FQHNN, improved", evaluation.confusion), ("LSTM", evaluation.baseline_confusion):
            with st.container():
                st.caption(name)
                if confusion:
                    show_confusion(confusion, f"{key}-{name}")
