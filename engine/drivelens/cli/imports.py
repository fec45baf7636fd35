"""`drivelens import`."""

import sys
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from zoneinfo import ZoneInfo

import typer

from drivelens.cli.reading import with_reading_options
from drivelens.cli.terminal import printable, progress_bar
from drivelens.environment import collect_garbage_seldom
from drivelens.errors import DriveLensError
from drivelens.files import name_of
from drivelens.ingest import ReadOptions
from drivelens.units import KMH
from drivelens.wording import counted

if TYPE_CHECKING:
    from drivelens.services.import_outcome import Imported
    from drivelens.services.importing.uploads import FirstTrip


@with_reading_options
def import_logs(
    paths: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Trip logs, or folders of them.")],
    reading: ReadOptions,
    driver: Annotated[str | None, typer.Option(help="Who drove, unless a file names several drivers.")] = None,
    vehicle: Annotated[str | None, typer.Option(help="What was driven, unless a file names several vehicles.")] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Spread the work over the Dask cluster at this address.")
    ] = None,
) -> None:
    """Analyse trip logs and store them. Importing a file again changes nothing."""
    collect_garbage_seldom()
    from drivelens.services import LOCAL_MANAGER, open_store
    from drivelens.services.importing.bulk import files_in, import_files
    from drivelens.services.importing.uploads import first_trip
    from drivelens.services.retention import enforce_retention

    files, store, failed = files_in(paths), open_store(), False
    with progress_bar() as progress:
        for path, outcome in import_files(store, LOCAL_MANAGER, files, reading, driver, vehicle, scheduler, progress):
            if isinstance(outcome, DriveLensError):
                print(printable(str(outcome)), file=sys.stderr)
                failed = True
            else:
                first = (
                    first_trip(store, LOCAL_MANAGER, outcome.import_id)
                    if outcome.new_trips and outcome.import_id
                    else None
                )
                print(_report(path, outcome, first), flush=True)
    if expired := enforce_retention(store).trips:
        print(f"Deleted {counted(expired, 'trip')} older than the retention period.")
    raise typer.Exit(int(failed))


def _report(path: Path, imported: "Imported", first: "FirstTrip | None") -> str:
    counts = {"added": len(imported.new_trips), "extended": len(imported.extended_trips)}
    counts |= {"mended": imported.mended_trips, "already stored": imported.known_trips - imported.mended_trips}
    counts |= {"left out": imported.left_out_trips, "too old to keep": imported.expired_trips}
    found = ", ".join(f"{counted(count, 'trip')} {what}" for what, count in counts.items() if count > 0)
    remarks = [*_first_trip(first, not imported.receipt.date_assumed), *imported.receipt.remarks()]
    lines = [f"{name_of(path)}: {found or 'no trip found'}.", *remarks]
    return "\n  ".join(map(printable, lines))


def _first_trip(trip: "FirstTrip | None", dated: bool) -> list[str]:
    """A wrong zone, date order or unit shows here at a glance."""
    if trip is None:
        return []
    start = datetime.fromtimestamp(trip.started_at, ZoneInfo(trip.time_zone or "UTC"))
    fastest = f", top speed {trip.max_speed / KMH:.0f} km/h" if trip.max_speed else ""
    when = f"{start:%d %B %Y, %H:%M %Z}" if dated else "date unknown"
    return [f"First trip: {when}{fastest}."]
