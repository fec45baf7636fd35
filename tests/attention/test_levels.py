"""The shipped models, their explanations, and adapting them to a driver."""

import json

import numpy as np
import pytest

from drivelens.attention.levels.calibration import Calibration
from drivelens.attention.levels.fatigue import BLINKS_NEEDED, fatigue_level, fatigue_model
from drivelens.attention.levels.guide import GUIDED_STEPS, STEP_LEAD_S
from drivelens.attention.levels.report import report_of
from drivelens.attention.live import LiveSession
from drivelens.attention.training.simulated import any_session, film, sample_session, simulate_session
from drivelens.attention.watching.blinks import Blink
from drivelens.errors import DriveLensError
from drivelens.learning.registry import activate, shipped_model
from drivelens.simulate.faces import Act, Driver, improvise
from tests.attention.pictures import jpeg, scene


class Cab:
    """A live session that is fed simulated faces, so needs no tracker's models."""

    def __init__(self, driver=None):
        self.kept, self.driver, self.time_s, self.screen = [], driver or Driver(), 0.0, {}
        self.live = LiveSession(self, Calibration(), self.change)

    def forget_seat(self):
        pass

    def change(self, change):
        self.kept.append(change(self.live.calibration))
        return self.kept[-1]

    def do(self, *acts):
        for _, reading in film(acts, self.driver):
            self.time_s += 1 / self.driver.fps
            self.screen |= json.loads(json.dumps(self.live.follow(self.time_s, reading), allow_nan=False))
        return self.screen

    def level_after(self, request):
        self.live.obey(request)
        return self.do(Act(0.1))["verdict"]["level"]


def last_verdict(*acts):
    return report_of(simulate_session([Act(20), *acts])).verdicts[-1]


def test_a_camera_that_cannot_judge_the_eyes_warns_the_driver_without_counting_an_alert():
    cab = Cab(Driver(sunglasses=True))
    screen = cab.do(Act(4))
    assert screen["unjudged"]
    assert not screen["verdict"]["eyes_seen"]
    assert cab.live.monitor.session("camera").alerts == []


def test_unseen_simulated_drivers_get_their_level():
    right = []
    for seed in 1000, 1001, 1002:
        report = report_of(any_session(seed))
        labels = report.session.samples["label"]
        right += [v.level == labels[max(round(10 * v.time_s) - 50, 0)] for v in report.verdicts if v]
    assert np.mean(right) > 0.75


@pytest.mark.parametrize(
    ("acts", "level", "words"),
    [
        ([Act(10)], "high", "Eyes open as usual"),
        ([Act(10, eyes=0.75)], "medium", "Eyes narrower than usual"),
        ([Act(10, eyes=0.45)], "low", "Eyes narrower than usual"),
        ([Act(1), Act(2.5, pitch=-30)] * 3, "low", "Looking down more than usual"),
    ],
)
def test_the_reasons_name_what_the_driver_did(acts, level, words):
    verdict = last_verdict(*acts)
    assert verdict.level == level
    assert (words, level) in [(reason.words, reason.towards) for reason in verdict.reasons[:2]]


def test_no_face_has_no_level():
    assert last_verdict(Act(1, in_view=False)) is None


def test_the_level_is_low_while_an_alert_sounds():
    verdict = last_verdict(Act(1.2, eyes=0))
    assert verdict.level == "low"
    assert verdict.overruled == (np.argmax(verdict.scores) != 0)


def test_the_sample_session_tells_its_story():
    report = report_of(sample_session())
    assert [report.verdicts[second].level for second in (60, 190, 240, 320, 400)] == [
        "high",
        "low",
        "high",
        "medium",
        "low",
    ]
    assert [report.judgement.fatigue[0].kind, report.judgement.fatigue[-1].kind] == ["high", "low"]
    assert {alert.kind for alert in report.session.alerts} == {"glances", "look_away", "eyes_closed"}


def test_a_level_appears_within_seconds():
    assert Cab().do(Act(4))["verdict"]["level"] == "high"


def test_a_mark_changes_the_level_at_once_and_a_reset_undoes_it():
    cab = Cab(Driver(open_eye=0.045))
    assert cab.do(Act(15))["verdict"]["level"] == "medium"
    assert cab.level_after("high") == "high"
    assert cab.level_after("low") == "low"
    assert cab.level_after("reset") == "medium"
    assert [len(calibration) for calibration in cab.kept] == [1, 2, 0]


@pytest.mark.parametrize(("act", "why"), [(Act(3, eyes=0), "alert just now"), (Act(4, in_view=False), "not in view")])
def test_a_moment_without_open_eyes_cannot_be_marked_high(act, why):
    cab = Cab()
    cab.do(Act(1), act)
    cab.live.obey("high")
    assert why in cab.do(Act(0.1))["notice"]
    assert cab.kept == []


def test_guided_calibration_adapts_to_narrow_eyes_and_is_no_part_of_the_session():
    cab, rng = Cab(Driver(open_eye=0.045, fps=10)), np.random.default_rng(0)
    assert cab.do(Act(15))["verdict"]["level"] == "medium"
    cab.live.obey("calibrate")
    for step, manner in zip(GUIDED_STEPS, ["alert", "glancing", "drowsy"], strict=True):
        screen = cab.do(*improvise(manner, STEP_LEAD_S + step.seconds - 0.5, rng))
        assert step.instruction in screen["guide"]["words"]
        assert screen["alert"] is None
    assert cab.do(Act(15))["verdict"]["level"] == "high"
    session = cab.live.monitor.session("camera")
    assert (session.observed_s, session.alerts) == (pytest.approx(28.5, abs=1), [])
    assert cab.do(Act(10, eyes=0.45))["verdict"]["level"] == "low"
    assert len(Calibration.from_bytes(cab.kept[-1].to_bytes())) == 3


def test_recentring_takes_a_new_pose_for_the_road():
    cab = Cab()
    assert cab.do(Act(10), Act(4, yaw=40))["alert"]["message"] == "Watch the road"
    cab.live.obey("recentre")
    assert cab.do(Act(4, yaw=40))["alert"] is None


@pytest.mark.parametrize(
    "frame", [b"", b"not a picture", jpeg(np.zeros((8, 2000, 3), np.uint8)), jpeg(scene()) * 200], ids=len
)
def test_a_frame_that_is_not_a_small_jpeg_is_refused(frame):
    with pytest.raises(DriveLensError, match="must be a JPEG"):
        Cab().live.see(0.0, frame)


def blinks(count, later_slowing, seed=0):
    rng = np.random.default_rng(seed)
    slowing = np.where(np.arange(count) < 30, 1, later_slowing)
    durations = rng.normal(0.25, 0.05, count) * slowing
    times, amplitudes = np.cumsum(rng.uniform(3, 5, count) / slowing), rng.normal(0.9, 0.08, count) / slowing**0.5
    return [Blink(*row) for row in zip(times, amplitudes, durations, 2 * amplitudes / durations, strict=True)]


def test_the_fatigue_trend_waits_for_enough_blinks_and_then_follows_them():
    assert fatigue_level(blinks(BLINKS_NEEDED - 1, 2), fatigue_model()) is None
    steady, slower = ([fatigue_level(blinks(120, by, seed), fatigue_model()) for seed in range(20)] for by in (1, 2))
    assert steady.count("high") >= 14
    assert slower.count("low") >= 18


def test_the_cards_say_what_the_models_learned_from():
    fatigue = shipped_model("fatigue")
    assert (shipped_model("readiness").card.source, fatigue.card.source) == ("simulated", "real")
    assert b"Permission is hereby granted" in fatigue.parts["LICENSE-blink-data"]


def test_a_model_of_blinks_is_refused_as_the_readiness_model():
    activate("readiness", shipped_model("fatigue"))
    with pytest.raises(DriveLensError, match="restore the shipped one"):
        Cab()


def test_a_calibration_whose_steps_look_alike_teaches_nothing():
    cab = Cab(Driver(fps=5))
    cab.do(Act(4))
    cab.live.obey("calibrate")
    screen = cab.do(Act(75))
    assert "Nothing was learned: step 2" in screen["notice"]
    assert (screen["verdict"]["level"], cab.kept) == ("high", [])


def test_no_explanation_contradicts_itself():
    report = report_of(sample_session())
    backdrop = report.judgement.backdrop
    for verdict in filter(None, report.verdicts):
        words = {reason.words for reason in verdict.reasons}
        assert not ("Facing ahead" in words and words & {"Looking aside more than usual", "A long look aside"})
        assert not {"Eyes open as usual", "Eyes narrower than usual"} <= words
        if verdict.place is not None:
            heights = {
                level: np.interp(verdict.place, backdrop.grid, curve) for level, curve in backdrop.curves.items()
            }
            assert max(heights, key=heights.get) == verdict.level
