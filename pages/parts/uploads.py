"""Uploading tables, and answering what they leave open."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from zoneinfo import available_timezones

import pandas as pd
import streamlit as st
from streamlit.typing import UploadedFile

from drivelens.errors import DriveLensError
from drivelens.ingest import NO_OPTIONS, ReadOptions
from drivelens.ingest.answers import Answers, is_lasting, topic_of, with_answers
from drivelens.ingest.questions import AmbiguousFileError, Question
from drivelens.services.held_files import Held, Holder
from drivelens.services.importing.uploads import remember_answers, remembered_answers
from pages.parts.actions import act, action_button, fresh
from pages.parts.context import current_store, current_viewer
from pages.parts.errors import explained, show_error
from pages.parts.text import counted, listed, plain

MAX_RADIO_CHOICES = 4
MAX_NAMED = 3
REPLACED = "You uploaded other files in another tab, so this page now uses those."
GONE = "The files that you uploaded here are no longer kept. Upload them again to go on."

Check = Callable[[Path, ReadOptions], object]


@dataclass(frozen=True)
class Uploads:
    """The files last for a day, or until the choice changes, so give a job its own copies."""

    paths: list[Path]
    reading: ReadOptions


def choose_files(label: str, key: str, help: str | None = None, **options: Any) -> list[UploadedFile]:
    files: list[UploadedFile] = st.file_uploader(label, accept_multiple_files=True, key=key, help=help, **options)
    return files


def upload_tables(label: str, key: str, check: Check, help: str | None = None) -> Uploads | None:
    """None until every file passes `check`, which reads it as the work that follows will."""
    holder, state = Holder(current_store(), current_viewer(), key), f"{key}-checked"
    if (held := _choose(holder, label, key, help)) is None:
        st.session_state.pop(state, None)
        return None
    checked, outcome = st.session_state.get(state, (None, None))
    if checked != held:
        with st.spinner("Reading the files"):
            outcome = _checked(held, check)
        st.session_state[state] = held, outcome
    if isinstance(outcome, Uploads):
        return outcome
    if not isinstance(outcome, AmbiguousFileError):
        show_error(outcome)
        if held.answers and st.button("Answer again", key=f"{key}-again"):
            holder.save(Held(paths=held.paths))
            st.rerun()
    elif answers := ask(outcome.question, key):
        holder.save(Held(paths=held.paths, answers={**held.answers, **answers}))
        st.rerun()
    return None


def forget_upload(key: str) -> None:
    """For an uploader that will never be shown again, and so could not be cleared."""
    Holder(current_store(), current_viewer(), key).clear()


def _choose(holder: Holder, label: str, key: str, help: str | None) -> Held | None:
    """An uploader is empty again after a reload or a change of tab, so only a change made in it counts."""
    changed, shown, scope = f"{key}-changed", f"{key}-shown", f"{key}-held"

    def clear(*_: object) -> None:
        del st.session_state[shown]
        holder.clear()

    files = choose_files(label, fresh(key, scope), help, on_change=lambda: st.session_state.update({changed: True}))
    if st.session_state.get(changed):
        st.session_state.pop(shown, None)
        with explained():
            holder.hold((file.name, file.getbuffer()) for file in files)
        del st.session_state[changed]
    held = holder.held()
    paths = held.paths if held else []
    before, st.session_state[shown] = st.session_state.get(shown), paths
    if before and before != paths:  # empties the uploader, and drops any click that was meant for the earlier files
        act(lambda *_: None, REPLACED if paths else GONE, scope)
    if paths and not files:
        with st.container(horizontal=True, vertical_alignment="center"):
            names = [path.name for path in paths]
            named = plain(listed(names)) if len(names) <= MAX_NAMED else counted(len(names), "file")
            st.caption(f"Using {named}, kept for a day or until your next upload here.", width="content")
            action_button("Clear", clear, key=f"{key}-clear", scope=scope, type="tertiary")
    return held


def _checked(held: Held, check: Check) -> Uploads | DriveLensError:
    store, viewer = current_store(), current_viewer()
    reading, remembered = NO_OPTIONS, remembered_answers(store, viewer)
    for path in held.paths:
        try:
            _, reading, used = with_answers(partial(_check_one, check, path), reading, held.answers, remembered)
        except DriveLensError as error:
            return error.with_traceback(None)  # which would keep the whole table in memory
        remember_answers(store, viewer, used)
    return Uploads(held.paths, reading)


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
