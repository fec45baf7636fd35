from datetime import UTC, timedelta

import pytest
from sqlalchemy import update
from streamlit.testing.v1 import AppTest

from drivelens.roster import Hours, Roster
from drivelens.scoring.periods import Period
from drivelens.services import NotAllowed, manage, open_store
from drivelens.services.devices import add_device
from drivelens.services.staff import people, rosters
from drivelens.services.vehicles import vehicle_states, vehicle_use
from drivelens.store import schema
from tests.scoring.screens import Screen
from tests.store.stories import BOSS, MONDAY, add, drive, signed_in

FORTNIGHT = Period(MONDAY.date(), MONDAY.date() + timedelta(13), UTC)


def quiet(store):
    return vehicle_states(store, BOSS).query("quiet")["name"].tolist()


def test_a_vehicle_is_quiet_when_the_others_have_reported_for_days_without_it(store):
    add(store, [drive(day, vehicle=name) for day, name in ((0, "Silent"), (2, "Parked"), (4, "Busy"))])
    people.add_vehicle(store, BOSS, "New")
    assert quiet(store) == ["Silent"]
    days = (vehicle_states(store, BOSS)["reported_at"] - MONDAY.timestamp()) / 86_400
    assert days.round().fillna(-1).tolist() == [4, -1, 2, 0]
    with pytest.raises(NotAllowed):
        vehicle_states(store, signed_in(store, "Ann"))


def test_a_live_device_is_expected_to_report_until_now(store):
    add_device(store, BOSS, "Van 1")
    with store.writing() as connection:
        connection.execute(update(schema.devices).values(heard_at=MONDAY.timestamp()))
    assert quiet(store) == ["Van 1"]


def test_distance_and_drivers_leave_private_trips_out(store):
    for day, driver in enumerate(["Bo", "Ann", "Ann", None, "Secret"]):
        last = add(store, drive(day, vehicle="Van 1"), driver=driver).new_trips
    manage.set_private(store, BOSS, last, True)
    (use,) = vehicle_use(store, BOSS, FORTNIGHT).itertuples()
    assert (use.trips, use.unassigned, use.drivers) == (4, 1, "Ann, Bo")
    assert vehicle_states(store, BOSS)["reported_at"].item() < MONDAY.timestamp() + 3.1 * 86_400


def test_the_screen_warns_and_says_what_to_do_when_empty():
    assert "No vehicles yet" in Screen("vehicles").text
    add(open_store(), [drive(0, vehicle="Silent"), drive(4, vehicle="Busy")])
    assert "1 vehicle went quiet:** Silent" in Screen("fleet").text
    assert "went quiet" not in Screen("fleet", **{"from": str(MONDAY.date() + timedelta(2))}).text
    screen = Screen("vehicles")
    assert "1 vehicle went quiet:** Silent" in screen.text
    assert screen.app.dataframe[0].value["Drivers"].tolist() == ["1 trip with no driver"] * 2


def test_remove_takes_no_other_shift_when_a_second_tab_has_changed_the_list():
    def edit():
        from unittest.mock import patch

        from drivelens.services import LOCAL_MANAGER
        from pages.parts import context
        from pages.parts.manage.rosters import edit_roster

        with patch.object(context, "viewer_of_session", lambda: LOCAL_MANAGER):
            edit_roster(1)

    people.add_vehicle(store := open_store(), BOSS, "Cab")
    day, night = ("Ann", Hours(frozenset({0}), 360, 1080)), ("Bo", Hours(frozenset({0}), 1080, 360))
    rosters.set_roster(store, BOSS, 1, Roster("Ann", [day, night]))
    app = AppTest.from_function(edit, default_timeout=60).run()
    rosters.set_roster(store, BOSS, 1, changed := Roster("Bo", [night]))
    app.button[0].click().run()
    assert (rosters.list_rosters(store, BOSS)[1], app.selectbox[0].value) == (changed, "Bo")
    app.button[0].click().run()
    assert not rosters.list_rosters(store, BOSS)[1].shifts
