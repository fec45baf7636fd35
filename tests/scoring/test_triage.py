"""What a manager sees first, and deciding several events at once."""

import pytest

from drivelens.errors import DriveLensError
from drivelens.handouts import exports
from drivelens.handouts.driver_report import driver_report
from drivelens.scoring.queue import PRESSING
from drivelens.scoring.standings import needing_coaching, worth_thanking
from drivelens.services.scoring import reviews
from drivelens.services.scoring.review_queue import review_queue
from drivelens.services.scoring.scores import fleet_scores
from drivelens.simulate import collide, cruise, pick_up_phone
from drivelens.store import LOCAL_MANAGER, NotAllowed, Viewer, open_store
from tests.browser.drives import store_trip, with_a_harsh_brake
from tests.scoring.made_trips import brakes, made_trip, stored
from tests.scoring.screens import Screen

DRIVER = Viewer("a@example.com", False, 1)


def queue(status):
    store = open_store()
    return review_queue(store, LOCAL_MANAGER, fleet_scores(store, LOCAL_MANAGER), status, None, None, 50)[0]


def test_review_opens_on_collisions_then_disputes_then_severe_events():
    stored(open_store(), made_trip(*brakes(5), ("braking", 1.9), ("collision", 1.7), km=100))
    reviews.dispute_event(open_store(), DRIVER, queue("open")["id"].iloc[-1], "A child ran out")
    assert queue(PRESSING)[["kind", "verdict", "severity"]].values.tolist() == [
        ["collision", "unreviewed", "severe"],
        ["braking", "disputed", "mild"],
        ["braking", "unreviewed", "severe"],
    ]
    assert len(queue("open")) == 7


def test_a_collision_heads_fleet_and_coaching_until_it_is_dismissed():
    store = open_store()
    stored(store, made_trip(("collision", 2.5), km=200), made_trip(*brakes(90), km=100, driver="B"))
    drivers = fleet_scores(store, LOCAL_MANAGER).drivers
    assert (needing_coaching(drivers)["name"].tolist(), len(worth_thanking(drivers))) == (["A", "B"], 0)
    assert "Possible collision" in Screen("fleet").drawn[0]
    reviews.dismiss_event(store, LOCAL_MANAGER, queue(PRESSING)["id"][0], "The phone fell")
    assert "collision" not in " ".join(Screen("fleet").drawn).lower()


def test_what_the_score_leaves_out_is_still_coached_charted_and_exported():
    store = open_store()
    store_trip(with_a_harsh_brake(pick_up_phone(), cruise(50, 30), collide(3)), "A")
    advice = driver_report(store, LOCAL_MANAGER, 1).advice
    assert [(one.behaviour, one.points_lost is None) for one in advice] == [
        *[("collision", True), ("braking", False), ("phone_handling", True)]
    ]
    screen = Screen("driver")
    for title in ("Possible collision", "Phone handling"):
        screen.app.selectbox(key="history-figure").select(title).run()
        assert title.split()[-1] in screen.app.get("plotly_chart")[0].proto.spec.lower()
    fleet = fleet_scores(store, LOCAL_MANAGER)
    assert {"collision", "phone_handling"} < set(exports.events_table(store, LOCAL_MANAGER, fleet)["kind"])
    assert exports.scores_table(fleet)[["collision_events", "phone_handling_events"]].values.tolist() == [[1, 1]]


def test_several_events_are_decided_and_undone_together_or_not_at_all():
    store = open_store()
    stored(store, made_trip(*brakes(3), km=100), made_trip(*brakes(2), day=1, driver="B"))
    ids = queue("open")["id"].tolist()
    with pytest.raises(NotAllowed):
        reviews.decide_events(store, DRIVER, ids[:1], "dismissed", "Not me")
    with pytest.raises(NotAllowed, match="none was decided"):
        reviews.decide_events(store, LOCAL_MANAGER, [*ids, ids[0] + 100], "confirmed", "")
    with pytest.raises(DriveLensError, match="Give a reason"):
        reviews.decide_events(store, LOCAL_MANAGER, ids, "dismissed", " ")
    decided = reviews.decide_events(store, LOCAL_MANAGER, ids[1:], "dismissed", "Roadworks")
    assert queue("open")["id"].tolist() == ids[:1]
    reviews.undo_reviews(store, LOCAL_MANAGER, decided)
    assert queue("open")["id"].tolist() == ids


def test_a_collision_is_shown_again_once_the_others_are_decided_together():
    stored(store := open_store(), made_trip(("collision", 2.5), ("braking", 0.7)))
    screen = Screen("review")
    screen.app.toggle(key="review-several").set_value(True).run()
    assert "2.5 g" not in screen.text
    reviews.decide_events(store, LOCAL_MANAGER, queue(PRESSING)["id"].tolist()[1:], "confirmed", "")
    screen.app.run()
    assert "2.5 g" in screen.text


def test_one_behaviour_does_not_crowd_the_others_out_of_a_drivers_worst_events():
    stored(open_store(), made_trip(*brakes(9, 0.9), ("cornering", 0.6), ("acceleration", 0.38), km=100))
    kinds = [event["kind"] for event in driver_report(open_store(), LOCAL_MANAGER, 1).events]
    assert kinds == ["braking"] * 4 + ["cornering"]
