"""Installed as a user would install it, and started far from the checkout."""

import json
import subprocess
import sys
import sysconfig
import venv
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from playwright.sync_api import expect

from drivelens.paths import BUNDLE
from drivelens.recording import Recording
from tests.attention.pictures import cached_face_models, driver_alone, fake_camera
from tests.browser.driving import open_screen, settle
from tests.browser.servers import Server, free_port
from tests.live import senders
from tests.roads.fleet import mill_road
from tests.roads.maps import drive

PIP = (sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check")


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    return done.stdout


def built_wheel(folder):
    run(*PIP, "wheel", "--no-deps", "--no-build-isolation", BUNDLE, cwd=folder)
    return next(folder.glob("*.whl"))


def git_url(folder):
    if not (BUNDLE / ".git").exists():
        pytest.skip("this is not a git checkout")
    return f"git+{BUNDLE.as_uri()}"


@pytest.fixture(params=[built_wheel, git_url])
def installed(request, tmp_path):
    """The `drivelens` program of a new environment, which borrows every library from this one."""
    environment = tmp_path / "environment"
    venv.create(environment)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": environment}))
    (packages / "libraries.pth").write_text("\n".join(path for path in sys.path if path.endswith("-packages")))
    install = "install", "--no-deps", "--no-build-isolation", "--ignore-installed", request.param(tmp_path)
    run(environment / "bin" / "python", *PIP[1:], *install, cwd=tmp_path)
    bundle = run(
        environment / "bin" / "python", "-c", "from drivelens.paths import BUNDLE; print(BUNDLE)", cwd=tmp_path
    )
    assert Path(bundle.strip()).is_relative_to(environment)
    return environment / "bin" / "drivelens"


def test_an_installed_copy_serves_an_upload_roads_a_device_and_a_camera(installed, tmp_path, visit, request):
    trip = BUNDLE / "sample_data" / "phone_trip.csv"
    analysed = run(installed, "analyze", trip, "--json", cwd=tmp_path)
    assert json.loads(analysed)["trips"][0]["events"]

    # The working folder may hold anything, even modules named like the dashboard's own.
    for name in ("app.py", "pages.py", "streamlit.py"):
        (tmp_path / name).write_text("raise SystemExit('the wrong module')")
    port, face_models = free_port(), {"DRIVELENS_FACE_MODELS": str(cached_face_models(request.config))}
    server = Server([installed, "serve", "--port", str(port)], port, tmp_path, face_models)
    request.addfinalizer(server.stop)
    page = visit(f"{server.url}/import", chromium_args=fake_camera(tmp_path / "camera.y4m", [driver_alone()] * 2))
    page.locator("input[type=file]").set_input_files(trip)
    settle(page)
    page.get_by_role("button", name="Import 1 file").click()
    expect(page.get_by_text("1 new trip").first).to_be_visible()
    assert server.log == f"DriveLens is at {server.url}\n"

    run(installed, "roads", "add", mill_road(tmp_path), cwd=tmp_path)
    token = json.loads(run(installed, "devices", "add", "Van 3", "--json", cwd=tmp_path))["token"]
    fixes = drive((0, 0), (500, 0), kmh=40)
    under_way = Recording(datetime.now(UTC) - timedelta(seconds=fixes.time[-1]), fixes)
    senders.send_to(server, senders.as_sent(under_way), token)
    with page.expect_response(lambda response: "/road-tiles/" in response.url and "Mill Road" in response.text()):
        open_screen(page, "Live")
        expect(page.locator(".st-key-live-vehicles a.line")).to_contain_text("40 km/h")

    open_screen(page, "Attention")
    page.get_by_role("button", name="Start", exact=True).click()
    expect(page.locator(".headline")).to_contain_text("High attention")


def test_streamlit_run_from_another_folder_has_the_same_safe_defaults(tmp_path, visit, request):
    port = free_port()
    server = Server(
        [sys.executable, "-m", "streamlit", "run", BUNDLE / "app.py", f"--server.port={port}"], port, tmp_path
    )
    request.addfinalizer(server.stop)
    page = visit(server.url)
    expect(page.get_by_role("button", name="Load the sample fleet")).to_be_visible()
    expect(page.get_by_role("button", name="Deploy")).to_have_count(0)
    assert page.request.get(server.url, headers={"Host": "other.example"}).status == 403
    assert server.log == f"DriveLens is at {server.url}\n"
