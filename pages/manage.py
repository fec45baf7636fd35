"""The fleet's records and connections, a tab for each."""

from pages.parts.context import current_viewer
from pages.parts.layout import heading, show_tabs
from pages.parts.manage import alerts, data, devices, imports, people, staff_list, tokens, trips
from pages.parts.scripts import run_script

SECTIONS = {
    "To decide": trips.show_queues,
    "Trips": trips.show_trips,
    "Drivers": people.show_drivers,
    "Vehicles": people.show_vehicles,
    "Groups": people.show_groups,
    "Spreadsheet": staff_list.show_staff_list,
    "Devices": devices.show_devices,
    "Imports": imports.show_imports,
    "Alerts": alerts.show_alerts,
    "Data": data.show_data,
    "API": tokens.show_tokens,
}
# On a narrow screen, a link to a later tab would leave its name out of sight.
SHOW_OPEN_TAB = """
new MutationObserver((_, watching) => {
  const tab = document.querySelector(".st-key-section [role=tab][aria-selected=true]");
  if (!tab) return;
  tab.scrollIntoView({ block: "nearest", inline: "center" });
  watching.disconnect();
}).observe(document.body, { childList: true, subtree: true, attributes: true });
"""


def show() -> None:
    current_viewer().require_manager()
    heading("Manage", "Assign trips, edit drivers and vehicles, connect devices and set up alerts.")
    show_tabs(SECTIONS, "section", bind="query-params")
    run_script(SHOW_OPEN_TAB)
