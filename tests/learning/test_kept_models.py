from dataclasses import replace

import pytest

from drivelens.errors import DriveLensError
from drivelens.ingest import NO_OPTIONS
from drivelens.learning.registry import active_model, fingerprint, is_shipped, shipped_model
from drivelens.services import LOCAL_MANAGER as MANAGER
from drivelens.services import NotAllowed, Viewer, open_store
from drivelens.services.backups.making import back_up
from drivelens.services.backups.restoring import restore
from drivelens.services.learning import models


def own(title):
    model = shipped_model("events")
    return replace(model, card=model.card.model_copy(update={"title": title}))


def kept():
    """Each model's title, and whether it is in use."""
    listed = models.kept_models(MANAGER, "events")
    return {models.open_model(MANAGER, "events", each.id).card.title: each.in_use for each in listed}


def test_a_driver_can_neither_train_nor_reach_a_model():
    driver, model_id = Viewer("driver@example.com", driver_id=1), models.keep_model(MANAGER, "events", own("Mine"))
    for attempt in (
        lambda: models.start_training(
            open_store(), driver, "events", models.sample_files("events"), NO_OPTIONS, "wide"
        ),
        lambda: models.kept_models(driver, "events"),
        lambda: models.load_model_file(driver, "events", "events.model", b""),
        lambda: models.use_model(driver, "events", model_id),
        lambda: models.use_shipped(driver, "events"),
        lambda: models.delete_model(driver, "events", model_id),
    ):
        with pytest.raises(NotAllowed):
            attempt()


def test_a_model_of_the_right_family_with_the_wrong_inputs_is_not_activated():
    model_id = models.keep_model(MANAGER, "fatigue", shipped_model("readiness"))
    with pytest.raises(DriveLensError, match="other inputs or classes"):
        models.use_model(MANAGER, "fatigue", model_id)
    assert is_shipped("fatigue")


def test_models_are_kept_through_every_switch_until_they_are_deleted():
    shipped = fingerprint("events")
    first, second = (models.keep_model(MANAGER, "events", own(title)) for title in ("First", "Second"))
    models.use_model(MANAGER, "events", first)
    assert (kept(), fingerprint("events")) == ({"First": True, "Second": False}, first)
    models.use_shipped(MANAGER, "events")
    assert (kept(), fingerprint("events")) == ({"First": False, "Second": False}, shipped)

    models.use_model(MANAGER, "events", second)
    downloaded = active_model("events").to_bytes()
    for _ in range(2):
        models.delete_model(MANAGER, "events", second)
    assert (kept(), is_shipped("events")) == ({"First": False}, True)
    assert {models.load_model_file(MANAGER, "events", "events.model", downloaded) for _ in range(2)} == {second}
    assert len(models.kept_models(MANAGER, "events")) == 2


def test_the_model_that_a_first_format_folder_has_in_use_survives_going_back(home):
    own("From before").save(home / "models" / "events.model")
    models.use_shipped(MANAGER, "events")
    assert kept() == {"From before": False}


def test_a_backup_holds_every_kept_model_and_restoring_deletes_none(tmp_path, monkeypatch):
    models.keep_model(MANAGER, "events", own("Spare"))
    models.use_model(MANAGER, "events", models.keep_model(MANAGER, "events", own("Chosen")))
    before = models.kept_models(MANAGER, "events")
    back_up(open_store(), MANAGER, tmp_path / "fleet.zip")

    monkeypatch.setenv("DRIVELENS_HOME", str(tmp_path / "other"))
    own("Already here").save(tmp_path / "other" / "models" / "events.model")
    restore(open_store(), MANAGER, tmp_path / "fleet.zip")
    assert kept() == {"Spare": False, "Chosen": True, "Already here": False}
    assert set(before) < set(models.kept_models(MANAGER, "events"))
