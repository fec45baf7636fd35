from collections import Counter
from dataclasses import replace

import pytest

from drivelens import motion
from drivelens.errors import DriveLensError
from drivelens.scoring.coaching import scores_with_and_without
from drivelens.scoring.policy import policy_from
from drivelens.scoring.queue import queue_of, worst_first
from drivelens.services import manage, open_store
from drivelens.services.reanalysis import reanalyze
from drivelens.services.scoring import reviews
from drivelens.services.scoring.policies import save_policy
from drivelens.services.scoring.scores import fleet_scores
from drivelens.store import NotAllowed
from drivelens.store.rows import rows_of, update_trips
from tests.scoring.made_trips import at_speeds, made_trip, stored
from tests.scoring.screens import Screen
from tests.store.stories import BOSS, add, drive, signed_in


def score(store):
    return fleet_scores(store, BOSS).drivers["score"].iloc[0]


def queue(store, status="open"):
    driving = fleet_scores(store, BOSS).in_period
    return worst_first(driving, queue_of(driving, status), 10)["id"].tolist()


def verdicts(store, trip_id):
    return reviews.judge_trip(store, BOSS, trip_id).events["verdict"].tolist()


def test_a_dismissal_rescores_at_once_and_its_undoing_stays_in_the_log(store):
    [trip] = stored(store, made_trip(("braking", 0.4), ("braking", 0.6), km=100))
    worst, mild = queue(store)
    event, _ = reviews.load_event(store, BOSS, worst)
    before, promised = scores_with_and_without(fleet_scores(store, BOSS).in_period, event)
    review = reviews.dismiss_event(store, BOSS, worst, "Pothole")
    assert before < score(store) == pytest.approx(promised)
    assert (queue(store), queue(store, "dismissed")) == ([mild], [worst])
    reviews.undo_review(store, BOSS, review)
    assert (score(store), verdicts(store, trip)) == (before, ["unreviewed"] * 2)
    [entry] = reviews.review_log(store, BOSS).to_dict("records")
    assert (entry["author"], entry["reason"], entry["undone_by"]) == (BOSS.name, "Pothole", BOSS.name)
    assert reviews.load_event(store, BOSS, entry["event_id"])[0]["id"] == worst


def test_a_dismissal_needs_a_reason_and_a_confirmation_changes_no_score(store):
    stored(store, made_trip(("braking", 0.5)))
    [event], before = queue(store), score(store)
    with pytest.raises(DriveLensError, match="Give a reason"):
        reviews.dismiss_event(store, BOSS, event, "  ")
    reviews.confirm_event(store, BOSS, event)
    assert (score(store), queue(store), queue(store, "confirmed")) == (before, [], [event])


def test_dismissing_speeding_clears_that_trips_time_over_the_cap(store):
    stored(store, made_trip(kmh=150), made_trip(day=1))
    assert score(store) < 75
    reviews.dismiss_event(store, BOSS, queue(store)[0], "GPS glitch")
    assert score(store) == 100


def test_a_review_and_its_link_outlive_a_new_policy_and_a_new_analysis(store):
    [trip] = add(store, drive(), driver="A").new_trips
    event = int(reviews.judge_trip(store, BOSS, trip).events["id"][0])
    reviews.dismiss_event(store, BOSS, event, "Pothole")
    save_policy(store, BOSS, policy_from({"thresholds_g": {"braking": 0.25}}))
    reanalyze(store, BOSS)
    assert verdicts(store, trip) == ["dismissed", "unreviewed"]
    assert reviews.load_event(store, BOSS, event)[0]["verdict"] == "dismissed"


def test_a_dispute_heads_the_queue_and_counts_until_a_manager_answers(store):
    [trip] = stored(store, made_trip(("braking", 0.4), ("braking", 0.9)))
    driver, (worst, mild), before = signed_in(store, "A"), queue(store), score(store)
    dispute = reviews.dispute_event(store, driver, mild, "A dog ran out")
    assert (queue(store), score(store)) == ([mild, worst], before)
    with pytest.raises(NotAllowed):
        reviews.undo_review(store, BOSS, dispute)
    answer = reviews.dismiss_event(store, BOSS, mild, reviews.JUSTIFIED)
    with pytest.raises(NotAllowed):
        reviews.undo_review(store, driver, answer)
    with pytest.raises(DriveLensError, match="already dismissed"):
        reviews.dispute_event(store, driver, mild, "Again")
    assert verdicts(store, trip) == ["dismissed", "unreviewed"]


def test_nobody_reviews_what_is_not_theirs_to_see(store):
    trip, _ = stored(store, made_trip(("braking", 0.5)), made_trip(driver="B", day=1))
    [event], driver, colleague = queue(store), signed_in(store, "A"), signed_in(store, "B")
    reviews.confirm_event(store, BOSS, event)
    assert reviews.review_log(store, colleague).empty
    manage.set_private(store, BOSS, [trip], True)
    assert reviews.review_log(store, BOSS).empty
    for forbidden in (
        lambda: reviews.dismiss_event(store, driver, event, "Mine"),
        lambda: reviews.dispute_event(store, colleague, event, "Theirs"),
        lambda: reviews.load_event(store, BOSS, event),
        lambda: reviews.judge_trip(store, colleague, trip),
        lambda: reviews.load_event(store, BOSS, 2**53),
    ):
        with pytest.raises(NotAllowed):
            forbidden()


def analysed_again(store, trip_id, analysis):
    with store.writing() as connection:
        update_trips(connection, {trip_id: rows_of([analysis])[0]})


def event_ids(store, trip_id):
    return reviews.judge_trip(store, BOSS, trip_id).events["id"].tolist()


@pytest.mark.parametrize(("stronger", "weaker"), [("dismissed", "confirmed"), ("confirmed", "dismissed")])
def test_where_two_reviewed_events_become_one_the_review_of_its_peak_holds(store, stronger, weaker):
    apart = made_trip(("braking", 0.6, 10), ("braking", 0.4, 10.1))
    [trip] = stored(store, apart)
    for event, verdict in zip(event_ids(store, trip), (stronger, weaker), strict=True):
        reviews.decide_events(store, BOSS, [event], verdict, "Seen")
    first, second = apart.candidates
    analysed_again(store, trip, replace(apart, candidates=[replace(first, end_s=second.end_s)]))
    event, history = reviews.load_event(store, BOSS, *event_ids(store, trip))
    assert (event["verdict"], len(history)) == (stronger, 2)


@pytest.mark.parametrize(("dismissed", "verdict"), [(2, "dismissed"), (1, "unreviewed")])
def test_episodes_that_become_one_stay_dismissed_if_all_of_them_were(store, dismissed, verdict):
    [trip] = stored(store, at_speeds((60, 100), (60, 140), (12, 129), (60, 140), (60, 100)))
    reviews.decide_events(store, BOSS, event_ids(store, trip)[:dismissed], "dismissed", "On a test track")
    save_policy(store, BOSS, policy_from({"speed_cap_kmh": 128}))
    event, history = reviews.load_event(store, BOSS, *event_ids(store, trip))
    assert (event["verdict"], history["reason"].tolist()) == (verdict, ["On a test track"] * dismissed)


def test_a_review_whose_event_is_no_longer_found_is_shown_on_its_trip_and_under_review():
    [trip] = stored(store := open_store(), at_speeds((60, 100), (15, 140), (60, 100), (60, 140), (60, 100)))
    for event, note in zip(event_ids(store, trip), ("Overtaking", "Late again"), strict=True):
        reviews.confirm_event(store, BOSS, event, note)
    assert "no longer found" not in Screen("trips", trip=str(trip)).text
    save_policy(store, BOSS, policy_from({"speeding_min_s": 30}))
    assert reviews.lapsed_reviews(store, BOSS)["reason"].tolist() == ["Overtaking"]
    shown = Screen("trips", trip=str(trip)).text
    assert "Overtaking" in shown
    assert "60 s into the trip" in shown
    assert Screen("review").text.count("event no longer found") == 1
    assert reviews.lapsed_on_trip(store, signed_in(store, "B"), trip).empty


def test_a_reviewed_trip_stays_when_a_new_analysis_finds_it_to_be_none(store, monkeypatch):
    reviewed, _ = add(store, [drive(vehicle="Van"), drive(day=1, vehicle="Van")]).new_trips
    reviews.dismiss_event(store, BOSS, event_ids(store, reviewed)[0], "Pothole")
    monkeypatch.setattr(motion, "find_trips", lambda recording: ([], Counter()))
    assert reanalyze(store, BOSS) == 1
    assert verdicts(store, reviewed) == ["dismissed", "unreviewed"]
