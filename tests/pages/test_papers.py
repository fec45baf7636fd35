"""The Papers screen, the README's table of it, and trying a destination model, without a browser."""

import json

import pytest
from streamlit.testing.v1 import AppTest

from drivelens.destination import workflow
from drivelens.learning.registry import shipped_model
from drivelens.paths import BUNDLE
from drivelens.services import LOCAL_MANAGER as MANAGER
from drivelens.services import open_store
from drivelens.services.demo_fleet import load_sample_fleet
from drivelens.services.learning import models
from drivelens.services.learning.destination_training import load_model_file
from drivelens.simulate import TRACKER, cruise, lane_change, simulate, trip_table
from drivelens.simulate.journeys import commutes
from pages.parts.papers import claims
from tests.pages.test_model_screens import screen, script, words
from tests.store.stories import add


def opened(name, **address):
    app = AppTest.from_function(script, args=(name,), default_timeout=300)
    app.query_params.update(address)
    return app.run()


def box(app, label):
    return next(each for each in app.selectbox if each.label == label)


def chart(app, index=0):
    assert not app.exception
    return json.loads(app.get("plotly_chart")[index].proto.spec)


def test_the_readme_and_the_screen_give_the_figures_of_the_cards_and_the_methods():
    """After rebuilding a model or measuring again, copy the screen's sentences into the README."""
    readme, shown = (BUNDLE / "README.md").read_text("utf-8"), words(screen("papers"))
    for paper in claims.papers().values():
        for sentence in paper.idea, paper.theirs, paper.ours:
            assert sentence in readme
            assert sentence in shown
    for page, figures in {"destination": claims.CABS_KM, "trajectory": claims.ANIMALS_PERCENT}.items():
        cells = (BUNDLE / "docs" / "methods" / f"{page}.md").read_text("utf-8").replace("*", "")
        assert [figure for figure in figures.values() if f"| {figure} |" not in cells] == []


def test_one_click_replays_events_against_their_labels_and_lists_the_rejected():
    app = screen("papers").button("see-events").click().run()
    found, labelled = map(int, app.metric[0].value.split(" of "))
    assert 0.8 * labelled <= found <= labelled
    assert "Rightly rejected" in app.dataframe[0].value["By the labels"].tolist()
    frames, drive = chart(app)["frames"], chart(app)["layout"]["xaxis"]["range"]
    assert len(frames) > 100
    assert [frames[end]["layout"]["xaxis"]["range"][end] for end in (0, -1)] == pytest.approx(drive)


def test_a_maneuver_can_be_jumped_to_and_the_autoencoder_follows():
    app = opened("papers", paper="maneuvers")
    before = chart(app, 1)
    box(app, "Maneuver").set_value(0).run()
    first, last = chart(app)["layout"]["xaxis"]["range"]
    assert first < float(box(app, "Maneuver").options[0].split()[0]) < last < first + 100
    assert [line["name"] for line in chart(app, 1)["data"]] == ["Measured", "Before", "After"]
    assert chart(app, 1) != before


@pytest.mark.parametrize("paper", ["events", "maneuvers"])
def test_a_log_with_no_labels_and_no_sensors_can_be_tried(paper):
    app = opened("papers", paper=paper)
    box(app, "Drive").set_value(0).run()
    app.file_uploader[0].upload("trip.gpx", (BUNDLE / "sample_data" / "tracker_trip.gpx").read_bytes()).run()
    assert "Labels" not in chart(app)["layout"]["yaxis2"]["categoryarray"]


def test_a_log_that_does_not_show_forward_says_so_under_its_file_name():
    app = opened("papers", paper="events")
    box(app, "Drive").set_value(0).run()
    log = trip_table(simulate(cruise(kmh=50, seconds=90)).recording).filter(regex="^(time|acc)")
    app.file_uploader[0].upload("shaky.csv", log.to_csv(index=False).encode()).run()
    assert "does not show which way is forward" in words(app)
    assert "shaky.csv" in box(app, "Trip").value


def test_the_replay_says_when_it_is_not_the_shipped_model():
    assert "your own model" not in words(opened("papers", paper="events"))
    models.use_model(MANAGER, "events", models.keep_model(MANAGER, "events", shipped_model("events")))
    assert "your own model" in words(opened("papers", paper="events"))


def test_the_thesis_network_answers_on_an_empty_store_with_its_rates_in_percent():
    app = opened("papers", paper="destination")
    assert len(app.get("progress")) == 3
    assert app.table[0].value.iloc[0, 2].endswith("%")


def test_a_lane_change_is_only_possible_when_gps_alone_shows_it():
    steps = cruise(kmh=100, seconds=40), lane_change(), cruise(kmh=100, seconds=40)
    for device, name in ({"device": TRACKER}, "Possible lane change left"), ({}, "· Lane change left"):
        app = opened("papers", paper="maneuvers")
        box(app, "Drive").set_value(0).run()
        log = trip_table(simulate(*steps, **device).recording).to_csv(index=False)
        app.file_uploader[0].upload("trip.csv", log.encode()).run()
        assert any(name in option for option in box(app, "Maneuver").options)


def test_the_sample_opens_on_a_trip_whose_answer_changes():
    load_sample_fleet(open_store(), MANAGER)
    app = screen("destinations")
    early, late = (app.slider[0].set_value(share).run().get("progress")[0].proto.text for share in (0, 90))
    assert early.split(":")[0] != late.split(":")[0]
    assert "True end" in late


def test_a_destination_model_from_a_file_can_be_tried_on_stored_and_uploaded_trips(tmp_path):
    store, trips = open_store(), commutes(2, 21)
    trips[trips["time"] < "2026-03-17"].to_csv(tmp_path / "old.csv", index=False)
    load_model_file(store, MANAGER, "my.model", workflow.train([tmp_path / "old.csv"]).to_bytes())
    app = screen("destinations")
    app.file_uploader[0].upload("new.csv", trips[trips["time"] > "2026-03-17"].to_csv(index=False).encode()).run()
    assert "True end" in app.slider[0].set_value(90).run().get("progress")[0].proto.text

    add(store, simulate(cruise(seconds=90)).recording, vehicle="Van 7")
    app = screen("destinations")
    assert box(app, "Driver").options == ["Van 7"]
    assert "far from every place that it knows" in words(app)


def test_a_destination_model_says_when_it_was_tested_on_too_few_trips(tmp_path):
    commutes(1, 14).to_csv(tmp_path / "few.csv", index=False)
    model = workflow.train([tmp_path / "few.csv"])
    assert "tested on only" in model.card.limits[0]
    load_model_file(open_store(), MANAGER, "my.model", model.to_bytes())
    assert "tested on only" in opened("destinations", tab="Accuracy").warning[0].value
