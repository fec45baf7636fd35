"""Attention: how attentive a driver looks, and why."""

from pages.parts.attention.method import show_method
from pages.parts.attention.saved import show_saved, show_saved_list
from pages.parts.attention.sources import show_camera, show_sample, show_video
from pages.parts.layout import heading, show_tabs
from pages.parts.links import wanted_id

TABS = {
    "Camera": show_camera,
    "Video": show_video,
    "Sample": show_sample,
    "Saved": show_saved_list,
    "How it works": show_method,
}


def show() -> None:
    if (session_id := wanted_id("session")) is not None:
        show_saved(session_id)
        return
    heading("Attention", "How attentive a driver looks, and why.")
    show_tabs(TABS, "tab", bind="query-params")
