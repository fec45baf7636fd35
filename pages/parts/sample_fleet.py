"""What a screen shows while there are no trips."""

from drivelens.services.demo_fleet import start_loading
from drivelens.services.jobs import latest_job
from pages.parts.actions import action_button
from pages.parts.context import current_store, current_viewer
from pages.parts.jobs import show_job
from pages.parts.layout import empty_state
from pages.parts.links import go_to


def offer_sample_fleet() -> None:
    """A manager may load the sample fleet or import; a driver may import."""
    viewer = current_viewer()
    job = latest_job(current_store(), viewer, "sample_fleet")
    show_job(job)
    if job and job.running:
        return
    if viewer.manager:
        advice = (
            "Import a trip log from a phone or tracker, or look around with a simulated sample fleet first. "
            "You can remove the sample later without affecting your own trips."
        )
        actions = empty_state("No trips yet", advice, "route")
        with actions:
            action_button("Load the sample fleet", start_loading, type="primary", icon=":material/local_shipping:")
    else:
        actions = empty_state("No trips yet", "Import a log from your phone to see its map, events and score.", "route")
    if actions.button("Import trips", icon=":material/upload:"):
        go_to("import")
