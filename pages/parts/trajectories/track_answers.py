"""Classifying new tracks with a model."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd
import streamlit as st

from drivelens.learning.model_files import ModelFile
from drivelens.trajectory.answers import classify, in_words
from drivelens.trajectory.study import beats_chance
from drivelens.trajectory.tracks import Tracks, read_tracks
from pages.parts.actions import action_button, fresh
from pages.parts.downloads import download_table
from pages.parts.text import counted, listed, plain
from pages.parts.trajectories.track_map import show_tracks
from pages.parts.uploads import Uploads, upload_tables

CLASSIFIED = "classified-tracks"


@dataclass
class _Classified:
    """The visitor's latest new tracks. An uploader forgets its files when its tab is left, and this does not."""

    files: Uploads
    tracks: Tracks
    answers: dict[str, pd.DataFrame] = field(default_factory=dict)  # by the key of the model that gave them


def show_answers(model: ModelFile, key: str) -> None:
    st.caption(
        f"This model tells {plain(listed(model.settings['classes']))} apart. Upload a trip log such as a GPX file, "
        "or a table with the columns `trajectory_id`, `time`, `latitude` and `longitude`."
    )
    uploader = fresh("new-tracks", CLASSIFIED)
    files = upload_tables("New tracks", uploader, lambda path, reading: read_tracks([path], reading))
    kept: _Classified | None = st.session_state.get(CLASSIFIED)
    if files and (kept is None or kept.files != files):
        kept = st.session_state[CLASSIFIED] = _Classified(files, read_tracks(files.paths, files.reading))
    if kept is None:
        return
    if key not in kept.answers:
        with st.spinner("Classifying"):
            kept.answers[key] = classify(model, kept.tracks)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(f"From {plain(listed([path.name for path in kept.files.paths]))}", width="content")
        action_button("Clear", lambda *_: st.session_state.pop(CLASSIFIED), scope=CLASSIFIED, type="tertiary")
    _show(model, kept.tracks, kept.answers[key], key)


def _show(model: ModelFile, tracks: Tracks, answers: pd.DataFrame, key: str) -> None:
    counts = [f"{count:,} {plain(name)}" for name, count in answers["label"].value_counts().items()]
    if declined := answers["label"].isna().sum():
        counts.append(f"{declined:,} that the model cannot judge")
    st.markdown(f"**{counted(len(answers), 'track')}:** {listed(counts)}")
    if not beats_chance(model):
        st.warning("This model did no better than chance on your labelled tracks.", icon=":material/casino:")
    shares = {name: st.column_config.NumberColumn(format="percent") for name in answers.filter(like=" of ").columns}
    why = (
        "The features that did most to decide the class, in metres, seconds and radians. "
        f"One step is {in_words(model.settings['interval_s'])}."
    )
    columns: dict[str, Any] = {
        "trajectory_id": "Track",
        "label": "Class",
        "probability": st.column_config.ProgressColumn("Probability", format="percent", max_value=1, step=0.001),
        "because": st.column_config.TextColumn("Why", width=520, help=why),
    }
    st.dataframe(
        answers.round(3),
        hide_index=True,
        placeholder="–",
        column_config=columns | shares,
        column_order=[*columns, *shares],
        row_height=72,  # text wraps only in rows taller than 64
        key=f"{key}-answers",
    )
    download_table("classified-tracks", lambda: answers, f"{key}-answers")
    if len(named := answers[answers["label"].notna()]):
        fixes, ids = tracks[named.index.to_numpy()].fixes, list(named["trajectory_id"])
        show_tracks(fixes, ids, list(named["label"]), model.settings["classes"], f"{key}-new-map", simulated=False)
