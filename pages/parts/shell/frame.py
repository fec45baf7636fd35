"""What surrounds every screen: the logo, the menu, and who is signed in."""

import streamlit as st

from drivelens.services import Viewer
from drivelens.serving.identity import sign_in, viewer_of_session
from pages.parts.actions import show_outcome
from pages.parts.layout import empty_state
from pages.parts.scripts import run_script
from pages.parts.shell.screens import HOME, SCREENS, menu_of_drivers, menu_of_managers
from pages.parts.text import plain
from pages.parts.theme import ASSETS

_ICON, _LOGO, _STYLES = ((ASSETS / name).read_text() for name in ("icon.svg", "logo.svg", "styles.css"))
_HABITS = (ASSETS / "habits.js").read_text()


def show_app() -> None:
    viewer = viewer_of_session()
    st.set_page_config(page_icon=_ICON, layout="wide", initial_sidebar_state=220)
    st.html(f"<style>{_STYLES}</style>")
    if st.session_state.setdefault("frame-viewer", viewer) != viewer:  # a tab outlives a sign-in, and must keep nothing
        st.session_state.clear()
    if viewer is None:
        _show_lost_access()
        return
    page = st.navigation(menu_of_managers() if viewer.manager else menu_of_drivers(), expanded=True)
    st.set_page_config(page_title=f"{page.title} · DriveLens")
    st.logo(_LOGO, size="large", icon_image=_ICON)
    if sign_in():
        _show_account(viewer)
    run_script(_HABITS)
    show_outcome()
    page.run()


def _show_account(viewer: Viewer) -> None:
    with st.sidebar:
        st.caption(f"{plain(viewer.name)}  \n{'Manager' if viewer.manager else 'Driver'}")
        st.button("Sign out", icon=":material/logout:", on_click=st.logout)


def _show_lost_access() -> None:
    """For a tab that was open when its viewer signed out or was unlinked. No screen's code runs."""
    notices = [st.Page(_say_lost_access, title="DriveLens", url_path=name, default=name == HOME) for name in SCREENS]
    st.navigation(notices, position="hidden").run()


def _say_lost_access() -> None:
    actions = empty_state("You no longer have access", "You have signed out, or your access was ended.", "lock")
    actions.html('<a href="./">Continue</a>', width="content")
