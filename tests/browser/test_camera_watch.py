"""The live camera never goes quiet, and never loses its recording."""

import re

import pytest
from playwright.sync_api import expect

from drivelens.attention.watching.measures import State
from drivelens.services.attention.calibrations import load_calibration
from drivelens.services.attention.sessions import list_sessions, load_session
from drivelens.store import LOCAL_MANAGER, open_store
from tests.attention.pictures import cached_face_models, driver_alone
from tests.browser.driving import metric, pick_option, settle
from tests.browser.test_attention import RELEASED, open_tab, press, start
from tests.browser.unreliable_network import UnreliableNetwork

SIGNAL = "() => stream.getTracks()[0].dispatchEvent(new Event('%s'))"


@pytest.fixture
def dashboard(serve, request):
    return serve(env={"DRIVELENS_FACE_MODELS": str(cached_face_models(request.config))})


@pytest.fixture
def network(dashboard):
    proxy = UnreliableNetwork(dashboard.port)
    yield proxy
    proxy.close()


@pytest.fixture
def page(visit, network, tmp_path):
    page = start(visit, network.url + "/attention", tmp_path, [driver_alone()] * 2)
    expect(page.locator(".headline")).to_contain_text("High attention")
    return page


def expect_alarm(page, why):
    expect(page.locator(".headline")).to_contain_text(why)
    expect(page.locator(".alert")).to_have_text("Monitoring has stopped")
    expect(page.locator(".reasons")).not_to_contain_text("suggests high")
    page.wait_for_function("window.beepedAt.filter(at => at > window.answeredAt).length > 1")
    assert page.evaluate("window.beepedAt.find(at => at > window.answeredAt) - window.answeredAt") < 2000


def expect_watching(page):
    expect(page.locator(".headline")).to_contain_text("High attention")
    expect(page.locator(".alert")).to_be_hidden()


def save_to_new_driver(page):
    page.get_by_role("button", name="Save…").click()
    pick_option(page.get_by_role("combobox", name="Save to driver"), re.compile("Night"), typed="Night")
    settle(page)
    press(page, "Save session")
    expect(page.get_by_role("heading", name="Night")).to_be_visible()
    (row,) = list_sessions(open_store(), LOCAL_MANAGER).itertuples()
    return load_session(open_store(), LOCAL_MANAGER, row.id), row


def test_a_stall_and_a_cut_sound_the_alarm_and_the_recording_carries_on(page, network):
    for fail in network.stall, network.cut:
        fail()
        expect_alarm(page, "connection to DriveLens is lost")
        network.mend()
        expect_watching(page)
    press(page, "Stop")
    expect(page.get_by_text("Nothing was recorded for")).to_be_visible()
    session, _ = save_to_new_driver(page)
    assert len(session.stretches_in(State.NOT_WATCHED)) >= 2
    assert session.episodes == session.alerts == []


def test_a_muted_or_frozen_camera_sounds_the_alarm(page):
    video = page.locator("video")
    for fail, mend in (
        (SIGNAL % "mute", SIGNAL % "unmute"),
        ("video => { video.requestVideoFrameCallback = () => {}; video.pause() }", "video => video.play()"),
    ):
        video.evaluate(fail)
        expect_alarm(page, "its picture is frozen")
        video.evaluate(mend)
        expect_watching(page)  # the second time with no frame callbacks, as in a hidden tab


def test_a_recording_outlasts_another_tab_and_a_reload_and_a_guests_lesson_goes_to_the_driver(page, visit, network):
    press(page, "Low")
    expect(page.locator(".headline")).to_contain_text("Low attention")
    open_tab(page, "Saved")
    page.wait_for_function(RELEASED)
    expect(page.get_by_text("The camera stopped because you left its tab")).to_be_visible()
    page.reload()
    open_tab(page, "Camera")
    press(page, "Carry on")
    expect(page.locator(".lessons")).to_contain_text("1 example")
    expect(page.locator(".headline")).to_contain_text("Low attention")
    press(page, "Stop")
    expect(metric(page, "High attention")).to_have_text("0%")
    page.reload()
    expect(page.get_by_text("This session is not saved")).to_be_visible()
    second = visit(network.url + "/attention")
    expect(second.get_by_text("This session is not saved")).to_be_visible()
    session, row = save_to_new_driver(page)
    expect(metric(page, "High attention")).to_have_text("0%")
    assert session.observed_s > 3
    assert len(load_calibration(open_store(), LOCAL_MANAGER, row.driver_id)) == 1
    press(second, "Discard")
    expect(second.get_by_role("button", name="Start")).to_be_visible()


def test_after_the_server_restarts_the_camera_is_watched_again_and_nothing_is_lost(page, dashboard):
    dashboard.stop()
    expect_alarm(page, "connection to DriveLens is lost")
    dashboard.start()
    expect(page.locator(".prompt")).to_contain_text("DriveLens was restarted")
    expect_watching(page)
    page.get_by_text("An earlier recording is not saved yet").click()
    session, _ = save_to_new_driver(page)
    assert session.observed_s >= 3
