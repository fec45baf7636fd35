"""Loading drivers, vehicles, groups and shifts from a spreadsheet. It adds and changes, and never deletes anyone."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from sqlalchemy import Connection, Table, select, update

from drivelens.errors import DriveLensError
from drivelens.ingest.staff_list import StaffList, read_staff_list
from drivelens.roster import Hours, Roster
from drivelens.services.staff.people import add_named, checked_name, ids_by_key, name_key
from drivelens.services.staff.rosters import named_rosters
from drivelens.store.database import Store
from drivelens.store.rosters import write_roster
from drivelens.store.schema import drivers, groups, vehicles
from drivelens.store.viewer import Viewer

EXAMPLE = (
    "Driver,Group,Vehicle,Class,Days,From,Until\n"
    "Driver A,North depot,Van 1,van,,,\n"
    "Driver B,North depot,Cab 2,car,Mon-Fri,06:00,18:00\n"
    "Driver C,South depot,Cab 2,car,Mon-Fri,18:00,06:00\n"
)


class Change(NamedTuple):
    what: str
    name: str
    before: str
    after: str


def read_upload(file_name: str, content: bytes) -> StaffList:
    with TemporaryDirectory() as folder:
        (path := Path(folder) / f"The list{Path(file_name).suffix[:8]}").write_bytes(content)
        return read_staff_list(path)


def preview(store: Store, viewer: Viewer, listed: StaffList) -> list[Change]:
    """What `load` would do."""
    viewer.require_manager()
    with store.reading() as connection:
        return _Plan(connection, listed).changes


def load(store: Store, viewer: Viewer, listed: StaffList) -> int:
    """All or nothing. Returns the number of changes."""
    viewer.require_manager()
    with store.writing() as connection:
        plan = _Plan(connection, listed)
        plan.write(connection)
        return len(plan.changes)


def roster_in_words(roster: Roster[str]) -> str:
    shifts = [f"{driver} ({hours})" for driver, hours in roster.shifts]
    return "; ".join([*shifts, *([f"otherwise {roster.usual}" if shifts else roster.usual] if roster.usual else [])])


class _Names:
    """A table's names as they are stored, and new ones as the list first spells them."""

    def __init__(self, connection: Connection, table: Table) -> None:
        self.table, self.rows = table, {row.name: row for row in connection.execute(select(table))}
        self.by_id, self.ids = {row.id: name for name, row in self.rows.items()}, ids_by_key(connection, table)
        self.new: dict[str, str] = {}

    def spelled(self, name: str) -> str:
        if not name:
            return ""
        return self.by_id.get(self.ids.get(name_key(name))) or self.new.setdefault(name_key(name), checked_name(name))

    def id_of(self, name: str) -> int:
        return self.ids[name_key(name)]


@dataclass
class _Said:
    """One fact about each driver or vehicle. Rows may repeat it, but not contradict it."""

    clash: str
    facts: dict[str, str] = field(default_factory=dict)

    def add(self, name: str, fact: str) -> None:
        if name and fact and self.facts.setdefault(name, fact) != fact:
            raise DriveLensError(self.clash.format(name, self.facts[name], fact))

    def unlike(self, stored: Mapping[str, str]) -> dict[str, str]:
        return {name: fact for name, fact in self.facts.items() if stored.get(name) != fact}


class _Plan:
    def __init__(self, connection: Connection, listed: StaffList) -> None:
        self.names = self.drivers, self.vehicles, self.groups = [
            _Names(connection, table) for table in (drivers, vehicles, groups)
        ]
        group, kind = _Said("{} is in two groups: {} and {}."), _Said("{} has two classes: {} and {}.")
        usual = _Said("{} has two usual drivers: {} and {}. Give them days or hours, so that they become shifts.")
        shifts: dict[str, dict[tuple[str, Hours], None]] = defaultdict(dict)
        for row in listed.rows:
            driver, vehicle = self.drivers.spelled(row.driver), self.vehicles.spelled(row.vehicle)
            group.add(driver, self.groups.spelled(driver and row.group))
            kind.add(vehicle, row.vehicle_class)
            if row.hours:
                shifts[vehicle][driver, row.hours] = None
            else:
                usual.add(vehicle, driver)
        groups_now = {name: self.groups.by_id.get(row.group_id, "") for name, row in self.drivers.rows.items()}
        classes_now = {name: row.vehicle_class for name, row in self.vehicles.rows.items()}
        rosters_now = {self.vehicles.by_id[one]: roster for one, roster in named_rosters(connection).items()}
        self.group_of, self.class_of = group.unlike(groups_now), kind.unlike(classes_now)
        self.rosters: dict[str, Roster[str]] = {}
        for vehicle in dict.fromkeys([*usual.facts, *shifts]):
            roster = Roster(usual.facts.get(vehicle), list(shifts[vehicle]))
            roster.check(vehicle)
            if roster != rosters_now.get(vehicle):
                self.rosters[vehicle] = roster
        changes = [
            *(
                Change("Driven by", name, roster_in_words(rosters_now.get(name, Roster())), roster_in_words(roster))
                for name, roster in self.rosters.items()
            ),
            *(Change("Group", name, groups_now.get(name, ""), new) for name, new in self.group_of.items()),
            *(Change("Class", name, classes_now.get(name, ""), new) for name, new in self.class_of.items()),
            *(
                Change(f"New {names.table.name.removesuffix('s')}", name, "", "")
                for names in self.names
                for name in names.new.values()
            ),
        ]
        self.changes = sorted(changes, key=lambda change: not change.before)  # what is overwritten comes first

    def write(self, connection: Connection) -> None:
        for names in self.names:
            names.ids |= {key: add_named(connection, names.table, name) for key, name in names.new.items()}
        driver_id, vehicle_id = self.drivers.id_of, self.vehicles.id_of
        for name, group in self.group_of.items():
            connection.execute(update(drivers).filter_by(id=driver_id(name)).values(group_id=self.groups.id_of(group)))
        for name, kind in self.class_of.items():
            connection.execute(update(vehicles).filter_by(id=vehicle_id(name)).values(vehicle_class=kind))
        for name, roster in self.rosters.items():
            worked = [(driver_id(driver), hours) for driver, hours in roster.shifts]
            usual = driver_id(roster.usual) if roster.usual else None
            write_roster(connection, vehicle_id(name), Roster(usual, worked))
