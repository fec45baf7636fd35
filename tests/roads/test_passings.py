"""Who passed a street, a zone or a point."""

from dataclasses import replace

import numpy as np
import pytest

from drivelens.geodesy import from_local
from drivelens.recording import Recording
from drivelens.services import LOCAL_MANAGER, NotAllowed, manage, open_store, passings
from drivelens.services.devices import add_device, set_paused
from drivelens.services.live.following import follow_trips
from drivelens.services.maps import road_rules
from drivelens.services.maps.road_names import trip_ends
from drivelens.services.passings import Named, Point, find_passings
from drivelens.services.trips import top_speeds
from drivelens.units import KMH
from pages.parts.text import WORD_JOINER
from tests.live import senders
from tests.roads.fleet import add_drive, add_roads, catch_up
from tests.roads.maps import ORIGIN, drive
from tests.scoring.screens import Screen
from tests.store.stories import MONDAY, add, signed_in

START = MONDAY.timestamp()


def point(east, north=0, radius_m=50):
    return Point(*map(float, from_local(east, north, *ORIGIN)), radius_m)


def found(store, place, *when):
    return find_passings(store, LOCAL_MANAGER, place, *when).table


@pytest.mark.parametrize("typed", ["Mill Road", " MILL  rd.", "mìll"])
def test_a_street_gives_who_when_how_fast_and_the_limit(store, typed):
    add_roads(store)
    add_drive(store, kmh=72)
    (row,) = found(store, Named(typed)).itertuples()
    assert (row.driver, row.name, row.source) == ("Ann", "Mill Road", "posted")
    assert (row.speed / KMH, row.limit / KMH, row.at - START, row.end_s) == pytest.approx((72, 50, 0, 100), abs=3)
    assert found(store, Named("ill Road")).empty


def test_only_what_was_there_at_that_time_answers(store):
    add_roads(store)
    add_drive(store, kmh=72)
    add_drive(store, day=1, driver="Bo")
    assert found(store, Named("Long Lane"))["driver"].tolist() == ["Bo", "Ann"]
    for place in (Named("Long Lane"), point(2500)):
        assert found(store, place, START + 110, START + 900)["driver"].tolist() == ["Ann"]
        assert found(store, place, START - 900, START + 60).empty


@pytest.mark.parametrize("every_s", [1, 30])
def test_a_point_is_found_between_fixes_with_or_without_a_map(store, every_s):
    fixes = drive((0, 0), (3000, 0), kmh=72, every_s=every_s)
    add(store, Recording(MONDAY, replace(fixes, speed=fixes.speed * np.nan)))
    assert find_passings(store, LOCAL_MANAGER, Named("Mill")).unsearchable == 1
    (row,) = found(store, point(1500, 30)).itertuples()
    assert (row.source, row.speed / KMH, row.at - START) == (
        "unknown",
        pytest.approx(72, abs=3),
        pytest.approx(73, abs=2),
    )
    assert found(store, point(1500, 90)).empty
    add_roads(store)
    assert found(store, point(1500))[["name", "source"]].values.tolist() == [["Mill Road", "posted"]]


def test_nobody_is_placed_on_the_straight_line_across_a_gap_in_their_log(store):
    fixes = drive((0, 0), (1000, 0), (1000, 2000), (2000, 2000), (2000, 0), (3000, 0), kmh=72)
    add(store, Recording(MONDAY, fixes[(fixes.time < 50) | (fixes.time > 300)]))
    assert (len(found(store, point(500))), len(found(store, point(1500)))) == (1, 0)


def test_a_zone_answers_by_its_name_and_for_the_street_through_it(store):
    add_roads(store)
    corners = [(one.longitude, one.latitude) for one in map(point, (800, 1200, 1200, 800), (-99, -99, 99, 99))]
    road_rules.add_drawn_zone(store, LOCAL_MANAGER, "School", corners, 20 * KMH)
    add_drive(store, kmh=45)
    catch_up(store)
    assert (found(store, Named("School", zone=True))["limit"] / KMH).round().tolist() == [20]
    assert found(store, Named("Mill Road"))[["name", "source"]].values.tolist() == [["Mill Road", "zone"]]


def test_a_street_that_lies_wholly_inside_a_zone_is_found(store):
    add_roads(store)
    corners = [(one.longitude, one.latitude) for one in map(point, (1500, 3200, 3200, 1500), (-99, -99, 99, 99))]
    road_rules.add_drawn_zone(store, LOCAL_MANAGER, "Estate", corners, 20 * KMH)
    trip_id = add_drive(store, kmh=36)
    catch_up(store)
    (lane,) = found(store, Named("Long Lane")).itertuples()
    assert (lane.at - START, lane.limit / KMH) == pytest.approx((200, 20), abs=3)
    assert found(store, Named("Estate", zone=True))["name"].tolist() == ["Estate"]
    assert trip_ends(store, LOCAL_MANAGER, [trip_id]).values.tolist() == [["Mill Road", "Estate"]]


def test_a_name_spelled_unlike_the_maps_gets_suggestions_but_none_from_private_trips(store):
    add_roads(store)
    trip_id = add_drive(store)
    for typed in ("12 Mill Road", "Mull Road", "mull"):
        assert find_passings(store, LOCAL_MANAGER, Named(typed)).likely_meant == ["Mill Road"]
    assert find_passings(store, LOCAL_MANAGER, Named("Mill Road"), 0, 1).likely_meant is None
    manage.set_private(store, LOCAL_MANAGER, [trip_id], True)
    assert not find_passings(store, LOCAL_MANAGER, Named("Mull Road")).likely_meant


def test_a_private_trip_never_answers_and_is_not_even_counted(store):
    add_roads(store)
    ann = signed_in(store, "Ann")
    manage.set_private(store, LOCAL_MANAGER, [trip_id := add_drive(store)], True)
    for place in (Named("Mill"), point(500)):
        answer = find_passings(store, type(ann)(ann.name, True, ann.driver_id), place)
        assert (len(answer.table), answer.trips) == (0, 0)
        with pytest.raises(NotAllowed):
            find_passings(store, ann, place)
    assert top_speeds(store, LOCAL_MANAGER, [trip_id]).isna().all()
    assert top_speeds(store, ann, [trip_id]).item() / KMH == pytest.approx(68, abs=3)


def test_a_search_that_ends_early_says_how_far_back_it_went(store, monkeypatch):
    add_drive(store)
    add_drive(store, day=1)
    monkeypatch.setattr(passings, "MOST_FOUND", 1)
    monkeypatch.setattr(passings, "TRIPS_AT_A_TIME", 1)
    answer = find_passings(store, LOCAL_MANAGER, point(500))
    assert (len(answer.table), answer.searched_from) == (1, pytest.approx(START, abs=2))


def test_the_screen_answers_a_complaint():
    store = open_store()
    add_roads(store)
    add_drive(store, kmh=72)
    screen = Screen("search", street="mill")
    assert "1 over the limit" in screen.text
    assert screen.app.dataframe[0].value[["Limit", "Limit is"]].to_numpy().tolist() == [["50 km/h", "posted"]]


def test_a_trip_that_is_still_under_way_does_not_read_as_nobody_having_passed():
    store = open_store()
    add_roads(store)
    add_drive(store, day=-1)
    van, recording = add_device(store, LOCAL_MANAGER, "Van"), Recording(MONDAY, drive((0, 0), (3000, 0)))
    senders.deliver(store, senders.owntracks(senders.as_sent(recording), van.token), START + 300)
    follow_trips(store)
    text = Screen("search", street="mill", day=str(MONDAY.date())).text
    assert "1 trip still under way**: Van" in text.replace(WORD_JOINER, "")
    assert "No trip was under way" not in text
    assert not find_passings(store, LOCAL_MANAGER, Named("Mill"), START - 600, START - 60).still_driving
    set_paused(store, LOCAL_MANAGER, van.id, True)
    assert not find_passings(store, LOCAL_MANAGER, Named("Mill")).still_driving


def test_an_average_between_sparse_fixes_is_no_proof_of_speeding():
    store = open_store()
    add_roads(store)
    fixes = drive((0, 0), (3000, 0), kmh=72, every_s=30)
    add(store, Recording(MONDAY, replace(fixes, speed=fixes.speed * np.nan)))
    screen = Screen("search")
    screen.app.text_input[0].set_value("mill").run()
    assert "1 possibly over the limit" in screen.text
