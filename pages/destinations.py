"""Destinations: where trips will end, and where the next ones will start."""

from functools import partial

from drivelens.destination.model import open_model
from drivelens.services.jobs import latest_job
from drivelens.services.learning.destination_training import JOB
from drivelens.services.learning.destinations import model_in_use
from drivelens.services.trips import has_trips
from pages.parts.context import current_store, current_viewer
from pages.parts.destinations.guess import follow_a_trip, plan_a_trip
from pages.parts.destinations.model import show_accuracy, show_source, why_none
from pages.parts.destinations.places import show_places, where_to_wait
from pages.parts.destinations.training import show_training
from pages.parts.jobs import show_job
from pages.parts.layout import heading, show_tabs
from pages.parts.sample_fleet import offer_sample_fleet

TABS = {
    "Follow a trip": follow_a_trip,
    "Plan a trip": plan_a_trip,
    "Where to wait": where_to_wait,
    "Places": show_places,
    "Accuracy": show_accuracy,
    "Training": show_training,
}


def show() -> None:
    heading("Destinations", "See where a trip is likely to end, and where the next trips are likely to start.")
    store, viewer = current_store(), current_viewer()
    stored = model_in_use(store, viewer)
    show_job(latest_job(store, viewer, JOB))
    if stored is None or stored.file is None:
        if stored or has_trips(store, viewer):
            why_none(stored)
        else:
            offer_sample_fleet()
        show_training(None)
        return
    model = open_model(stored.file)
    show_source(model)
    show_tabs({name: partial(show, model) for name, show in TABS.items()}, "tab", bind="query-params")
