"""Who is at the other end: of a page, or of any other request."""

from collections.abc import Mapping
from functools import cache

import streamlit as st
from starlette.requests import HTTPConnection

from drivelens.services import LOCAL_MANAGER, Viewer, open_store
from drivelens.services.staff.people import viewer_for
from drivelens.serving.settings import load_sign_in
from drivelens.serving.signed_in import person_with

sign_in = cache(load_sign_in)  # read once: deleting the file must not open a running server to everyone


def viewer_of_session() -> Viewer | None:
    return _viewer_with(st.context.cookies)


def viewer_of_request(connection: HTTPConnection) -> Viewer | None:
    """For routes beside the pages, such as the camera's. It asks the database, so keep it off the event loop."""
    return _viewer_with(connection.cookies)


def _viewer_with(cookies: Mapping[str, str]) -> Viewer | None:
    settings = sign_in()
    if settings is None:
        return LOCAL_MANAGER
    person = person_with(cookies)
    return viewer_for(open_store(), person.email, settings.managers) if person and person.email else None
