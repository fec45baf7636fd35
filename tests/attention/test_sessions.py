"""Saved sessions and calibrations, and who may see them."""

import os
import re
import time
from dataclasses import replace

import numpy as np
import pytest
from sqlalchemy import update

from drivelens.attention.levels.calibration import Calibration
from drivelens.attention.levels.report import report_of
from drivelens.attention.training import comparison
from drivelens.attention.training.simulated import any_session, simulate_session
from drivelens.attention.watching.on_trip import in_words_before
from drivelens.errors import DriveLensError
from drivelens.jobs.runner import KEPT_S, Workspace, forget_old_jobs
from drivelens.progress import quietly
from drivelens.services.attention import sessions
from drivelens.services.attention.calibrations import change_calibration, load_calibration
from drivelens.services.attention.session_jobs import compare_labelled, watch_upload
from drivelens.services.attention.unsaved_sessions import Unsaved, keep_unsaved, list_unsaved, save_unsaved
from drivelens.services.deleting import delete_driver
from drivelens.services.manage import set_private
from drivelens.services.trips import load_trip
from drivelens.simulate.faces import Act, Driver
from drivelens.store import LOCAL_MANAGER, NotAllowed, open_store
from drivelens.store.schema import sessions as session_rows
from drivelens.store.trips import find_trip_ids
from tests.store.conftest import database, postgres, postgres_url, store  # noqa: F401
from tests.store.stories import add, drive, signed_in

SESSION = replace(simulate_session([Act(8), Act(2, eyes=0), Act(10)]), source="camera")


@pytest.fixture
def fleet(store):  # noqa: F811
    """The store, a driver with one trip, and another driver."""
    add(store, [drive()], driver="A")
    return store, signed_in(store, "A"), signed_in(store, "B"), find_trip_ids(store, LOCAL_MANAGER)[0]


def test_a_saved_session_is_seen_by_its_driver_and_managers_only(fleet):
    db, own, other, trip_id = fleet
    saved = sessions.save_session(db, own, SESSION, own.driver_id, 1e9, trip_id)
    assert sessions.load_session(db, LOCAL_MANAGER, saved).episodes == SESSION.episodes
    (row,) = sessions.list_sessions(db, own).itertuples()
    assert (row.driver, row.alerts, row.inattentive_s / row.observed_s) == ("A", 1, pytest.approx(0.1))
    assert sessions.list_sessions(db, other).empty
    for attempt in (
        lambda: sessions.load_session(db, other, saved),
        lambda: sessions.delete_session(db, other, saved),
        lambda: sessions.save_labels(db, other, saved, SESSION.samples["label"]),
        lambda: sessions.save_session(db, other, SESSION, own.driver_id, 1e9),
        lambda: sessions.save_session(db, other, SESSION, other.driver_id, 1e9, trip_id),
        lambda: load_calibration(db, other, own.driver_id),
        lambda: change_calibration(db, other, own.driver_id, lambda _: Calibration()),
        lambda: sessions.place_session(db, other, saved, 1e9, None),
        lambda: sessions.adapt_to_labels(db, other, saved),
    ):
        with pytest.raises(NotAllowed):
            attempt()


def test_a_private_trip_hides_its_session_and_keeps_it_out_of_training(fleet):
    db, own, _, trip_id = fleet
    sessions.save_session(db, own, SESSION, own.driver_id, 1e9, trip_id)
    assert len(sessions.labelled_tables(db, own)) == len(SESSION.samples)
    set_private(db, LOCAL_MANAGER, [trip_id], True)
    assert [len(sessions.list_sessions(db, viewer)) for viewer in (own, LOCAL_MANAGER)] == [1, 0]
    with pytest.raises(DriveLensError, match="No saved session has labels"):
        sessions.labelled_tables(db, own)


def test_a_driver_may_withdraw_a_camera_session_but_not_a_video(fleet):
    db, own, *_ = fleet
    camera, video = (
        sessions.save_session(db, LOCAL_MANAGER, replace(SESSION, source=source), own.driver_id, 1e9)
        for source in ("camera", "video")
    )
    sessions.delete_session(db, own, camera)
    with pytest.raises(NotAllowed):
        sessions.delete_session(db, own, video)
    assert sessions.list_sessions(db, own)["id"].tolist() == [video]


def test_a_calibration_is_kept_until_it_is_reset(fleet):
    db, own, *_ = fleet
    for calibration in Calibration().with_stretch(SESSION.samples, 1e9), Calibration():
        change_calibration(db, own, own.driver_id, lambda _, new=calibration: new)
        assert load_calibration(db, own, own.driver_id).rows.equals(calibration.rows)


def test_the_comparison_runs_on_a_drivers_own_labelled_session(monkeypatch, tmp_path):
    monkeypatch.setattr(comparison, "WINDOWS", [5])
    db = open_store()
    own = signed_in(db, "A")
    sessions.save_session(db, own, replace(any_session(1, minutes=4), source="video"), own.driver_id, 1e9)
    result = compare_labelled(Workspace(db, own, quietly, [], tmp_path))
    (evaluation,) = result["evaluations"]
    assert (evaluation["source"], evaluation["split"][:7]) == ("yours", "by time")
    assert sum(map(sum, evaluation["confusion"]["counts"])) == 14  # 5 s windows in the last 72 s


def levels_of(db, session_id):
    return [span.kind for span in report_of(sessions.open_session(db, LOCAL_MANAGER, session_id)).levels]


def test_a_saved_session_keeps_its_levels_whatever_the_driver_teaches_later(fleet):
    db, own, *_ = fleet
    awake = replace(simulate_session([Act(20)]), source="camera")
    lesson = Calibration().with_stretch(awake.samples.tail(100).assign(label="low"), time.time())
    before, unjudged = (sessions.save_session(db, own, awake, own.driver_id, 1e9) for _ in range(2))
    first_format = replace(awake, samples=awake.samples.drop(columns="hand_at_ear"), frames=None, outlines=None)
    with db.writing() as connection:
        connection.execute(update(session_rows).filter_by(id=unjudged).values(content=first_format.to_bytes()))
    change_calibration(db, own, own.driver_id, lesson.joined)
    after = sessions.save_session(db, own, awake, own.driver_id, 2e9)
    assert levels_of(db, unjudged) == ["high"]
    change_calibration(db, own, own.driver_id, lambda _: Calibration())
    assert [levels_of(db, before), levels_of(db, after)[-1]] == [["high"], "low"]


def test_a_long_labelled_session_is_one_lesson_among_the_others_and_is_deleted_with_it(fleet):
    db, own, *_ = fleet
    guided = change_calibration(db, own, own.driver_id, lambda kept: kept.with_stretch(SESSION.samples, 1e9))
    long = simulate_session([Act(1200), Act(200, eyes=0.5, level="low")], Driver(fps=2), seed=5)
    saved = sessions.save_session(db, own, replace(long, source="camera"), own.driver_id, 1e9)
    first, second = (sessions.adapt_to_labels(db, own, saved) for _ in range(2))
    assert len(first) == len(second) == 2
    assert set(second.rows["label"]) == {"high", "low"}
    sessions.delete_session(db, own, saved)
    assert load_calibration(db, own, own.driver_id).rows.equals(guided.rows)


def test_a_session_is_saved_once_however_many_pages_show_it(fleet):
    db, *_ = fleet
    unsaved = Unsaved(owner=LOCAL_MANAGER, source="camera", driver_id=None, started_at=1e9)
    keep_unsaved(db, unsaved, SESSION, Calibration().with_stretch(SESSION.samples, 1e9))
    saved = save_unsaved(db, LOCAL_MANAGER, unsaved, "New", 1e9, None)
    with pytest.raises(DriveLensError, match="already been saved"):
        save_unsaved(db, LOCAL_MANAGER, unsaved, "New", 1e9, None)
    driver_id = sessions.describe_session(db, LOCAL_MANAGER, saved)["driver_id"]
    assert len(load_calibration(db, LOCAL_MANAGER, driver_id)) == 1


def test_an_unsaved_session_is_its_owners_alone_and_goes_with_its_driver_or_after_a_day(fleet):
    db, own, other, _ = fleet
    for owner, driver in (own, own), (other, other), (LOCAL_MANAGER, own):
        unsaved = Unsaved(owner=owner, source="camera", driver_id=driver.driver_id, started_at=1e9)
        keep_unsaved(db, unsaved, SESSION, Calibration())

    def waiting():
        forget_old_jobs(db)
        return [len(list_unsaved(db, viewer, "camera")) for viewer in (own, other, LOCAL_MANAGER)]

    assert waiting() == [1, 1, 1]
    delete_driver(db, LOCAL_MANAGER, own.driver_id)
    assert waiting() == [0, 1, 0]
    for folder in db.home.glob("jobs/*"):
        os.utime(folder, (time.time() - KEPT_S - 1,) * 2)
    assert waiting() == [0, 0, 0]


def test_a_video_of_a_driver_who_is_deleted_while_it_is_analysed_leaves_no_session(fleet, monkeypatch, tmp_path):
    db, own, *_ = fleet

    def analyze_slowly(*_):
        delete_driver(db, LOCAL_MANAGER, own.driver_id)
        return SESSION

    monkeypatch.setattr("drivelens.attention.watching.video.analyze_video", analyze_slowly)
    (video := tmp_path / "cab.avi").touch()
    with pytest.raises(DriveLensError, match="no longer exists"):
        watch_upload(Workspace(db, LOCAL_MANAGER, quietly, [video], tmp_path), own.driver_id, None, False)
    assert list_unsaved(db, LOCAL_MANAGER, "video") == []


def test_a_lapse_is_evidence_while_moving_and_does_not_count_at_a_standstill(fleet):
    db, own, other, trip_id = fleet
    trip = load_trip(db, own, trip_id)
    fastest_s = trip.motion().time[np.nanargmax(trip.motion().speed)]
    glance = replace(simulate_session([Act(10), Act(3.5, yaw=50), Act(4)]), source="camera")
    saved = sessions.save_session(
        db, own, glance, own.driver_id, trip.started_at + fastest_s - trip.trip.start_s - 14, trip_id
    )
    (done,) = sessions.watched_on_trip(db, own, trip).values()
    assert re.fullmatch(r"In the 6 s .*: eyes off the road for 3\.\d s\.", in_words_before(done, fastest_s))
    assert "not recording" in in_words_before(done, fastest_s + 60)
    assert sessions.watched_on_trip(db, other, trip) == {}
    moving = sessions.describe_session(db, own, saved)
    sessions.place_session(db, own, saved, trip.ended_at, trip_id)
    parked = sessions.describe_session(db, own, saved)
    assert (moving["inattentive_s"], moving["alerts"]) == (pytest.approx(3.5, abs=0.3), 1)
    assert (parked["inattentive_s"], parked["alerts"], parked["observed_s"]) == (0, 0, 0)
