"""What a real cab does to the view: spectacles, glare, hands and passengers."""

import json

import cv2
import numpy as np
import pytest

from drivelens.attention.faces.eyes import see_pupil
from drivelens.attention.faces.focus import see_detail
from drivelens.attention.faces.geometry import HandPlace
from drivelens.attention.faces.hands import place_of
from drivelens.attention.faces.seat import Box, Seat
from drivelens.attention.faces.sight import open_sight
from drivelens.attention.levels.report import report_of
from drivelens.attention.training.simulated import film
from drivelens.attention.watching.lids import PUPIL_GONE
from drivelens.attention.watching.measures import State
from drivelens.attention.watching.monitor import watch_recording
from drivelens.attention.watching.session import SAMPLE_HZ
from drivelens.attention.watching.video import analyze_video
from drivelens.simulate.faces import Act, Driver
from tests.attention.pictures import driver_alone, scene

PUPIL = 0.3


def watch(*story, fps=20):
    """Each step is an act, and what the pixels add to its readings."""
    ends = np.cumsum([act.seconds for act, _ in story])
    frames = [
        (time_s, face and face._replace(**{"pupil": PUPIL} | story[np.searchsorted(ends, time_s, "right")][1]))
        for time_s, face in film([act for act, _ in story], Driver(fps=fps))
    ]
    return watch_recording(frames, "video")


def notable(session):
    return [(span.kind, round(span.start_s), round(span.end_s)) for span in session.episodes if span.kind != "blink"]


AHEAD = Act(6), {}


@pytest.mark.parametrize("fps", [5, 30])
def test_shut_eyes_that_the_tracker_draws_open_are_closed_because_the_pupil_is_gone(fps):
    session = watch(AHEAD, (Act(8), {"pupil": 0.07}), AHEAD, fps=fps)
    assert notable(session) == [("eyes_closed", 6, 14)]
    assert session.alerts[0].start_s < 8.5
    assert {span.kind for span in report_of(session).levels if span.start_s < 14 and span.end_s > 8.5} == {"low"}


@pytest.mark.parametrize("before", [[], [(Act(6), {"pupil": 0.12})], [AHEAD]], ids=["at once", "dim", "plain"])
def test_half_shut_lids_with_no_pupil_sound_the_alert_for_as_long_as_they_last(before):
    session = watch(*before, (Act(100, eyes=0.35), {"pupil": 0.02}), fps=5)
    (alert,) = session.alerts
    assert (alert.kind, alert.end_s - alert.start_s > 97) == ("eyes_closed", True)


@pytest.mark.parametrize(("lids", "found"), [(0.8, [("eyes_closed", 6, 14)]), (1, [])], ids=["shut", "other light"])
def test_a_weak_pupil_that_fades_for_long_is_a_closure_only_under_narrowed_lids(lids, found):
    weak = Act(6), {"pupil": 0.18}
    session = watch(weak, (Act(8, eyes=lids), {"pupil": 0.09}), weak)
    assert notable(session) == found
    assert [alert.kind for alert in session.alerts] == [kind for kind, *_ in found]


def test_a_squint_into_new_light_stops_counting_as_a_closure_once_the_lids_are_wide_again():
    session = watch((Act(6), {"pupil": 0.18}), (Act(4, eyes=0.8), {"pupil": 0.09}), (Act(30), {"pupil": 0.09}))
    assert all(end_s < 14 for *_, end_s in notable(session))


def test_unjudged_eyes_that_look_narrow_are_not_called_medium_either():
    verdicts = report_of(watch((Act(30), {}), (Act(20, eyes=0.72), {"pupil": 0.1, "glare": True}))).verdicts[32:]
    assert "medium" in {verdict.level for verdict in verdicts} - {verdict.stated_level for verdict in verdicts}


def test_a_pupil_that_is_half_gone_is_not_taken_for_an_open_eye():
    report = report_of(watch((Act(6), {"pupil": 0.35}), (Act(20), {"pupil": 0.15})))
    assert {verdict.stated_level for verdict in report.verdicts[8:]} == {None}


def test_glimpses_of_hidden_eyes_bring_back_no_high_level():
    report = report_of(watch(AHEAD, *[(Act(2), {"pupil": 0.08, "glare": True}), (Act(0.7), {})] * 3))
    assert {verdict.stated_level for verdict in report.verdicts[8:]} == {None}


def test_eyes_that_cannot_be_judged_do_not_count_as_open_in_perclos():
    assert watch((Act(20), {"pupil": 0.1})).samples["perclos"].isna().all()


def test_time_with_unjudged_eyes_is_not_counted_as_safe_driving():
    hidden = {"eyes_covered": True}
    session = watch((Act(57), {}), (Act(3, eyes=0), {"pupil": 0}), (Act(60), hidden), (Act(3, yaw=45), hidden), fps=5)
    assert (session.counted_s, session.inattentive_s) == pytest.approx((60, 3), abs=1.5)


def test_a_short_loss_of_the_eyes_in_a_long_session_is_said():
    report = report_of(watch((Act(60), {}), (Act(5), {"clear": False}), fps=10))
    assert "not clearly visible for" in report.cautions[0]


def test_a_recording_with_no_face_says_that_nothing_is_known():
    assert "No face was found" in report_of(watch((Act(3, in_view=False), {}))).cautions[0]


def test_a_yawn_that_widens_the_mouth_and_sinks_halfway_is_one_yawn():
    def mouth(seconds, gap):
        return Act(seconds), {"mouth": gap, "mouth_width": 0.72}

    assert notable(watch(AHEAD, mouth(1.2, 0.31), mouth(1, 0.13), mouth(0.8, 0.31), AHEAD)) == [("yawn", 6, 9)]


def test_a_mouth_that_opens_for_under_two_seconds_is_no_yawn():
    assert notable(watch(AHEAD, (Act(1.7), {"mouth": 0.3}), AHEAD)) == []


def test_a_pupil_that_is_hidden_for_a_moment_is_no_closure():
    assert notable(watch(AHEAD, (Act(1.5), {"pupil": 0.07}), AHEAD)) == []


@pytest.mark.parametrize("pixels", [{"pupil": 0.08, "glare": True}, {"eyes_covered": True}, {"clear": False}])
def test_eyes_that_cannot_be_judged_are_neither_closed_nor_high_attention(pixels):
    report = report_of(watch(AHEAD, (Act(20), pixels)))
    assert notable(report.session) == []
    assert report.verdicts[-1].stated_level is None
    assert "not clearly visible" in report.cautions[0]


def test_lowered_lids_over_a_pupil_are_a_look_down_unless_they_stay_down():
    assert notable(watch(AHEAD, (Act(2, eyes=0.1), {}), AHEAD)) == [("look_away", 6, 8)]
    assert notable(watch(AHEAD, (Act(5, eyes=0.1), {}), AHEAD)) == [("eyes_closed", 6, 11)]
    assert notable(watch(AHEAD, (Act(2, eyes=0.1), {"pupil": 0.07}), AHEAD)) == [("eyes_closed", 6, 8)]


def test_a_slow_camera_does_not_count_a_look_down_as_a_closure_too():
    assert [kind for kind, *_ in notable(watch(AHEAD, (Act(2, eyes=0.1), {}), AHEAD, fps=2.9))] == ["look_away"]


def test_a_hand_held_at_the_ear_is_a_call_with_an_alert_and_never_high():
    at_ear = {"hand": HandPlace.AT_EAR}
    session = watch(
        AHEAD, (Act(0.7), at_ear), (Act(5.3), {}), (Act(3), at_ear), (Act(0.8), {}), (Act(3.2), at_ear), AHEAD
    )
    assert notable(session) == [("phone", 12, 19)]
    assert [alert.kind for alert in session.alerts] == ["phone"]
    assert "high" not in [verdict.level for verdict in report_of(session).verdicts[12:19]]


def test_a_hand_over_the_mouth_is_a_yawn_only_with_narrowed_eyes():
    covering = {"hand": HandPlace.OVER_MOUTH}
    assert [kind for kind, *_ in notable(watch(AHEAD, (Act(3, eyes=0.6), covering), AHEAD))] == ["yawn"]
    assert notable(watch(AHEAD, (Act(3), covering), AHEAD)) == []


@pytest.mark.parametrize(
    ("middle", "length", "place"),
    [
        ((0.6, 0.1), 0.8, HandPlace.AT_EAR),
        ((-0.6, 0.1), 0.8, HandPlace.AT_EAR),
        ((0.5, 0), 0.3, HandPlace.ELSEWHERE),  # the ear itself
        ((0, 0.4), 0.7, HandPlace.OVER_MOUTH),
        ((0.8, 1.5), 0.9, HandPlace.ELSEWHERE),  # on the wheel
    ],
)
def test_a_hands_place_is_judged_in_faces(middle, length, place):
    hand = 300 + 100 * (middle + np.linspace((0, -length / 2), (0, length / 2), 21))
    assert place_of(hand, 0.95, Box(300, 300, 100)) == place


def test_a_face_in_the_back_seat_never_stands_in_for_a_driver_who_ducks():
    seat, driver, behind = Seat(), Box(400, 150, 140, plainness=50), Box(370, 60, 55, plainness=20)
    seat.occupy(0, seat.choose(0, [driver]))
    assert [seat.choose(time_s, [behind]) for time_s in (1, 6, 30)] == [None] * 3
    assert seat.choose(31, [behind, driver]) == driver


def test_once_a_drive_is_under_way_no_passenger_silences_the_alarm_for_a_driver_who_is_gone():
    seat, driver = Seat(), Box(400, 150, 140, plainness=50)
    beside, behind = Box(100, 150, 140, plainness=45), Box(370, 60, 55, plainness=20)
    for time_s in range(30):
        seat.occupy(time_s, seat.choose(time_s, [driver]))
    assert [seat.choose(time_s, [beside]) for time_s in (31, 40, 80)] == [None] * 3
    assert seat.choose(600, [behind]) is None


@pytest.mark.parametrize("other", [Box(100, 150, 140, plainness=45), Box(370, 60, 55, plainness=20)])
def test_a_driver_who_returns_takes_the_seat_back_from_whoever_stood_in(other):
    seat, driver = Seat(), Box(400, 150, 140, plainness=50)
    seat.occupy(0, seat.choose(0, [driver]))
    for time_s in range(70, 80):
        seat.occupy(time_s, seat.choose(time_s, [other]))
    for time_s in range(80, 90):
        assert seat.choose(time_s, [other, driver]) == driver
        seat.occupy(time_s, driver)


def test_a_front_passenger_in_profile_is_not_taken_for_the_driver():
    passenger, driver = Box(60, 150, 150, plainness=20), Box(400, 150, 140, plainness=50)
    assert Seat().choose(0, [passenger, driver]) == driver


@pytest.mark.parametrize("light", [1, 0.25])
def test_a_pupil_shows_in_any_light_and_a_rim_across_a_shut_eye_does_not(face_models, light):
    picture = (driver_alone() * light).astype(np.uint8)
    points = open_sight().look(0, picture).points
    shut = np.full_like(picture, 160 * light)
    row = round(points[36:42, 1].mean())
    shut[row - 2 : row + 2] = 10
    assert see_pupil(shut, points, 36)[0] < PUPIL_GONE * see_pupil(picture, points, 36)[0]


def test_sun_on_the_lens_does_not_fade_a_pupil_or_hide_sunglasses(face_models):
    def read(picture, haze):
        return open_sight().look(0, cv2.convertScaleAbs(picture, alpha=1 - haze / 255, beta=haze))

    assert read(driver_alone(), 140).pupil > 0.8 * read(driver_alone(), 0).pupil
    assert read(driver_alone(sunglasses=True), 140).eyes_covered


SHARP, BLURRED = {"detail": 0.25}, {"detail": 0.1, "pupil": 0.05}


@pytest.mark.parametrize("before", [[], [(Act(6), SHARP)]], ids=["from the start", "suddenly"])
@pytest.mark.parametrize("lids", [1, 0.5, 0.1])
def test_a_blur_is_neither_a_closure_nor_attention_however_it_draws_the_lids(before, lids):
    report = report_of(watch(*before, (Act(90, eyes=lids), BLURRED), fps=10))
    assert report.session.alerts == notable(report.session) == []
    assert {verdict.stated_level for verdict in report.verdicts[8:]} == {None}
    assert "not clearly visible" in report.cautions[0]


def test_lids_that_were_seen_open_in_a_steady_blur_still_show_a_closure():
    session = watch((Act(6), SHARP), (Act(6), BLURRED), (Act(4, eyes=0), BLURRED), (Act(4), BLURRED))
    assert notable(session) == [("eyes_closed", 12, 16)]


def test_a_blur_does_not_end_a_closure_that_the_lids_show():
    session = watch((Act(6), SHARP), (Act(2, eyes=0), SHARP | {"pupil": 0.02}), (Act(6, eyes=0), BLURRED), AHEAD)
    assert notable(session) == [("eyes_closed", 6, 14)]


def test_a_soft_picture_that_shows_a_pupil_also_shows_it_gone():
    soft = Act(6), {"detail": 0.1}
    assert notable(watch(soft, (Act(8), BLURRED), soft)) == [("eyes_closed", 6, 14)]


def test_unjudged_eyes_do_not_pass_for_open_whenever_the_pupil_fades_further():
    session = watch(AHEAD, (Act(1), {"pupil": 0.12}), *[(Act(0.8), {"pupil": 0.05}), (Act(1), {"pupil": 0.15})] * 3)
    assert State.ON_ROAD not in session.samples["state"][7 * SAMPLE_HZ :].tolist()


@pytest.mark.parametrize("size", [(21, 21), (31, 1)], ids=["out of focus", "smeared"])
def test_a_picture_that_turns_blurred_wakes_nobody(face_models, size):
    sight, pictures = open_sight(), [driver_alone()] * 20 + [cv2.blur(driver_alone(), size)] * 30
    session = watch_recording([(i / 5, sight.look(i / 5, picture)) for i, picture in enumerate(pictures)], "video")
    assert session.alerts == notable(session) == []
    assert session.seconds_in(State.EYES_NOT_VISIBLE) > 4


def test_neither_dim_light_nor_shut_eyes_pass_for_blur(face_models):
    points, shut = open_sight().look(0, driver_alone()).points, driver_alone()
    for eye in points[36:42, :2], points[42:48, :2]:
        cv2.ellipse(shut, eye.mean(axis=0).astype(int), (17, 8), 0, 0, 360, (150, 170, 205), -1)
    for picture in shut, driver_alone() // 5:
        assert see_detail(picture, points) > 0.85 * see_detail(driver_alone(), points)


def test_frames_too_slow_to_judge_say_so_and_raise_no_alert():
    slow, slower = (report_of(watch((Act(30), {}), fps=fps)) for fps in (1, 0.5))
    assert "Blinks and fatigue were not measured" in slow.cautions[0]
    assert "Blinks: not counted" in slow.as_text()
    assert "came too slowly" in slower.cautions[0]
    assert slower.session.alerts == slower.session.episodes == slower.levels == []
    assert slower.session.seconds_in(State.NO_FACE) == 0


@pytest.mark.parametrize(
    "clip", ["night_man_095_10_2", "night_man_104_40_7", "night_woman_051_30_3", "night_woman_078_20_1"]
)
def test_real_cabins(face_models, real_data, clip):
    expected = json.loads((real_data / "cabin" / "expected.json").read_text())[f"{clip}.mp4"]
    episodes = analyze_video(real_data / "cabin" / f"{clip}.mp4").episodes
    for kinds, start_s, end_s in expected["episodes"]:
        assert any(s.kind in kinds.split("|") and s.start_s < end_s and s.end_s > start_s for s in episodes)
    assert set(expected["never"]).isdisjoint(span.kind for span in episodes)


def test_a_hand_at_the_ear_is_found_in_grey_where_the_palm_detector_misses_it(face_models, real_data):
    video, sight, hands = cv2.VideoCapture(real_data / "cabin" / "night_woman_051_30_3.mp4"), open_sight(), []
    for time_s in np.arange(5, 7, 0.25):
        video.set(cv2.CAP_PROP_POS_MSEC, 1000 * time_s)
        grey = cv2.cvtColor(cv2.cvtColor(video.read()[1], cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
        hands.append(sight.look(time_s, grey).hand)
    assert hands.count(HandPlace.AT_EAR) >= 6


def test_a_passenger_who_leans_in_at_the_edge_does_not_take_the_drivers_place(face_models):
    sight, driver, passenger = open_sight(), (260, 230), (0, 260)
    noses = [sight.look(second, scene(passenger, driver)).points[30, 0] for second in range(3)]
    assert min(noses) > 260
