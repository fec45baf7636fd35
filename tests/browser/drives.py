"""Short simulated drives, put straight into the test's store."""

from dataclasses import replace
from datetime import UTC, datetime

from drivelens.ingest.receipt import Receipt
from drivelens.motion import find_trips
from drivelens.pipeline import analyze_trip
from drivelens.simulate import around_the_block, brake, cruise, simulate, stop
from drivelens.store import LOCAL_MANAGER, open_store
from tests.store.analysed import import_trips


def with_a_harsh_brake(*more_steps, day=1, **options):
    steps = around_the_block(), cruise(70, 30), brake(0.55, 2), cruise(50, 30), *more_steps, stop()
    return simulate(*steps, start=datetime(2026, 6, day, 8, tzinfo=UTC), **options).recording


def store_trip(recording, driver):
    """Returns the trip's id."""
    trips, _ = find_trips(replace(recording, driver=driver, vehicle=f"Van of {driver}"))
    receipt = Receipt(file="trip.csv", format="simulated")
    return import_trips(open_store(), LOCAL_MANAGER, [analyze_trip(trip) for trip in trips], receipt).new_trips[0]
