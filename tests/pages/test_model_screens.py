"""Models and Trajectories without a browser: a good result outlasts whatever is tried after it."""

from dataclasses import replace
from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

from drivelens.ingest import NO_OPTIONS
from drivelens.jobs.runner import cancel_job
from drivelens.learning.registry import is_shipped, shipped_model
from drivelens.services import LOCAL_MANAGER as MANAGER
from drivelens.services import open_store
from drivelens.services.checking import check_store
from drivelens.services.jobs import is_running
from drivelens.services.learning import models
from drivelens.services.learning.track_studies import JOB, start_study
from tests.store.stories import wait_for
from tests.trajectory.tracks import fleet


def script(name):
    import importlib
    from unittest.mock import patch

    with patch("streamlit.page_link"):
        importlib.import_module(f"pages.{name}").show()


def screen(name):
    return AppTest.from_function(script, args=(name,), default_timeout=300).run()


def press(app, label):
    next(button for button in app.button if button.label == label).click().run()
    assert not app.exception


def words(app):
    assert not app.exception
    return " ".join(part.value for part in (*app.markdown, *app.caption, *app.info, *app.error))


def test_a_model_outlasts_failed_training_and_going_back_and_is_deleted_only_after_asking(tmp_path):
    store, empty = open_store(), tmp_path / "empty.csv"
    empty.touch()
    models.keep_model(MANAGER, "events", shipped_model("events"))
    variant = next(iter(models.variants_of("events")))
    cancel_job(store, MANAGER, models.start_training(store, MANAGER, "events", [empty], NO_OPTIONS, variant).id)
    models.start_training(store, MANAGER, "events", [empty], NO_OPTIONS, variant)
    wait_for(lambda: not is_running(store, MANAGER, models.training_job("events")))
    app = screen("models")
    assert "empty" in app.error[0].value
    press(app, "Dismiss")
    assert not app.error
    assert "cancelled" not in words(app)

    press(app, "Use this model")
    assert not is_shipped("events")
    press(app, "Go back to the shipped model")
    press(app, "Delete")
    assert is_shipped("events")
    assert len(models.kept_models(MANAGER, "events")) == 1


def test_the_limits_of_a_users_model_show_before_it_is_used():
    shipped = shipped_model("events")
    card = shipped.card.model_copy(update={"source": "yours", "limits": ["Only 1 trip had braking labelled"]})
    models.keep_model(MANAGER, "events", replace(shipped, card=card))
    (warning,) = screen("models").warning
    assert "Only 1 trip had braking labelled" in warning.value


@pytest.mark.parametrize("harm", [Path.unlink, lambda path: path.write_bytes(b"cut")], ids=["missing", "cut"])
@pytest.mark.parametrize("mend", ["Use this model", "Go back to the shipped model"])
def test_a_model_in_use_that_is_lost_says_so_and_either_mend_works(home, harm, mend):
    models.use_model(MANAGER, "events", models.keep_model(MANAGER, "events", shipped_model("events")))
    harm(home / "models" / "events.model")
    app = screen("models")
    assert "use one of your models again" in words(app)
    press(app, mend)
    assert not app.error
    assert check_store(open_store(), MANAGER).sound


def test_a_study_outlasts_a_cancelled_one_and_classified_tracks_outlast_their_tab(tmp_path):
    store, path = open_store(), tmp_path / "tracks.csv"
    fleet().to_csv(path, index=False)
    start_study(store, MANAGER, [path], NO_OPTIONS, "linear-svm")
    wait_for(lambda: not is_running(store, MANAGER, JOB))
    cancel_job(store, MANAGER, start_study(store, MANAGER, [path], NO_OPTIONS, "linear-svm").id)
    app = screen("trajectories")
    assert "cancelled" in words(app)
    assert "Tracks by class" in words(app)

    def open_tab(name):
        app.session_state["tab"] = name
        return words(app.run())

    open_tab("Classify new tracks")
    app.file_uploader[-1].upload("new.csv", fleet(each=2, seed=1).to_csv(index=False).encode())
    assert "tracks:**" in open_tab("Classify new tracks")
    assert "tracks:**" not in open_tab("Results")
    assert "tracks:**" in open_tab("Classify new tracks")


def test_a_track_model_that_is_loaded_again_shows_its_figures_without_its_tracks():
    models.load_model_file(MANAGER, models.TRACK_MODELS, "trajectory.model", shipped_model("sample_tracks").to_bytes())
    app = screen("trajectories")
    assert "kept for only a day" in words(app)
    assert "based on" in words(app)
