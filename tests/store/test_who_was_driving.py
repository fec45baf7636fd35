"""Usual drivers and shifts, the spreadsheet that sets them, and merging two spellings of a driver."""

from dataclasses import replace
from datetime import time

import pytest
import xlsxwriter

from drivelens.errors import DriveLensError
from drivelens.ingest.staff_list import read_staff_list
from drivelens.roster import EVERY_DAY, Hours, Roster
from drivelens.services import LOCAL_MANAGER, NotAllowed, manage, merging
from drivelens.services.deleting import delete_driver
from drivelens.services.scoring import coaching
from drivelens.services.staff import people, rosters, staff_lists
from drivelens.store import schema
from drivelens.store.trips import load_trip
from tests.store.stories import BOSS, add, drive, part, rows, save_session, signed_in

WORKDAYS = frozenset(range(5))
NIGHTS = Hours(WORKDAYS, 22 * 60, 6 * 60)


def drivers_of_trips(store):
    names = {row.id: row.name for row in rows(store, schema.drivers)}
    return [names.get(trip.driver_id) for trip in sorted(rows(store, schema.trips), key=lambda one: one.started_at)]


def in_tokyo(day, hour, **names):
    """At that local hour, which is nine ahead of UTC."""
    recording = drive(day + (hour - 9 - 8) / 24, vehicle="Van 1", **names)
    fixes = recording.fixes
    moved = {"latitude": fixes.latitude - fixes.latitude[0] + 35.7, "longitude": fixes.longitude - fixes.longitude[0]}
    return replace(recording, fixes=replace(fixes, latitude=moved["latitude"], longitude=moved["longitude"] + 139.7))


def set_roster(store, *arguments):
    rosters.set_roster(store, BOSS, people.add_vehicle(store, BOSS, "van 1"), Roster(*arguments))


def load(store, text):
    return staff_lists.load(store, BOSS, staff_lists.read_upload("list.csv", text.encode()))


def test_new_trips_go_to_the_shift_by_the_local_clock_or_else_to_the_usual_driver(store):
    set_roster(store, "Day", [("Night", NIGHTS)])
    add(store, [in_tokyo(0, 3), in_tokyo(0, 12), in_tokyo(0, 23), in_tokyo(5, 3), in_tokyo(5, 23)])
    add(store, in_tokyo(7, 23, driver="Named"))
    assert drivers_of_trips(store) == ["Day", "Day", "Night", "Night", "Day", "Named"]


def test_a_drive_in_two_files_stays_one_trip_of_the_usual_driver(store):
    set_roster(store, "Day")
    whole = drive(vehicle="Van 1")
    for piece in (part(whole, 0, 0.5), part(whole, 0.5, 1), whole):
        assert add(store, piece).left_out_trips == 0
    assert drivers_of_trips(store) == ["Day"]


def test_a_trip_at_an_unknown_time_goes_to_nobody_if_the_vehicle_has_shifts():
    assert Roster("Day").driver_at(None) == "Day"
    assert Roster("Day", [("Night", NIGHTS)]).driver_at(None) is None


def test_stored_trips_are_assigned_only_on_request_and_never_private_or_assigned_ones(store):
    _, private, taken = add(store, [drive(day, vehicle="Van 1") for day in range(3)]).new_trips
    manage.set_private(store, BOSS, [private], True)
    manage.reassign(store, BOSS, [taken], "Other")
    set_roster(store, "Day")
    assert (rosters.count_assignable(store, BOSS), drivers_of_trips(store)) == (1, [None, None, "Other"])
    assert (rosters.assign_by_roster(store, BOSS), drivers_of_trips(store)) == (1, ["Day", None, "Other"])
    with pytest.raises(NotAllowed):
        rosters.set_roster(store, signed_in(store, "Day"), 1, Roster())


def test_vehicles_that_were_used_as_drivers_need_no_assigning_tomorrow(store):
    add(store, drive(vehicle="Van 1"))
    manage.assign_by_vehicle(store, BOSS)
    add(store, drive(1, vehicle="Van 1"))
    assert drivers_of_trips(store) == ["Van 1", "Van 1"]
    delete_driver(store, BOSS, 1)
    assert rosters.list_rosters(store, BOSS) == {}


def test_shifts_may_touch_but_not_overlap_even_across_the_end_of_the_week():
    Roster(None, [("A", NIGHTS), ("B", Hours(EVERY_DAY, 6 * 60, 22 * 60))]).check("Van")
    with pytest.raises(DriveLensError, match="overlap: Sun 22:00–06:00 and Mon 05:00–09:00"):
        Roster(None, [("A", Hours(frozenset({6}), 22 * 60, 6 * 60)), ("B", Hours(frozenset({0}), 300, 540))]).check("V")


def test_a_spreadsheet_is_previewed_without_a_change_and_then_loaded_once(store):
    set_roster(store, "driver c")
    listed = staff_lists.read_upload("list.csv", staff_lists.EXAMPLE.encode())
    changes = staff_lists.preview(store, BOSS, listed)
    assert {("Driven by", "van 1", "driver c", "Driver A"), ("Class", "van 1", "car", "van")} == set(changes[:2])
    assert len(rows(store, schema.drivers)) == 1

    assert staff_lists.load(store, BOSS, listed) == len(changes)
    assert people.list_drivers(store, BOSS)["group"].tolist() == ["North depot", "North depot", "South depot"]
    cab = staff_lists.roster_in_words(rosters.list_rosters(store, BOSS)[2])
    assert cab == "Driver B (Mon–Fri 06:00–18:00); driver c (Mon–Fri 18:00–06:00)"
    assert staff_lists.preview(store, BOSS, listed) == []


@pytest.mark.parametrize(
    "text",
    [
        "Our staff\n\nDRIVER NAME;Registration;Days;Start;End;Phone\n;;;;;\nAnn Lee;007;weekdays;10 pm;6am;1\n",
        "First name,Last name,Van,Days,Shift\nAnn,Lee,007,Monday to Friday,22:00 - 06:00\n",
        'driver,vehicle,days,from,to\n Ann  Lee ,007,"Mon, Tues, We, Thurs and Fri",2200,6.00\n',
    ],
)
def test_a_list_reads_alike_however_it_is_typed(text):
    (row,) = staff_lists.read_upload("list.csv", text.encode()).rows
    assert (row.driver, row.vehicle, row.hours) == ("Ann Lee", "007", NIGHTS)


def test_a_workbook_s_sheets_and_times_are_read(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "staff.xlsx") as book:
        staff, shifts, clock = book.add_worksheet(), book.add_worksheet(), book.add_format({"num_format": "hh:mm"})
        staff.write_column(0, 0, ["Driver", "Ann", "Bo"])
        shifts.write_row(0, 0, ["Vehicle", "Driver", "From", "Until"])
        shifts.write_row(1, 0, [12, "Ann"])
        shifts.write_row(1, 2, [time(6, 30), time(0)], clock)
    found = [(row.driver, row.vehicle, row.hours) for row in read_staff_list(tmp_path / "staff.xlsx").rows]
    assert found == [("Ann", "", None), ("Bo", "", None), ("Ann", "12", Hours(EVERY_DAY, 390, 0))]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Driver,Vehicle\nAnn,Van\nBo,Van", "two usual drivers: Ann and Bo"),
        ("Driver,Group\nAnn,North\nann,South", "Ann is in two groups"),
        ("Driver,Vehicle,From,Until\nAnn,Van,9:00,5:00", "line 2: 9:00 to 5:00 could mean two things"),
        ("Driver,Vehicle,Shift\nAnn,Van,2-10pm", "2 to 10pm could mean two things"),
        ("Driver,Vehicle,From,Until\nAnn,Van,9am,5", "9am to 5 could mean two things"),
        ("Driver,Vehicle,From,Until\nAnn,Van,06:00,14:00\nBo,Van,13:00,22:00", "Two shifts of Van overlap"),
        ("Driver,Vehicle,From,Until\nAnn,Van,06:00,14:00\nBo,Van,25:00,", "line 3"),
        ("Driver,Vehicle,Days\nAnn,Van,Mon-Fry", "not a list of days"),
        ("Vehicle,Class\nVan,boat", "not car, van or truck"),
        ("Name,Depot\nAnn,North", "either Driver or Vehicle"),
        ("a,b\n1,2", "Driver or Vehicle"),
    ],
)
@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_a_list_that_is_unclear_is_refused_whole(store, text, message):
    with pytest.raises(DriveLensError, match=message):
        load(store, text + "\n")
    assert rows(store, schema.drivers) == rows(store, schema.vehicles) == []


def test_merging_keeps_everything_and_later_files_follow(store):
    whole = drive(vehicle="Van 1", driver="J. Smith")
    add(store, part(whole, 0, 0.6))
    add(store, drive(1, driver="Jo Smith"))
    set_roster(store, "J. Smith")
    save_session(store, 1, 1)
    coaching.add_coaching(store, BOSS, 1, "braking", "Talked", 1e9)

    merging.merge_drivers(store, BOSS, 1, 2)

    assert [row.driver_id for table in (schema.sessions, schema.coaching) for row in rows(store, table)] == [2, 2]
    assert rosters.list_rosters(store, BOSS)[1].usual == "Jo Smith"
    assert add(store, whole).extended_trips == [1]
    add(store, drive(2, driver="j. smith"))
    assert drivers_of_trips(store) == ["Jo Smith"] * 3
    merging.forget_spelling(store, BOSS, *merging.other_spellings(store, BOSS, 2))
    add(store, drive(3, driver="J. Smith"))
    assert drivers_of_trips(store)[-1] == "J. Smith"


def test_merging_opens_no_private_trip_to_anyone_new(store):
    ann, bo = signed_in(store, "Ann"), signed_in(store, "Bo")
    anns, cys = (add(store, drive(day), driver=name).new_trips[0] for day, name in enumerate(["Ann", "Cy"]))
    manage.set_private(store, BOSS, [anns, cys], True)
    people.edit_driver(store, BOSS, ann.driver_id, "Ann", None, None)
    with pytest.raises(DriveLensError, match="may be two people"):
        merging.merge_drivers(store, BOSS, ann.driver_id, bo.driver_id)

    merging.merge_drivers(store, BOSS, 3, bo.driver_id)
    people.edit_driver(store, LOCAL_MANAGER, bo.driver_id, "Bo B.", None, bo.name)
    for viewer in (bo, BOSS):
        with pytest.raises(NotAllowed):
            load_trip(store, viewer, cys)


def test_a_merged_driver_keeps_their_sign_in_and_private_trips(store):
    ann = signed_in(store, "Ann")
    manage.set_private(store, BOSS, add(store, drive(), driver="Ann").new_trips, True)
    merging.merge_drivers(store, BOSS, ann.driver_id, people.add_driver(store, BOSS, "Ann Lee"))
    assert load_trip(store, people.viewer_for(store, ann.name, []), 1).driver == "Ann Lee"
