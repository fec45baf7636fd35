"""`drivelens export` and `drivelens report`."""

from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from drivelens.cli import terminal
from drivelens.errors import DriveLensError
from drivelens.files import replacing
from drivelens.wording import counted

if TYPE_CHECKING:
    from drivelens.services.scoring.scores import Selection

First = Annotated[datetime | None, typer.Option("--from", formats=["%Y-%m-%d"], help="The first day.")]
Last = Annotated[datetime | None, typer.Option("--to", formats=["%Y-%m-%d"], help="The last day, which is included.")]


class Table(StrEnum):
    TRIPS = "trips"
    EVENTS = "events"
    SCORES = "scores"
    REVIEWS = "reviews"


def export(
    table: Annotated[Table, typer.Argument(help="What to write.")],
    out: Annotated[Path, typer.Option(help="A .csv, .csv.gz, .parquet or .xlsx file.")],
    first: First = None,
    last: Last = None,
) -> None:
    """Write trips, events, scores or reviews to a file. Without --from and --to, it covers every day."""
    from drivelens.handouts import exports
    from drivelens.handouts.tables import writer_for
    from drivelens.services import LOCAL_MANAGER, open_store
    from drivelens.services.scoring.scores import fleet_scores, open_ended

    write, store = writer_for(out.name, table.capitalize()), open_store()
    days = days_between(first, last)
    if table is Table.REVIEWS:
        rows = exports.reviews_table(store, LOCAL_MANAGER, days)
    else:
        fleet = fleet_scores(store, LOCAL_MANAGER, open_ended(store, LOCAL_MANAGER, days))
        make = exports.trips_table if table is Table.TRIPS else exports.events_table
        rows = exports.scores_table(fleet) if table is Table.SCORES else make(store, LOCAL_MANAGER, fleet)
    _save(out, write(rows), counted(len(rows), table.removesuffix("s")))
    if table is not Table.REVIEWS:
        for line in doubted_trips():
            typer.echo(line, err=True)


def report(
    out: Annotated[Path, typer.Option(help="The .html file to write. Open it in a browser to print it.")],
    month: Annotated[
        datetime | None, typer.Option(formats=["%Y-%m"], help="The month to report on, such as 2026-03.")
    ] = None,
    first: First = None,
    last: Last = None,
    driver: Annotated[str | None, typer.Option(help="Write this driver's own report instead.")] = None,
) -> None:
    """Write the fleet's printable report, by default for the latest finished month that has trips."""
    from drivelens.handouts.driver_report import driver_report, printable
    from drivelens.handouts.fleet_report import fleet_report, month_of
    from drivelens.services import LOCAL_MANAGER, open_store
    from drivelens.services.scoring.scores import open_ended

    if out.suffix.lower() not in (".html", ".htm"):
        raise DriveLensError(f"{out.name} must end in .html. For a PDF, print that file from a browser.")
    if month and (first or last):
        raise DriveLensError("Give either --month, or --from and --to.")
    store, driver_id = open_store(), None if driver is None else _id_of(driver)
    if first or last:
        days = open_ended(store, LOCAL_MANAGER, days_between(first, last))
    else:
        days = month_of(store, LOCAL_MANAGER, month.date() if month else None, driver_id)
    if driver_id is None:
        page = fleet_report(store, LOCAL_MANAGER, days)
    else:
        page = printable(driver_report(store, LOCAL_MANAGER, driver_id, days))
    _save(out, page, f"the report for {days.first} to {days.last}")


def days_between(first: datetime | None, last: datetime | None) -> "Selection":
    from drivelens.services.scoring.scores import Selection, check_days

    days = Selection(first.date() if first else None, last.date() if last else None)
    check_days(days)
    return days


def doubted_trips() -> list[str]:
    """A line about the trips that count nowhere until a manager decides, if there are any."""
    from drivelens.services import LOCAL_MANAGER, open_store
    from drivelens.services.trips import Queue, TripSearch, count_trips

    doubted = count_trips(open_store(), LOCAL_MANAGER, TripSearch(queue=Queue.MAYBE_NOT_DRIVEN))
    advice = "To decide, run `drivelens serve` and open Manage."
    return [f"Left out: {counted(doubted, 'trip')} that may not have been driven. {advice}"] if doubted else []


def _id_of(driver: str) -> int:
    from drivelens.services import LOCAL_MANAGER, open_store
    from drivelens.services.staff.people import list_drivers, name_key

    drivers = list_drivers(open_store(), LOCAL_MANAGER)
    if (found := drivers["id"][drivers["name"].map(name_key) == name_key(driver)]).empty:
        raise DriveLensError(f"There is no driver called {driver}. `drivelens scores` lists them all.")
    return int(found.iloc[0])


def _save(path: Path, content: bytes, what: str) -> None:
    from drivelens.services import open_store
    from drivelens.services.reanalysis import outdated_trips

    with replacing(path) as draft:
        draft.write_bytes(content)
    typer.echo(terminal.printable(f"Wrote {what} to {path}."))
    if outdated := outdated_trips(open_store()):
        typer.echo(f"{counted(outdated, 'trip')} must be analysed again: run `drivelens reanalyze`.", err=True)
