"""The Attention page, with Chromium's fake camera."""

import re

import cv2
import pytest
from playwright.sync_api import expect

from drivelens.attention.training.simulated import any_session
from drivelens.services.attention.calibrations import load_calibration
from drivelens.services.attention.sessions import list_sessions, load_session, save_session
from drivelens.services.staff.people import add_driver
from drivelens.store import LOCAL_MANAGER, open_store
from tests.attention.pictures import cached_face_models, driver_alone, fake_camera, scene, write_video
from tests.browser.driving import metric, open_screen, pick_option, settle

# Notes every stream that the page is given, when it beeps, and when the server last answered.
SPIES = """() => {
    const ask = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
    const start = OscillatorNode.prototype.start;
    navigator.mediaDevices.getUserMedia = async wish => (window.stream = await ask(wish));
    window.beepedAt = [];
    OscillatorNode.prototype.start = function () { window.beepedAt.push(performance.now()); start.call(this); };
    const parse = JSON.parse;
    JSON.parse = (...text) => {
        const value = parse(...text);
        if (value?.received) window.answeredAt = performance.now();
        return value;
    };
}"""
RELEASED = "window.stream.getTracks().every(track => track.readyState === 'ended')"


@pytest.fixture
def dashboard(serve, request):
    return serve(env={"DRIVELENS_FACE_MODELS": str(cached_face_models(request.config))}).url + "/attention"


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def start(visit, dashboard, tmp_path, pictures):
    page = visit(dashboard, chromium_args=fake_camera(tmp_path / "camera.y4m", pictures))
    page.evaluate(SPIES)
    press(page, "Start")
    return page


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()
    settle(page)


def test_a_driver_sees_a_level_and_why_teaches_the_model_and_saves_the_session(visit, dashboard, tmp_path):
    page = start(visit, dashboard, tmp_path, [driver_alone()] * 2)
    expect(page.locator(".headline")).to_contain_text("High attention")
    expect(page.locator(".reasons")).to_contain_text(re.compile("Eyes.*suggests high"))
    expect(page.locator(".functions .now")).to_have_text("Now")
    expect(page.get_by_text("Learned from simulated faces")).to_be_visible()
    press(page, "Low")
    expect(page.locator(".headline")).to_contain_text("Low attention")
    press(page, "Reset")
    expect(page.get_by_text("Forget 1 example for good?")).to_be_visible()
    press(page, "Forget")
    expect(page.locator(".headline")).to_contain_text("High attention")
    press(page, "Calibrate to me")
    expect(page.locator(".reasons")).to_contain_text("paused until the calibration ends")
    expect(page.get_by_role("button", name="Low", exact=True)).to_be_disabled()
    press(page, "Cancel")
    expect(page.locator(".reasons")).to_contain_text("suggests high")

    press(page, "Stop")
    page.wait_for_function(RELEASED)
    expect(page.get_by_text("This session is not saved")).to_be_visible()
    assert list_sessions(open_store(), LOCAL_MANAGER).empty
    page.get_by_role("button", name="Save…").click()
    expect(page.get_by_text("will see it")).to_be_visible()
    pick_option(page.get_by_role("combobox", name="Save to driver"), re.compile("Night"), typed="Night *shift*")
    press(page, "Save session")
    expect(page.get_by_role("heading", name="Night *shift*")).to_be_visible()
    expect(page).to_have_url(re.compile(r"/attention\?session=\d+"))
    expect(page.locator(".reasons")).to_contain_text("suggests high")


def test_a_blocked_camera_is_announced_until_muted_and_leaving_releases_it(visit, dashboard, tmp_path):
    page = start(visit, dashboard, tmp_path, [scene()] * 2)
    expect(page.locator(".headline")).to_contain_text("No face")
    expect(page.locator(".alert")).to_have_text("The camera cannot see your face")
    page.wait_for_function("window.beepedAt.length > 0")
    page.get_by_label("Mute").check()
    beeps = page.evaluate("window.beepedAt")
    page.wait_for_timeout(2500)
    assert page.evaluate("window.beepedAt") == beeps
    assert not page.evaluate(RELEASED)
    open_screen(page, "Import")
    page.wait_for_function(RELEASED)


def test_closed_eyes_raise_the_alert(visit, dashboard, tmp_path, real_data):
    clip = cv2.VideoCapture(str(real_data / "faces" / "eyes_closed.mp4"))
    pictures = [cv2.resize(clip.read()[1], (270, 480)) for _ in range(200)][::2]
    page = start(visit, dashboard, tmp_path, pictures)
    expect(page.locator(".alert")).to_have_text(re.compile("Eyes closed|Wake up"))
    expect(page.locator(".headline")).to_contain_text("Low attention")


def test_each_fault_says_what_to_do(visit, serve, tmp_path):
    dashboard = serve(env={"DRIVELENS_FACE_MODELS": "", "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": ""}).url + "/attention"
    page = visit(dashboard, chromium_args=["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream=deny"])
    expect(page.get_by_text("The first use downloads")).to_be_visible()
    press(page, "Start")
    expect(page.locator(".fault")).to_contain_text("Allow it for this site")
    page.evaluate("delete Navigator.prototype.mediaDevices")  # as over plain HTTP
    press(page, "Start")
    expect(page.locator(".fault")).to_contain_text("only over HTTPS")
    page = start(visit, dashboard, tmp_path, [scene()])
    expect(page.locator(".fault")).to_contain_text("could not be downloaded")
    page.wait_for_function(RELEASED)


def test_an_uploaded_video_is_analysed_and_then_gone(visit, dashboard, tmp_path, home):
    page = visit(dashboard)
    open_tab(page, "Video")
    (tmp_path / "broken.mp4").write_text("no video")
    page.locator("input[type=file]").set_input_files(tmp_path / "broken.mp4")
    press(page, "Analyse")
    expect(page.get_by_text("is damaged, or is not a video")).to_be_visible()
    settle(page)
    page.locator("input[type=file]").set_input_files(write_video(tmp_path / "cab.mp4", [driver_alone()] * 50))
    press(page, "Analyse")
    expect(metric(page, "High attention")).to_have_text("100%")
    assert list(home.rglob("*.mp4")) == []
    page.reload()
    press(page, "Discard")
    press(page, "Discard it")
    expect(page.get_by_text("A video of a driver's face")).to_be_visible()
    assert list(home.rglob("*.parquet")) == []


def test_the_sample_explains_any_moment_and_a_saved_session_takes_eeg_labels(visit, server, tmp_path):
    store, session = open_store(), any_session(0, minutes=2)
    driver_id = add_driver(store, LOCAL_MANAGER, "A")
    del session.samples["label"]
    session_id = save_session(store, LOCAL_MANAGER, session, driver_id, 1.7e9)
    page = visit(server.url + "/attention")
    open_tab(page, "Sample")
    expect(page.locator(".headline")).to_contain_text("Low attention")
    page.get_by_label("Moment of the session").fill("60")
    expect(page.locator(".headline")).to_contain_text("High attention at 1:01")
    assert page.locator(".face").evaluate(
        "face => face.getContext('2d').getImageData(0, 0, 256, 256).data.some(Boolean)"
    )
    open_tab(page, "How it works")
    expect(page.get_by_role("link", name="statistics").last).to_have_attribute("href", re.compile("model=Fatigue"))
    page.get_by_text("the comparison with an LSTM").click()
    expect(page.get_by_text("FQHNN, in DriveLens")).to_be_visible()

    open_tab(page, "Saved")
    page.get_by_role("link", name="A · ").click()
    expect(page).to_have_url(re.compile(r"/attention\?session=\d+$"))
    page.go_back()
    page.get_by_role("link", name="A · ").click()
    page.get_by_text("label it from a NeuroSky").click()
    (tmp_path / "eeg.csv").write_text("Attention\n" + "80\n" * 40 + "20\n" * 40)
    page.locator("input[type=file]").set_input_files(tmp_path / "eeg.csv")
    press(page, "Label")
    expect(page.locator(".lanes")).to_contain_text("True level")
    assert load_session(store, LOCAL_MANAGER, session_id).samples["label"][[0, 500]].tolist() == ["high", "low"]
    press(page, "Adapt the driver's model to these labels")
    expect(page.get_by_text("uses 1 example")).to_be_visible()
    assert len(load_calibration(store, LOCAL_MANAGER, driver_id)) == 1

    open_screen(page, "Attention")
    expect(page.get_by_role("tab", name="Saved")).to_be_visible()
    expect(page).not_to_have_url(re.compile("session="))

    page.goto(f"{server.url}/attention?session={session_id}")
    page.get_by_text("label it from a NeuroSky").click()
    expect(page.get_by_text("Using eeg.csv")).to_be_visible()
    page.get_by_role("button", name="Delete…").click()
    press(page, "Delete this session for good")
    expect(page.get_by_text("No saved sessions")).to_be_visible()
    assert not list(store.home.rglob("eeg.csv"))
