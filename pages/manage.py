"""The fleet's records and connections, a tab for each."""

from pages.parts.context import current_viewer
from pages.parts.layout import heading, show_tabs
from pages.parts.live import devices_tab
from pages.parts.manage import alerts, data, imports, people, staff_list, tokens, trips

SECTIONS = {
    "To decide": trips.show_queues,
    "Trips": trips.show_trips,
    "Drivers": people.show_drivers,
    "Vehicles": people.show_vehicles,
    "Groups": people.show_groups,
    "Spreadsheet": staff_list.show_staff_list,
    "Devices": devices_tab.show_devices,
    "Imports": imports.show_imports,
    "Alerts": alerts.show_alerts,
    "Data": data.show_data,
    "API": tokens.show_tokens,
}


def show() -> None:
    current_viewer().require_manager()
    heading("Manage", "Assign trips, edit drivers and vehicles, connect devices and set up alerts.")
    show_tabs(SECTIONS, "section", bind="query-params")
