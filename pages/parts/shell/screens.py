"""Every screen, and who may open it."""

import importlib
import threading
from dataclasses import dataclass

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from pages.parts.errors import explained

# Held while modules load: two threads that import one package at once can fail on each other's half-made modules.
LOADING = threading.Lock()


@dataclass(frozen=True)
class Screen:
    module: str
    title: str
    icon: str
    section: str
    title_for_drivers: str | None = None  # None keeps the screen for managers

    def show(self) -> None:
        """The module is looked up only now, so that a broken screen harms no other."""
        with LOADING:
            module = importlib.import_module(self.module)
        with explained():
            module.show()


HOME = "fleet"
HOME_OF_DRIVERS = "driver"

# By the last part of their address, in the order of the menu: what a manager opens every week comes first.
SCREENS = {
    HOME: Screen("pages.fleet", "Fleet", "dashboard", "Safety"),
    HOME_OF_DRIVERS: Screen("pages.driver", "Driver", "person", "Safety", "My score"),
    "review": Screen("pages.review", "Review", "fact_check", "Safety"),
    "trips": Screen("pages.trips", "Trips", "route", "Safety", "My trips"),
    "live": Screen("pages.live", "Live", "share_location", "On the road", "My tracking"),
    "vehicles": Screen("pages.vehicles", "Vehicles", "local_shipping", "On the road"),
    "search": Screen("pages.search", "Who was there?", "travel_explore", "On the road"),
    "attention": Screen("pages.attention", "Attention", "visibility", "On the road", "Attention"),
    "import": Screen("pages.imports", "Import", "upload", "Set up", "Import"),
    "policy": Screen("pages.policy", "Policy", "tune", "Set up"),
    "roads": Screen("pages.roads", "Roads", "signpost", "Set up"),
    "manage": Screen("pages.manage", "Manage", "settings", "Set up"),
    "papers": Screen("pages.papers", "Papers", "school", "Research"),
    "destinations": Screen("pages.destinations", "Destinations", "flag", "Research"),
    "trajectories": Screen("pages.trajectories", "Trajectories", "conversion_path", "Research"),
    "models": Screen("pages.models", "Models", "network_intelligence", "Research"),
}


def page_of(name: str, title: str | None = None) -> StreamlitPage:
    screen = SCREENS[name]
    icon = f":material/{screen.icon}:"
    return st.Page(screen.show, title=title or screen.title, icon=icon, url_path=name, default=name == HOME)


def menu_of_managers() -> dict[str, list[StreamlitPage]]:
    sections: dict[str, list[StreamlitPage]] = {}
    for name, screen in SCREENS.items():
        sections.setdefault(screen.section, []).append(page_of(name))
    return sections


def menu_of_drivers() -> dict[str, list[StreamlitPage]]:
    # The default page has no address of its own, and links to a driver's score need one.
    front_door = st.Page(
        lambda: st.switch_page(page_of(HOME_OF_DRIVERS)), title="Home", default=True, visibility="hidden"
    )
    theirs = [page_of(name, screen.title_for_drivers) for name, screen in SCREENS.items() if screen.title_for_drivers]
    return {"": [front_door, *theirs]}
