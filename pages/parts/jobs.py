"""A background job's progress."""

from functools import partial

import streamlit as st

from drivelens.services.jobs import Job, cancel_job, dismiss_failures, get_job
from pages.parts.actions import action_button
from pages.parts.context import current_store, current_viewer
from pages.parts.text import plain

REFRESH_S = 0.5


def show_job(job: Job | None) -> bool:
    """Shows a running job's progress, or why it has no result. Returns whether it is done, so has one to show.

    The page runs again when the job ends.
    """
    if job is None:
        return False
    if job.running:
        _follow(job.id)
    elif job.state != "done":
        _show_end(job)
    return job.state == "done"


def _show_end(job: Job) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        if job.state == "failed":
            st.error(plain(job.error), icon=":material/error:")
        else:
            st.info(f"{plain(job.title)}: cancelled.", icon=":material/cancel:")
        key = f"dismiss-{job.id}"
        action_button("Dismiss", partial(dismiss_failures, kind=job.kind), key=key, scope=key, type="tertiary")


@st.fragment(run_every=REFRESH_S)
def _follow(job_id: str) -> None:
    job = get_job(current_store(), current_viewer(), job_id)
    if not job.running:
        st.rerun()
    with st.container(border=True, horizontal=True, vertical_alignment="center", gap="medium"):
        with st.container(gap="xsmall"):
            st.progress(min(max(job.share, 0.0), 1.0), f"**{plain(job.title)}** · {plain(job.message)}")
            st.caption("This continues if you leave the page.")
        st.button(
            "Cancel", key=f"cancel-{job_id}", on_click=lambda: cancel_job(current_store(), current_viewer(), job_id)
        )
