"""Tokens with which other programs use the API."""

from functools import partial
from urllib.parse import urljoin

import streamlit as st

from drivelens.services import Store, Viewer
from drivelens.services.api_tokens import add_token, describe_tokens, revoke_token
from drivelens.services.scoring.policies import fleet_zone
from drivelens.services.staff.people import list_drivers
from drivelens.serving.api import API_PATH
from pages.parts.actions import act, confirm, fresh
from pages.parts.context import current_policy, current_store, current_viewer
from pages.parts.formats import Formats
from pages.parts.text import plain

JUST_MADE = "api-token-just-made"


def show_tokens() -> None:
    listing, editor = st.columns([3, 2], gap="medium")
    with listing:
        if secret := st.session_state.get(JUST_MADE):
            _show_once(secret)
        _show_list()
    with editor:
        _show_form()


def _show_once(secret: str) -> None:
    address = urljoin(st.context.url or "", f".{API_PATH}/scores")
    with st.container(border=True):
        st.markdown("**Copy the new token now.** DriveLens cannot show it again.")
        st.code(secret, language=None, wrap_lines=True)
        st.caption("To try it:")
        st.code(f'curl -H "Authorization: Bearer {secret}" {address}', language=None, wrap_lines=True)
        st.button("I have copied it", on_click=st.session_state.pop, args=(JUST_MADE, None))


def _show_list() -> None:
    store = current_store()
    described, zone = describe_tokens(store, current_viewer()), fleet_zone(store, current_policy())
    for token, rights in described:
        with st.container(border=True, horizontal=True, horizontal_alignment="distribute", vertical_alignment="center"):
            made = f"Made by {plain(token.created_by)}, {Formats.day(token.created_at, zone)}."
            st.markdown(f"**{plain(token.name)}**  \n{plain(rights)}  \n:gray[{made}]", width="content")
            revoking = st.button("Revoke", key=fresh(f"revoke-{token.created_at}"))
        if revoking:
            warning = f"Programs that use **{plain(token.name)}** lose their access at once. This cannot be undone."
            confirm(
                "Revoke this token?", warning, "Revoke the token", partial(revoke_token, name=token.name), "Revoked."
            )
    lead = "" if described else "No tokens yet. "
    st.caption(
        f"{lead}A token lets another program, such as payroll, read drivers, scores, trips and events. "
        f"It cannot read private trips. [The OpenAPI description](.{API_PATH}/openapi.json) lists every request."
    )


def _show_form() -> None:
    names = list_drivers(current_store(), current_viewer())["name"].tolist()
    with st.form(fresh("add-token")):
        name = st.text_input("New token", placeholder="What it is for, such as Payroll")
        driver = st.selectbox("Whose data it can read", names, index=None, placeholder="The whole fleet")
        may_upload = st.checkbox("It may also upload trip logs")

        def add(store: Store, viewer: Viewer) -> None:
            st.session_state[JUST_MADE] = add_token(store, viewer, name, driver, may_upload)

        if st.form_submit_button("Make the token", icon=":material/key:"):
            act(add)
