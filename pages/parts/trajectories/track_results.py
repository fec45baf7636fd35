"""How well the classes can be told apart, and which tracks were mistaken for what."""

import numpy as np
import streamlit as st

from drivelens.trajectory.folds import NO_BETTER_THAN_CHANCE
from drivelens.trajectory.study import Study, beats_chance
from pages.parts.layout import figures
from pages.parts.links import link_to
from pages.parts.models.evaluations import SOURCES, Cell, headlines, show_classes, show_confusion
from pages.parts.text import counted, plain
from pages.parts.trajectories.track_map import show_tracks


def show_results(study: Study, key: str) -> None:
    card, confusion = study.model.card, study.confusion
    evaluation = card.evaluations[-1]
    st.caption(f"{SOURCES[card.source]} {plain(card.data)} {plain(card.method)} Tested by {plain(evaluation.split)}.")
    if not beats_chance(study.model):
        st.warning(NO_BETTER_THAN_CHANCE, icon=":material/casino:")
    if card.source == "simulated":
        link_to("papers", "Real tracks are harder: see how this method does on them")
    figures(*headlines(confusion, evaluation.baseline_confusion))
    with st.grid(2, min_column_width=420):
        with st.container():
            cell = show_confusion(confusion, key, pickable=True)
            show_classes(confusion, evaluation.baseline_confusion)
        with st.container():
            _show_cell(study, cell, key)


def _show_cell(study: Study, cell: Cell | None, key: str) -> None:
    answers = study.answers
    if cell is None:
        st.markdown("**Tracks by class.** Click a cell of the matrix to see only its tracks.")
    else:
        true, predicted = cell
        answers = answers[(answers["label"] == true) & (answers["predicted"] == predicted)]
        verdict = "recognised" if true == predicted else f"taken for {plain(predicted)}"
        st.markdown(f"**{counted(len(answers), 'track')} labelled {plain(true)} and {verdict}**")
    if len(answers):
        tracks, simulated = study.tracks[np.asarray(answers.index)], study.model.card.source == "simulated"
        ids, labels = list(answers["trajectory_id"]), list(answers["label"])
        show_tracks(tracks.fixes, ids, labels, study.classes, f"{key}-map-{cell}", simulated)
    if cell and len(answers):
        st.dataframe(
            answers.set_axis(["Track", "Label", "Predicted"], axis=1),
            hide_index=True,
            height=min(38 + 35 * len(answers), 220),
        )
