"""The roads that trips are checked against, the manager's zones, and corrected limits."""

from pages.parts.context import current_viewer
from pages.parts.layout import heading, show_tabs
from pages.parts.roads.corrections import show_corrections
from pages.parts.roads.notices import show_matching
from pages.parts.roads.regions import show_regions
from pages.parts.roads.zones import show_zones

SECTIONS = {"Regions": show_regions, "Zones": show_zones, "Corrections": show_corrections}


def show() -> None:
    current_viewer().require_manager()
    heading("Roads", "The speed limits and street names that trips are checked against.")
    show_matching()
    show_tabs(SECTIONS, "section", bind="query-params")
