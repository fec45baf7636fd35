"""The three ways into a session: the camera, a video and the sample."""

import streamlit as st

from drivelens.attention.levels.readiness import learned_from_simulation
from drivelens.attention.watching.measures import ROAD_ASIDE_DEG, ROAD_DOWN_DEG, ROAD_UP_DEG
from drivelens.attention.watching.session import Session
from drivelens.libraries import NO_CAMERA, has_camera_libraries
from drivelens.services.attention.cameras import camera_for, ended_recordings
from drivelens.services.attention.session_jobs import VIDEO, start_video
from drivelens.services.attention.unsaved_sessions import Unsaved, list_unsaved
from drivelens.services.jobs import latest_job
from drivelens.services.scoring.policies import fleet_zone
from drivelens.serving.streamlit_internals import forget_uploads
from pages.parts.attention.choices import choose_driver_and_tracker, download_notice
from pages.parts.attention.components import camera_view
from pages.parts.attention.review import show_review
from pages.parts.attention.session import show_model_origin, show_session
from pages.parts.context import current_policy, current_store, current_viewer
from pages.parts.formats import Formats
from pages.parts.jobs import show_job
from pages.parts.layout import show_folded

VIDEO_TYPES = ["mp4", "mov", "m4v", "avi", "mkv", "webm", "ts", "mts", "mpg", "wmv", "3gp"]
ROAD = {"aside": ROAD_ASIDE_DEG, "up": ROAD_UP_DEG, "down": ROAD_DOWN_DEG}


def show_camera() -> None:
    if not has_camera_libraries():
        st.info(NO_CAMERA)
        return
    store, viewer = current_store(), current_viewer()
    camera = st.session_state["attention-camera"] = camera_for(store, viewer, st.session_state.get("attention-camera"))
    ended = ended_recordings(store, viewer)
    if not camera.is_recording and (stopped := [unsaved for unsaved in ended if unsaved.finished]):
        show_review(stopped[0])
        return
    with st.container():  # always there, or the camera below it would move and so stop
        chosen = choose_driver_and_tracker("camera")
        if not camera.is_recording:
            camera.driver_id, camera.dlib_predictor = chosen
        elif chosen != (camera.driver_id, camera.dlib_predictor):
            st.caption("This choice applies from the next session.")
        if ended:
            _offer_earlier(ended[0])
    hint = "DriveLens beeps if your eyes close or leave the road. Its server analyses the picture and never stores it."
    data = {"ticket": camera.ticket, "hint": hint + download_notice(camera.dlib_predictor), "road": ROAD}
    view = camera_view(key="camera", data=data | {"paused": camera.is_recording}, on_ended_change=lambda: None)
    show_model_origin(learned_from_simulation())
    if view.ended:
        if view.ended["stopped"]:
            camera.finish()
        st.rerun()


def _offer_earlier(unsaved: Unsaved) -> None:
    """It waits beside the camera, which must go on watching a driver after the server restarts."""
    when = Formats.moment(unsaved.started_at, fleet_zone(current_store(), current_policy()))
    title = f"An earlier recording is not saved yet: {when}"
    show_folded(title, lambda: show_review(unsaved), f"earlier-{unsaved.id}", icon=":material/history:")


def show_video() -> None:
    store, viewer = current_store(), current_viewer()
    job = latest_job(store, viewer, VIDEO)
    show_job(job)
    if job and job.running:
        return
    if waiting := list_unsaved(store, viewer, "video"):
        show_review(waiting[0])
    else:
        _offer_upload()


def show_sample() -> None:
    st.markdown(
        ":violet-badge[Simulated driver] This driver starts alert, gets distracted, recovers, and then falls asleep."
    )
    show_session(_sample(), "sample")


@st.cache_resource(show_spinner=False)
def _sample() -> Session:
    from drivelens.attention.training.simulated import sample_session

    return sample_session()


def _offer_upload() -> None:
    round_ = st.session_state.setdefault("attention-uploads", 0)
    upload = st.file_uploader("A video of a driver's face", VIDEO_TYPES, key=f"attention-upload-{round_}")
    driver_id, predictor = choose_driver_and_tracker("video")
    at_desk = st.checkbox("Filmed at a desk", help="Reading a screen then does not count as looking away.")
    promise = "DriveLens finds closed eyes, glances away, yawns and phone calls, and then deletes the video."
    st.caption(promise + download_notice(predictor))
    if st.button("Analyse", type="primary", disabled=upload is None) and upload:
        start_video(current_store(), current_viewer(), (upload.name, upload.getbuffer()), driver_id, predictor, at_desk)
        st.session_state["attention-uploads"] = round_ + 1
        forget_uploads()
        st.rerun()
