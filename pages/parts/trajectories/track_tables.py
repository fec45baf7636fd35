"""The paper's table of feature sets by kernel, and the classifiers side by side."""

from collections.abc import Mapping

import pandas as pd
import streamlit as st

from drivelens.trajectory.features import FEATURE_SETS
from drivelens.trajectory.folds import (
    ACCURACY,
    BASELINE,
    BY_LENGTH,
    CHANCE_ABOVE,
    CLASSIFIERS,
    LUCK,
    PAPERS_TABLE,
    SPREAD,
)
from drivelens.trajectory.study import Study
from pages.parts.models.evaluations import show_figures
from pages.parts.text import plain

MEANINGS = {
    "G1": "Mean and deviation of speed, acceleration and sinuosity",
    "L1": "Lengths of the steady and unsteady stretches",
    "G1+L1": "Both of those",
    "G2": "13 statistics of speed, acceleration, sinuosity, direction and turning",
    "G2+L1": "All of the paper's features",
    "G2+L1+added": "Also stops, turns, distances and daily pattern",
}
KERNEL_TITLES = {"linear": "Linear SVM", "RBF": "PCA and RBF SVM"}


def show_tables(study: Study, key: str) -> None:
    comparisons = {comparison.title: comparison for comparison in study.model.card.comparisons}
    paper, classifiers = comparisons[PAPERS_TABLE], comparisons[CLASSIFIERS].figures
    st.markdown(
        f"The share of tracks that each method got right, by {plain(paper.split)}. "
        f"**Always answering the commonest class gets {paper.figures[BASELINE][ACCURACY]:.1f}%.**"
    )
    rows = {
        f"**{plain(name)}:** :gray[{MEANINGS[name]}]": {
            title: _accuracy(paper.figures[f"{name}, {kernel}"]) for kernel, title in KERNEL_TITLES.items()
        }
        for name in FEATURE_SETS
    }
    with st.card("Sets of features", caption="The comparison that Zhu, Jiang and Hu made, repeated on these tracks."):
        st.table(pd.DataFrame.from_dict(rows, orient="index"), border="horizontal")
    with st.card("Classifiers", caption="Each is trained on all the features."):
        st.caption(f"In use: {plain(study.model.card.method)}")
        results = {
            name: {"Accuracy": _accuracy(figures), "Spread between folds": f"{figures[SPREAD]:.1f} points"}
            for name, figures in classifiers.items()
            if name != BASELINE
        }
        st.table(pd.DataFrame.from_dict(results, orient="index"), border="horizontal")
    if BY_LENGTH in comparisons:
        caption = "Test tracks, cut short. The probability that the model gives should be close to its accuracy."
        with st.card("Shorter tracks", caption=caption):
            show_figures(comparisons[BY_LENGTH].figures)


def _accuracy(figures: Mapping[str, float]) -> str:
    chance = " :orange-badge[no better than chance]" if figures[LUCK] > CHANCE_ABOVE else ""
    return f"{figures[ACCURACY]:.1f}%{chance}"
