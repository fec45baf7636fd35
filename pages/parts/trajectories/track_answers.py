"""Classifying new tracks with a model."""

from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

from drivelens.ingest import ReadOptions
from drivelens.learning.model_files import ModelFile
from drivelens.trajectory.answers import classify, in_words
from drivelens.trajectory.study import beats_chance
from drivelens.trajectory.tracks import Tracks, read_tracks
from pages.parts.downloads import download_table
from pages.parts.text import counted, listed, plain
from pages.parts.trajectories.track_map import show_tracks
from pages.parts.uploads import upload_tables


def show_answers(model: ModelFile, key: str) -> None:
    st.caption(
        f"This model tells {plain(listed(model.settings['classes']))} apart. Upload a trip log such as a GPX file, "
        "or a table with the columns `trajectory_id`, `time`, `latitude` and `longitude`."
    )
    if files := upload_tables("New tracks", "new-tracks", lambda path, reading: read_tracks([path], reading)):
        _show(model, *_classified(model, key, tuple(files.paths), repr(files.reading), files.reading), key)


# Each upload lies in a folder of its own, so no other visitor can ask for its tracks. `key` stands for the model.
@st.cache_resource(max_entries=3, ttl=3600, show_spinner="Classifying")
def _classified(
    _model: ModelFile, key: str, paths: tuple[Path, ...], answers: str, _reading: ReadOptions
) -> tuple[Tracks, pd.DataFrame]:
    tracks = read_tracks(paths, _reading)
    return tracks, classify(_model, tracks)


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
