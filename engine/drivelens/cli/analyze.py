"""`drivelens analyze`: one file's trips, events and scores, with nothing stored."""

import json
from pathlib import Path
from typing import Annotated

import typer

from drivelens.cli.reading import with_reading_options
from drivelens.environment import collect_garbage_seldom
from drivelens.ingest import ReadOptions


@with_reading_options
def analyze(
    file: Annotated[Path, typer.Argument(help="A trip log in any supported format.")],
    reading: ReadOptions,
    as_json: Annotated[bool, typer.Option("--json", help="Print everything as JSON.")] = False,
    signals: Annotated[Path | None, typer.Option(help="Write speed, acceleration and yaw rate to this CSV.")] = None,
    policy: Annotated[Path | None, typer.Option(help="A TOML file of thresholds and weights.")] = None,
    vehicle_class: Annotated[str, typer.Option(help="Whose thresholds apply: car, van or truck.")] = "car",
    extract: Annotated[Path | None, typer.Option("--map", help="An OpenStreetMap extract, for speed limits.")] = None,
) -> None:
    """Find a file's trips, events and scores. Stores nothing."""
    collect_garbage_seldom()
    from drivelens import report
    from drivelens.cli.terminal import write_table
    from drivelens.cli.trip_text import describe

    analysis = report.analyze(file, policy=policy, vehicle_class=vehicle_class, reading=reading, roads=extract)
    if signals:
        write_table(analysis.signals.round(4), signals)
    print(json.dumps(analysis.to_dict(), allow_nan=False) if as_json else describe(analysis))
