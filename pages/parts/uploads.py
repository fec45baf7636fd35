"""Uploading tables, and answering what they leave open."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from zoneinfo import available_timezones

import pandas as pd
import streamlit as st
from streamlit.typing import UploadedFile

from drivelens.errors import DriveLensError
from drivelens.ingest import NO_OPTIONS, ReadOptions
from drivelens.ingest.answers import Answers, is_lasting, topic_of, with_answers
from drivelens.ingest.questions import AmbiguousFileError, Question
from drivelens.jobs.runner import save_upload
from drivelens.services.importing.uploads import remember_answers, remembered_answers
from pages.parts.actions import fresh
from pages.parts.context import current_store, current_viewer
from pages.parts.errors import show_error
from pages.parts.text import plain

MAX_RADIO_CHOICES = 4

Check = Callable[[Path, ReadOptions], object]


@dataclass(frozen=True)
class Uploads:
    """The files last until the choice changes or the visitor leaves, so give a job its own copies."""

    paths: list[Path]
    reading: ReadOptions


@dataclass
class _Chosen:
    ids: list[str]
    folder: TemporaryDirectory[str] = field(default_factory=TemporaryDirectory)
    paths: list[Path] = field(default_factory=list)
    answers: dict[str, str] = field(default_factory=dict)
    outcome: Uploads | DriveLensError | None = None


def choose_files(label: str, key: str, help: str | None = None) -> list[UploadedFile]:
    return st.file_uploader(label, accept_multiple_files=True, key=key, help=help)


def upload_tables(label: str, key: str, check: Check, help: str | None = None) -> Uploads | None:
    """None until every file passes `check`, which reads it as the work that follows will."""
    files, state = choose_files(label, key, help), f"{key}-chosen"
    if not files:
        st.session_state.pop(state, None)
        return None
    chosen: _Chosen | None = st.session_state.get(state)
    if chosen is None or chosen.ids != [file.file_id for file in files]:
        chosen = st.session_state[state] = _saved(files)
    if chosen.outcome is None:
        with st.spinner("Reading the files"):
            chosen.outcome = _checked(chosen, check)
    if isinstance(chosen.outcome, Uploads):
        return chosen.outcome
    if not isinstance(chosen.outcome, AmbiguousFileError):
        show_error(chosen.outcome)
        if chosen.answers and st.button("Answer again", key=f"{key}-again"):
            chosen.answers, chosen.outcome = {}, None
            st.rerun()
    elif answers := ask(chosen.outcome.question, key):
        chosen.answers, chosen.outcome = {**chosen.answers, **answers}, None
        st.rerun()
    return None


def _saved(files: list[UploadedFile]) -> _Chosen:
    chosen = _Chosen([file.file_id for file in files])
    for number, file in enumerate(files):
        chosen.paths.append(save_upload(Path(chosen.folder.name, str(number)), file.name, file.getbuffer()))
    return chosen


def _checked(chosen: _Chosen, check: Check) -> Uploads | DriveLensError:
    store, viewer = current_store(), current_viewer()
    reading, remembered = NO_OPTIONS, remembered_answers(store, viewer)
    for path in chosen.paths:
        try:
            _, reading, used = with_answers(partial(_check_one, check, path), reading, chosen.answers, remembered)
        except DriveLensError as error:
            return error.with_traceback(None)  # which would keep the whole table in memory
        remember_answers(store, viewer, used)
    return Uploads(chosen.paths, reading)


def _check_one(check: Check, path: Path, reading: ReadOptions, _: object) -> object:
    return check(path, reading)


@st.cache_resource
def zone_names() -> list[str]:
    return ["UTC", *sorted(zone for zone in available_timezones() if "/" in zone and not zone.startswith("Etc/"))]


def ask(question: Question, scope: str, remark: str = "", way_out: Callable[[], None] | None = None) -> Answers | None:
    """Shows the top of the file and the question. Returns the answer, by topic, just after it is confirmed.

    `way_out` draws a button for whoever has no answer.
    """
    topic = topic_of(question)
    key = fresh(f"{scope}-{topic}", scope)
    with st.container(border=True):
        st.warning(f"{plain(question.cause)} {remark}", icon=":material/help:")
        named = [place for place, name in enumerate(question.header) if name]
        if named and question.preview:
            preview = pd.DataFrame(question.preview, columns=question.header).iloc[:, named]
            st.dataframe(preview, hide_index=True, height="content", key=f"question-preview-{key}")
        prompt, choices = f"**{plain(question.prompt)}**", question.choices
        if question.option == "zone":
            choices = choices | {zone: zone for zone in zone_names() if zone not in choices}
        if len(choices) > MAX_RADIO_CHOICES:
            answer = st.selectbox(prompt, list(choices), None, choices.__getitem__, key=f"{key}-answer", width=420)
        else:
            answer = st.radio(prompt, list(choices), None, lambda each: plain(choices[each]), key=f"{key}-answer")
        with st.container(horizontal=True, vertical_alignment="center"):
            confirmed = st.button("Use this answer", key=f"{key}-confirm", type="primary", disabled=answer is None)
            if way_out:
                way_out()
            if is_lasting(question):
                alike = "of this kind" if question.source else "with the same columns"
                st.caption(f"The answer is remembered for later files {alike}.")
    return {topic: answer} if confirmed and answer is not None else None
