"""The uploader that the model pages share."""

from streamlit.testing.v1 import AppTest

from drivelens.services import open_store
from drivelens.services.deleting import delete_driver
from drivelens.services.held_files import Holder
from tests.store.stories import BOSS, signed_in

TRACKS = b"time,lat,lon,herd\n03/04/2025 10:00,59.9,10.7,elk\n"


def page():
    import streamlit as st

    from drivelens.ingest.research_data import read_table
    from pages.parts.uploads import upload_tables

    def read(path, reading):
        return read_table(path, reading, numbers=["latitude", "longitude"], times=["time"])

    if uploads := upload_tables("Tracks", "tracks", read):
        st.text(f"{read(uploads.paths[0], uploads.reading)['time'][0]:%d %B}")


def upload(content):
    app = AppTest.from_function(page, default_timeout=120).run()
    return app.file_uploader[0].upload("tracks.csv", content).run()


def test_nothing_is_handed_on_until_the_question_is_answered_and_it_is_asked_once():
    app = upload(TRACKS)
    assert not app.text
    app.radio[0].set_value("mdy").run()
    assert app.button[0].click().run().text[0].value == "04 March"
    assert upload(TRACKS.replace(b"/04/", b"/05/")).text[0].value == "05 March"


def reloaded():
    return AppTest.from_function(page, default_timeout=120).run()


def test_a_file_and_its_answer_outlast_a_reload_until_it_is_cleared():
    upload(TRACKS)
    app = reloaded()
    app.radio[0].set_value("mdy").run()
    next(button for button in app.button if button.label == "Use this answer").click().run()
    app = reloaded()
    assert (app.text[0].value, app.button[0].label) == ("04 March", "Clear")
    assert not app.button[0].click().run().text
    assert not reloaded().text


def test_a_file_that_is_taken_out_of_the_uploader_is_not_kept():
    app = upload(TRACKS.replace(b"03/04/2025", b"2025-03-04"))
    assert app.text
    assert not app.file_uploader[0].clear().run().text
    assert not list(open_store().home.rglob("tracks.csv"))


def training_page():
    import streamlit as st

    from pages.parts.uploads import upload_tables

    if (uploads := upload_tables("Tracks", "tracks", lambda *_: None)) and st.button("Train", key="train"):
        st.session_state["trained on"] = uploads.paths[0].read_bytes()


def test_a_tab_neither_names_nor_trains_on_a_file_that_another_tab_has_replaced():
    first = AppTest.from_function(training_page, default_timeout=120).run()
    first.file_uploader[0].upload("tracks.csv", b"the first tab's").run()
    upload(TRACKS)
    first.button("train").click().run()
    assert "trained on" not in first.session_state
    assert not first.file_uploader[0].value
    assert "Using tracks" in first.caption[0].value
    assert first.button("train").click().run().session_state["trained on"] == TRACKS


def test_an_uploader_lets_go_of_a_file_that_was_cleared_in_another_tab():
    first = upload(TRACKS)
    next(button for button in reloaded().button if button.label == "Clear").click().run()
    assert not first.run().file_uploader[0].value


def test_only_its_uploader_gets_a_held_file_and_it_goes_when_a_driver_is_deleted():
    store = open_store()
    ann, own = signed_in(store, "Ann"), Holder(store, BOSS, "tracks")
    own.hold([("tracks.csv", TRACKS)])
    assert own.held()
    assert not Holder(store, ann, "tracks").held()
    delete_driver(store, BOSS, ann.driver_id)
    assert not own.held()


def test_a_file_that_cannot_be_read_shows_why():
    app = upload(b"time,lat,lon\n")
    assert "a header but no rows" in app.error[0].value
    assert not app.text
