import json
import os
import subprocess
import sys
from dataclasses import replace

import pandas as pd
import pytest

import drivelens
from drivelens.simulate import Device, around_the_block, brake, cruise, simulate, write_trip


def run(*arguments, python_options=()):
    command = [sys.executable, *python_options, "-c", "from drivelens.cli import main; main()", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.fixture(scope="module")
def trip(tmp_path_factory):
    drive = simulate(around_the_block(), brake(0.5), cruise(), brake(0.25), cruise(), device=Device(sensor_hz=20))
    path = tmp_path_factory.mktemp("trip") / "trip.csv"
    write_trip(replace(drive.recording, driver="\x1b[2JDriver"), path)
    return path


def test_json_and_signals_under_a_policy_store_nothing(trip, tmp_path, home):
    (tmp_path / "policy.toml").write_text("[thresholds_g]\nbraking = 0.2\n")
    done = run("analyze", trip, "--json", "--policy", tmp_path / "policy.toml", "--signals", tmp_path / "signals.csv")
    (found,) = json.loads(done.stdout)["trips"]
    assert [event["kind"] for event in found["events"]] == ["braking", "braking"]
    assert found["score"] + sum(found["points_lost"].values()) == pytest.approx(100, abs=0.2)
    assert {"stop", "start", "left_turn", "right_turn"} <= {maneuver["kind"] for maneuver in found["maneuvers"]}
    assert pd.read_csv(tmp_path / "signals.csv").accel_forward.min() == pytest.approx(-4.9, abs=0.8)
    assert not home.exists()


def test_the_text_names_the_event_and_needs_no_training_library(trip):
    done = run("analyze", trip, python_options=["-X", "importtime"])
    assert "braking" in done.stdout
    assert "\x1b" not in done.stdout
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "numpy" in imported
    assert not imported & {"jax", "sklearn", "xgboost", "streamlit"}


def test_help_imports_no_numerics():
    done = run("--help", python_options=["-X", "importtime"])
    assert "analyze" in done.stdout
    assert "numpy" not in done.stderr


@pytest.mark.parametrize("content", [None, b"", b"\x00\x01\xff" * 50, b"time,latitude,longitude\n", b"a,b\n1,2\n"])
def test_a_bad_file_gets_one_line_that_names_it(tmp_path, content):
    if content is not None:
        (tmp_path / "bad.csv").write_bytes(content)
    done = run("analyze", tmp_path / "bad.csv")
    (line,) = done.stderr.splitlines()
    assert done.returncode
    assert "bad.csv" in line


def test_python_gets_the_same_as_dataframes(trip):
    report = drivelens.analyze(trip)
    assert report.events[["trip", "kind", "severity"]].to_numpy().tolist() == [[0, "braking", "moderate"]]
    assert report.trips.score[0] == report.to_dict()["trips"][0]["score"] < 100
    assert report.signals.speed.max() == pytest.approx(50 / 3.6, abs=0.5)


def test_importing_a_trackers_log_loads_no_library_that_it_does_not_need(tmp_path):
    rows = [f"2026-01-05T08:{minute:02}:00Z,{52 + minute / 200},13.4" for minute in range(10)]
    (log := tmp_path / "van.csv").write_text("\n".join(["time,latitude,longitude", *rows]))
    heavy = {"alembic", "joblib", "scipy.linalg", "scipy.ndimage", "scipy.sparse", "scipy.special"}
    code = f"import atexit, sys; atexit.register(lambda: print({heavy} & set(sys.modules)))\n"
    command = [sys.executable, "-c", code + "from drivelens.cli import main; main()", "import", log]

    done = subprocess.run(command, env=os.environ | {"DRIVELENS_HOME": str(tmp_path / "home")}, capture_output=True)

    assert done.stdout.startswith(b"van.csv: 1 trip added.")
    assert done.stdout.split()[-1] == b"set()"


def test_importing_a_log_with_no_date_invents_no_time_of_day(tmp_path):
    log = tmp_path / "van.csv"
    log.write_text("time,latitude,longitude\n" + "".join(f"{s},{51 + s * 1e-4:.5f},10\n" for s in range(300)))
    assert "First trip: date unknown, top speed 40 km/h." in run("import", log).stdout
