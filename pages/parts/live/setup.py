"""Connecting a device: its token, address, QR code and steps, and the wait for its first fix."""

import time
from typing import NamedTuple
from urllib.parse import urljoin, urlsplit

import segno
import streamlit as st

from drivelens.live.apps import APPS, setup_of
from drivelens.services.devices import list_devices, public_address, status_of
from drivelens.serving.settings import is_loopback
from pages.parts.context import current_store, current_viewer
from pages.parts.links import link_to
from pages.parts.text import plain

JUST_MADE = "device-just-made"
ONLY_HERE = (
    "This address works only on this computer, so a phone cannot use it yet. On the server, run `drivelens devices "
    "listen` as docs/live.md describes. Then enter its address below, under **Where devices reach DriveLens**."
)


class Connecting(NamedTuple):
    device_id: int
    name: str
    app: str
    token: str
    since: float


def start_connecting(device_id: int, name: str, app: str, token: str | None) -> None:
    if token:
        st.session_state[JUST_MADE] = Connecting(device_id, name, app, token, time.time())


def show_setup() -> None:
    """For the device that was just added, or given a new token."""
    made: Connecting | None = st.session_state.get(JUST_MADE)
    address = public_address(current_store()) or urljoin(st.context.url or "http://localhost", ".")
    if made is None or (setup := setup_of(made.app, address, made.token)) is None:
        return
    with st.container(border=True):
        st.markdown(f"**Set up {plain(made.name)} now.** DriveLens cannot show its token again.")
        if is_loopback(urlsplit(address).hostname):
            st.warning(ONLY_HERE, icon=":material/lan:")
        elif not address.startswith("https:"):
            st.warning(
                "This address is not https, so positions and the token travel unencrypted.", icon=":material/warning:"
            )
        with st.container(horizontal=True, gap="medium"):
            if setup.qr_code:
                code = segno.make_qr(setup.qr_code).png_data_uri(scale=6)
                st.html(f'<img src="{code}" width="220" alt="QR code of the address">', width=220)
            with st.container():
                st.markdown("\n".join(f"{number}. {plain(step)}" for number, step in enumerate(setup.steps, start=1)))
        texts = {"Entries": setup.configuration} if setup.configuration else {"Address": setup.address}
        for title, text in (texts | {"Token": made.token}).items():
            with st.container(gap="xxsmall"):
                st.caption(title)
                st.code(text, language=None, wrap_lines=True)
        _show_arrival(made)
        st.button("Done", on_click=st.session_state.pop, args=(JUST_MADE, None))


@st.fragment(run_every=2)
def _show_arrival(made: Connecting) -> None:
    devices = list_devices(current_store(), current_viewer())
    for device in devices[devices["id"] == made.device_id].to_dict("records"):
        if device["problem_at"] > made.since and not device["heard_at"] > device["problem_at"]:
            st.error(plain(device["problem"]), icon=":material/error:")
        elif not device["heard_at"] > made.since:
            st.info("Waiting for its first report.", icon=":material/hourglass_top:")
        elif device["has_fix"] or not APPS[made.app].carried:
            st.success("Its first position has arrived.", icon=":material/check_circle:")
            link_to("live", "See it on the map")
        else:
            st.info(f"{status_of(device, time.time())}.", icon=":material/satellite_alt:")
