"""What the managers' and drivers' screens claim, on data that is less tidy than the sample fleet."""

from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pytest

from drivelens.analysis import HARSH_BEHAVIOURS, ModeSuggestion
from drivelens.handouts.driver_report import driver_report, printable
from drivelens.pipeline import analyze_trip
from drivelens.recording import Fixes, Recording
from drivelens.scoring.policy import policy_from
from drivelens.services import LOCAL_MANAGER, manage, open_store
from drivelens.services.scoring import coaching, reviews
from drivelens.services.scoring.policies import current_policy, fleet_zone, policy_history, save_policy
from drivelens.services.scoring.scores import fleet_scores
from drivelens.services.scoring.trip_lists import trip_scores
from drivelens.services.staff import people
from drivelens.store import schema
from drivelens.store.rows import rows_of, update_trips
from tests.scoring.made_trips import at_speeds, brakes, made_trip, stored
from tests.scoring.screens import Screen
from tests.store.stories import BOSS, add, drive, events_of, run, signed_in

SPARSE = {"hides": HARSH_BEHAVIOURS}


@pytest.fixture
def store():
    return open_store()


def in_auckland(analysis):
    fixes = analysis.trip.fixes
    moved = Fixes(fixes.time, fixes.latitude - 101, fixes.longitude + 196.6, fixes.speed)
    return replace(analysis, trip=replace(analysis.trip, fixes=moved))


def test_an_event_of_a_file_s_second_trip_opens_and_is_dismissed_once(store):
    first, later = drive(), drive().fixes
    both = [first.fixes.time, later.time + 7200], *([getattr(later, n)] * 2 for n in ("latitude", "longitude", "speed"))
    _, trip = add(store, replace(first, fixes=Fixes(*map(np.concatenate, both))), driver="A").new_trips
    event = int(events_of(store, trip)["id"][1])
    screen = Screen("trips", trip=str(trip), event=str(event))
    assert "does not count" not in screen.text
    screen.app.text_input[0].set_value("A cat")
    screen.press("Dismiss")
    assert events_of(store, trip)["verdict"].tolist() == ["unreviewed", "dismissed"]
    reviews.dismiss_event(store, LOCAL_MANAGER, event, "A cat")
    screen.press("Undo")
    assert events_of(store, trip)["verdict"].tolist() == ["unreviewed", "unreviewed"]


def test_trips_are_listed_and_filtered_on_one_clock_that_later_imports_do_not_move(store):
    stored(store, made_trip(hour=20), in_auckland(made_trip(day=300, hour=20, driver="B")))
    assert str(fleet_zone(store, current_policy(store))) == "Atlantic/Reykjavik"
    listed = Screen("trips").text
    assert "Mon 2 Jun 2025, 20:00<" in listed
    assert "Sun 29 Mar 2026, 20:00 Reykjavik time" in listed
    assert "29 Mar 2026, 20:00" in Screen("trips", **{"from": "2026-03-29", "to": "2026-03-29"}).text
    page = Screen("trips", trip="2").text
    assert "Sun 29 Mar 2026, 20:00 Reykjavik time" in page
    assert "Mon 30 Mar 2026, 09:00 where it was driven" in page


@pytest.mark.parametrize("stray_day", [-1000, -28])
def test_one_old_trip_does_not_take_the_trends_away(store, stray_day):
    stored(store, *(made_trip(*brakes(12 if day < 14 else 1), km=100, day=day) for day in range(1, 28, 2)))
    stored(store, made_trip(day=stray_day, driver="B"))
    assert fleet_scores(store, LOCAL_MANAGER).drivers["trend"][1] == 1


@pytest.mark.parametrize(("last_day", "named"), [(30, False), (400, True)])
def test_a_chart_over_several_years_names_them(store, last_day, named):
    stored(store, made_trip(km=50), made_trip(km=50, day=last_day))
    charts = Screen("fleet", **{"from": "2025-05-01", "to": str(date(2025, 6, 5) + timedelta(last_day))})
    charts.app.session_state["view"] = "Over time"
    charts.app.run()
    assert ('"tickformat":"%-d %b %Y"' in charts.app.get("plotly_chart")[0].proto.spec.replace(": ", ":")) == named


def test_a_few_measurable_kilometres_give_no_full_score(store):
    stored(store, made_trip(km=900, **SPARSE), made_trip(km=25, day=1))
    for screen in (Screen("fleet"), Screen("driver")):
        assert "Low risk</b>" not in screen.text
        assert "The score is based on speeding only" in screen.text


@pytest.mark.parametrize(("name", "address"), [("fleet", {}), ("driver", {}), ("trips", {}), ("trips", {"trip": "1"})])
def test_tracker_data_gets_no_empty_panels_and_one_explanation(store, name, address):
    stored(store, analyze_trip(Recording(drive().origin, drive().fixes[::60], driver="A")))
    screen = Screen(name, **address)
    assert screen.text.lower().count("not measurable" if name == "trips" else "too rarely to show") == 1
    assert not [tile.label for tile in screen.app.metric if "Harsh" in tile.label or tile.label == "Score"]
    assert name == "fleet" or "<span>Score</span>" not in screen.text


def test_a_driver_s_screen_counts_plainly_and_keeps_weighted_rates_one_click_deeper(store):
    stored(store, made_trip(*brakes(6, 0.76), km=200))
    screen = Screen("driver")
    assert ("3.0 per 100 km" in screen.text, "Weighted rate" in screen.text) == (True, False)
    screen.app.session_state["method"] = True
    screen.app.run()
    assert all(words in screen.text for words in ("Weighted rate", ">12.0<", "likely range"))


def test_the_ranking_keeps_its_statistics_one_click_deeper(store):
    stored(store, made_trip(*brakes(6), km=200))
    screen = Screen("fleet")
    assert "Likely range" not in screen.text
    screen.app.toggle(key="ranking-statistics").set_value(True).run()
    assert "Likely range" in screen.text


def test_a_few_clean_kilometres_are_not_called_low_risk(store):
    stored(store, made_trip(km=3))
    for text in (
        Screen("fleet").text,
        Screen("driver").text,
        printable(driver_report(store, LOCAL_MANAGER, 1)).decode(),
    ):
        assert ("Too little driving to be sure" in text, "Low risk" in text) == (True, False)


def test_an_old_dispute_and_privacy_request_wait_in_view_and_their_driver_hears_the_answers(store):
    old, _ = stored(store, made_trip(("braking", 0.5)), made_trip(day=200))
    driver, event = signed_in(store, "A"), int(events_of(store, old)["id"][0])
    reviews.dispute_event(store, driver, event, "A dog ran out")
    manage.request_privacy(store, driver, old)
    fleet = Screen("fleet")
    assert "answer:** 1 dispute." in fleet.text
    assert "answer:** 1 privacy request." in fleet.text
    assert [tile.value for tile in fleet.app.metric if tile.label == "Events to review"] == ["1"]
    assert "Waiting for an answer" in Screen("driver", driver).text

    Screen("review").press("Confirm")
    manage.decline_privacy(store, LOCAL_MANAGER, [old])
    assert "Waiting for your answer" not in Screen("fleet").text
    assert all(news in Screen("driver", driver).text for news in ("Dispute declined", ">Declined<"))
    assert "declined your request" in Screen("trips", driver, trip=str(old)).text


def test_a_driver_hears_that_a_disputed_event_no_longer_counts(store):
    [trip] = stored(store, made_trip(("braking", 0.5), ("cornering", 0.6)))
    driver = signed_in(store, "A")
    for event in events_of(store, trip)["id"]:
        reviews.dispute_event(store, driver, int(event), "A dog ran out")
    assert "no longer found" not in Screen("driver", driver).text
    save_policy(store, LOCAL_MANAGER, policy_from({"thresholds_g": {"braking": 0.7}}))
    assert Screen("driver", driver).text.count("event no longer found") == 1


def test_a_driver_withdraws_a_dispute_and_a_privacy_request(store):
    [trip] = stored(store, made_trip(("braking", 0.5)))
    driver, event = signed_in(store, "A"), int(events_of(store, trip)["id"][0])
    reviews.dispute_event(store, driver, event, "A dog ran out")
    manage.request_privacy(store, driver, trip)
    screen = Screen("trips", driver, trip=str(trip), event=str(event))
    screen.press("Withdraw the request")
    screen.press("Withdraw")
    assert "Waiting for your answer" not in Screen("fleet").text


def test_a_simulated_trip_keeps_its_mark_under_a_real_driver(store):
    trip, _ = stored(store, made_trip(), made_trip(day=1))
    with store.writing() as connection:
        connection.execute(schema.trips.update().where(schema.trips.c.id == trip).values(simulated=True))
    assert "Includes simulated trips" in Screen("driver").text
    assert b"includes simulated trips" in printable(driver_report(store, LOCAL_MANAGER, 1))
    assert "simulated" in run("scores").stdout


def test_the_command_says_that_trips_lie_outside_its_days(store):
    stored(store, made_trip(), made_trip(day=200))
    assert "1 trip outside these days. Try --from 2025-05-06 --to 2025-06-02" in run("scores").stdout
    assert "1 trip outside these days" in run("scores", "--json").stderr


def test_review_keeps_the_fleet_s_group(store):
    stored(store, made_trip(("braking", 0.6)), made_trip(("cornering", 0.6), driver="B"))
    people.edit_driver(store, LOCAL_MANAGER, 1, "A", people.add_group(store, LOCAL_MANAGER, "North"), None)
    queue = Screen("review", **Screen("fleet", group="1").links["Review events"]).text
    assert "Harsh braking" in queue
    assert "Harsh cornering" not in queue


def test_a_policy_with_a_wrong_number_cannot_be_saved_and_a_draft_outlasts_a_change_of_units(store):
    screen = Screen("policy")
    screen.number("Speed cap (km/h)").set_value(100).run()
    screen.number("Car braking").set_value(3.8).run()
    assert "Car braking must be from 0" in screen.text
    assert "Save policy" not in [button.label for button in screen.app.button]
    screen.number("Car braking").set_value(0.4).run()
    screen.app.selectbox[0].set_value("imperial").run()
    assert screen.number("Speed cap (mph)").value == 62.1

    back = Screen("policy")
    assert "Not saved yet" in back.text
    back.press("Save policy")
    saved = current_policy(store)
    assert (saved.speed_cap_kmh, saved.threshold_g("braking"), len(policy_history(store, LOCAL_MANAGER))) == (
        100,
        0.4,
        1,
    )


def test_a_policy_draft_is_its_manager_s_own_and_does_not_undo_what_another_saves(store):
    Screen("policy").number("Speed cap (km/h)").set_value(100).run()
    other = Screen("policy", BOSS)
    assert other.number("Speed cap (km/h)").value == 130
    other.number("Car braking").set_value(0.5).run()
    other.press("Save policy")

    back = Screen("policy")
    assert (back.number("Speed cap (km/h)").value, back.number("Car braking").value) == (100, 0.5)
    back.press("Discard changes")
    assert "Not saved yet" not in Screen("policy").text


def test_a_note_is_stored_once_and_its_draft_stays_with_its_driver(store):
    stored(store, made_trip(), made_trip(driver="B"))
    screen = Screen("driver", driver="1")
    screen.app.text_area[0].set_value("Talked about gaps")
    screen.app.query_params["driver"] = "2"
    assert screen.app.run().text_area[0].value == ""
    screen.app.text_area[0].set_value("Talked about bends")
    screen.press("Save note")
    [note] = coaching.coaching_notes(store, LOCAL_MANAGER, 2).to_dict("records")
    again = note["coached_at"] + 1
    coaching.add_coaching(store, LOCAL_MANAGER, 2, note["behaviour"], note["note"], again)
    assert coaching.coaching_notes(store, LOCAL_MANAGER, 2)["note"].tolist() == ["Talked about bends"]


def test_a_link_to_a_deleted_driver_leads_on(store):
    stored(store, made_trip())
    screen = Screen("driver", driver="77")
    assert "There is no such driver" in screen.text
    assert "See all drivers" in screen.links


def test_each_episode_is_reviewed_by_itself_and_only_as_far_as_it_was_seen(store):
    seen = (200, 100), (30, 150), (200, 100), (12, 140)
    [trip] = stored(store, at_speeds(*seen))
    for event in events_of(store, trip)["id"][::-1]:
        assert "unreviewed" in events_of(store, trip)["verdict"].tolist()
        reviews.dismiss_event(store, LOCAL_MANAGER, event, "GPS glitch")
    assert fleet_scores(store, LOCAL_MANAGER).drivers["score"][1] == 100

    longer = at_speeds(*seen, (420, 170), (100, 100), (60, 150))
    with store.writing() as connection:
        update_trips(connection, {trip: rows_of([longer])[0]})
    assert events_of(store, trip)["verdict"].tolist() == ["dismissed", "unreviewed", "unreviewed"]
    assert fleet_scores(store, LOCAL_MANAGER).drivers["score"][1] < 75


def test_a_doubted_trip_waits_outside_every_score_until_a_manager_decides(store):
    stored(store, made_trip(km=100))
    assert len(trip_scores(store, LOCAL_MANAGER)) == 1
    [train] = stored(store, replace(made_trip(km=100, kmh=200, day=1), not_driven=ModeSuggestion("train", 1)))
    assert trip_scores(store, LOCAL_MANAGER)["doubted"].tolist() == [True, False]
    assert fleet_scores(store, LOCAL_MANAGER).drivers["score"][1] == 100
    assert "1 trip may not have been driven" in Screen("fleet").text
    assert "May not have been driven" in Screen("trips").text
    Screen("trips", trip=str(train)).press("It was driven")
    assert fleet_scores(store, LOCAL_MANAGER).drivers["score"][1] < 75
