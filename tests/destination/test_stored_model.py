import pytest
from sqlalchemy import select

from drivelens.destination.model import open_model
from drivelens.errors import DriveLensError
from drivelens.ingest import NO_OPTIONS
from drivelens.services.deleting import delete_driver
from drivelens.services.demo_fleet import load_sample_fleet, remove_sample_fleet
from drivelens.services.importing.one_file import import_file
from drivelens.services.learning import destinations
from drivelens.services.learning.destination_training import (
    load_model_file,
    start_training,
    train_on_files,
    train_on_store,
)
from drivelens.services.learning.destinations import kept_models, model_in_use
from drivelens.services.learning.tracks import load_tracks
from drivelens.services.manage import set_private
from drivelens.services.staff.people import add_driver
from drivelens.simulate.journeys import commutes
from drivelens.store import LOCAL_MANAGER as MANAGER
from drivelens.store import NotAllowed, Viewer, open_store
from drivelens.store.schema import destination_models

TRIPS = 30  # in commutes(2, 7)


@pytest.fixture
def store(saved):
    store = open_store()
    import_file(store, MANAGER, saved(commutes(2, 7)))
    return store


def newest_trip(store):
    return load_tracks(store, MANAGER, simulated=False).trip_id[0]


def assert_erased(store, because):
    stored = model_in_use(store, MANAGER)
    assert stored.file is None
    assert because in stored.retired_reason
    with store.reading() as connection:
        assert connection.scalars(select(destination_models.c.content)).all() == [None]


def test_a_trip_that_turns_private_retires_the_model_and_never_trains_another(store):
    train_on_store(store, MANAGER)
    assert model_in_use(store, MANAGER).file.card.data.startswith(f"{TRIPS} trips")
    set_private(store, MANAGER, [newest_trip(store)], True)
    assert_erased(store, "private")
    train_on_store(store, MANAGER)
    assert model_in_use(store, MANAGER).file.card.data.startswith(f"{TRIPS - 1} trips")


def test_a_trip_that_the_model_never_saw_may_turn_private(store, saved):
    train_on_store(store, MANAGER)
    new_trips = import_file(store, MANAGER, saved(commutes(1, 1, name="Newcomer"))).new_trips
    set_private(store, MANAGER, new_trips, True)
    assert model_in_use(store, MANAGER).file


def test_a_trip_that_turns_private_during_training_keeps_the_model_from_being_saved(store):
    trip = newest_trip(store)

    def meanwhile(share, message):
        if message == "Finding the places":
            set_private(store, MANAGER, [trip], True)

    with pytest.raises(DriveLensError, match="made private while"):
        train_on_store(store, MANAGER, progress=meanwhile)
    assert model_in_use(store, MANAGER) is None


def test_deleting_a_driver_retires_the_model(store):
    train_on_store(store, MANAGER)
    delete_driver(store, MANAGER, add_driver(store, MANAGER, "Driver 2"))
    assert_erased(store, "driver")


def test_an_uploaded_export_of_the_same_drivers_is_held_to_their_privacy(store, saved):
    set_private(store, MANAGER, [newest_trip(store)], True)
    train_on_files(store, MANAGER, [saved(commutes(2, 7, name="DRIVER"))], NO_OPTIONS)
    model = open_model(model_in_use(store, MANAGER).file)
    assert model.card.data.startswith(f"{TRIPS - 1} trips")
    assert len(model.examples["trip_id"]) == TRIPS - 1
    delete_driver(store, MANAGER, add_driver(store, MANAGER, "Driver 1"))
    assert_erased(store, "driver")


def test_deleting_a_driver_known_only_from_an_upload_retires_the_model(saved):
    store = open_store()
    train_on_files(store, MANAGER, [saved(commutes(2, 7))], NO_OPTIONS)
    delete_driver(store, MANAGER, add_driver(store, MANAGER, "Someone else"))
    assert model_in_use(store, MANAGER).file
    delete_driver(store, MANAGER, add_driver(store, MANAGER, "driver 2"))
    assert_erased(store, "driver")


def test_a_driver_can_reach_neither_the_model_nor_its_trips(store, saved):
    train_on_store(store, MANAGER)
    driver = Viewer("one@example.com", driver_id=add_driver(store, MANAGER, "Driver 1"))
    for attempt in (
        lambda: model_in_use(store, driver),
        lambda: kept_models(store, driver),
        lambda: destinations.open_model(store, driver, "1"),
        lambda: destinations.use_model(store, driver, "1"),
        lambda: destinations.delete_model(store, driver, "1"),
        lambda: load_model_file(store, driver, "mine.model", b""),
        lambda: load_tracks(store, driver, simulated=False),
        lambda: train_on_store(store, driver),
        lambda: start_training(store, driver, "routine"),
        lambda: train_on_files(store, driver, [saved(commutes(2, 7))], NO_OPTIONS),
    ):
        with pytest.raises(NotAllowed):
            attempt()


def test_the_sample_fleet_comes_with_a_model_that_knows_its_routines_and_goes_with_it():
    store = open_store()
    load_sample_fleet(store, MANAGER)
    model = open_model(model_in_use(store, MANAGER).file)
    assert model.card.source == "simulated"
    assert model.report.scores[model.report.chosen][50].top_3 >= 0.8
    remove_sample_fleet(store, MANAGER)
    assert model_in_use(store, MANAGER) is None


def test_few_real_trips_are_refused_and_the_sample_fleet_never_stands_in_for_them(saved):
    store = open_store()
    train_on_files(store, MANAGER, [saved(commutes(2, 7))], NO_OPTIONS)
    load_sample_fleet(store, MANAGER)
    import_file(store, MANAGER, saved(commutes(1, 1, name="Newcomer")))
    with pytest.raises(DriveLensError, match="takes at least 10 trips"):
        train_on_store(store, MANAGER, "routine")
    assert model_in_use(store, MANAGER).file.card.source == "yours"

    train_on_store(store, MANAGER, "routine", simulated=True)
    assert model_in_use(store, MANAGER).file.card.source == "simulated"
    remove_sample_fleet(store, MANAGER)
    assert model_in_use(store, MANAGER).file.card.source == "yours"


def test_earlier_models_are_kept_for_switching_and_each_is_retired_by_its_own_trips(store, saved):
    train_on_store(store, MANAGER)
    first_trip = newest_trip(store)
    train_on_files(store, MANAGER, [saved(commutes(1, 14, name="Stranger"))], NO_OPTIONS)
    strangers, ours = kept_models(store, MANAGER)
    assert (strangers.in_use, ours.in_use) == (True, False)
    destinations.use_model(store, MANAGER, ours.id)
    assert model_in_use(store, MANAGER).file.card.data.startswith(f"{TRIPS} trips")

    destinations.use_model(store, MANAGER, strangers.id)
    set_private(store, MANAGER, [first_trip], True)
    assert kept_models(store, MANAGER) == [strangers]
    with pytest.raises(DriveLensError, match="deleted, or erased"):
        destinations.use_model(store, MANAGER, ours.id)


def test_a_downloaded_model_loads_again_once_and_is_still_retired_with_its_drivers_trips(store):
    train_on_store(store, MANAGER)
    downloaded = model_in_use(store, MANAGER).file.to_bytes()
    destinations.delete_model(store, MANAGER, kept_models(store, MANAGER)[0].id)
    assert model_in_use(store, MANAGER) is None

    for _ in range(2):
        load_model_file(store, MANAGER, "destination.model", downloaded)
    assert [model.in_use for model in kept_models(store, MANAGER)] == [True]
    set_private(store, MANAGER, [newest_trip(store)], True)
    assert_erased(store, "private")
