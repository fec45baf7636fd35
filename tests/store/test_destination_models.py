"""Kept destination models, in either database."""

from drivelens.learning.cards import Card
from drivelens.learning.model_files import ModelFile
from drivelens.services import LOCAL_MANAGER as MANAGER
from drivelens.services.backups.making import back_up
from drivelens.services.backups.restoring import restore
from drivelens.services.learning.destinations import delete_model, keep_and_use, kept_models, model_in_use, use_model


def test_the_choice_among_models_outlasts_a_backup_and_a_deleted_one_gives_way_to_the_newest(store, tmp_path):
    assert model_in_use(store, MANAGER) is None
    for title in ("First", "Second", "Third", "First"):
        card = Card(family="destination", title=title, method="", source="yours", data="")
        keep_and_use(store, MANAGER, ModelFile(card), "model file", [])
    third, second, first = kept_models(store, MANAGER)
    assert first.in_use

    back_up(store, MANAGER, tmp_path / "fleet.zip")
    use_model(store, MANAGER, second.id)
    restore(store, MANAGER, tmp_path / "fleet.zip", replace=True)
    assert model_in_use(store, MANAGER).file.card.title == "First"
    delete_model(store, MANAGER, first.id)
    assert [model.id for model in kept_models(store, MANAGER) if model.in_use] == [third.id]
