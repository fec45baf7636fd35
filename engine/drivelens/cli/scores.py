"""`drivelens scores`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from drivelens.cli.handouts import First, Last, days_between, doubted_trips
from drivelens.cli.terminal import printable
from drivelens.environment import collect_garbage_seldom
from drivelens.wording import counted

if TYPE_CHECKING:
    from drivelens.services.scoring.scores import Fleet


NO_DRIVERS = "No drivers yet. Add trips with: drivelens import FILE --driver NAME"


def scores(
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, always in metric units.")] = False,
    first: First = None,
    last: Last = None,
    policy: Annotated[Path | None, typer.Option(help="Use the policy in this TOML file. Nothing is saved.")] = None,
    out: Annotated[Path | None, typer.Option(help="Write a .csv, .csv.gz, .parquet or .xlsx file.")] = None,
) -> None:
    """List every driver's score. By default, it covers the four weeks up to the newest trip."""
    collect_garbage_seldom()
    from drivelens.scoring import load_policy
    from drivelens.services import LOCAL_MANAGER, open_store
    from drivelens.services.scoring.scores import fleet_scores

    days = days_between(first, last)
    fleet = fleet_scores(open_store(), LOCAL_MANAGER, days, load_policy(policy) if policy else None)
    left_out = _left_out(fleet)
    if out:
        _write(fleet, out)
    elif as_json:
        typer.echo(json.dumps(_as_json(fleet), indent=2))
    else:
        typer.echo("\n".join([*_ranking(fleet), *left_out]) or NO_DRIVERS)
    if left_out and (out or as_json):
        typer.echo("\n".join(left_out), err=True)


def _write(fleet: "Fleet", path: Path) -> None:
    from drivelens.files import replacing
    from drivelens.handouts.exports import scores_table
    from drivelens.handouts.tables import writer_for

    content = writer_for(path.name, "Scores")(scores_table(fleet))
    with replacing(path) as draft:
        draft.write_bytes(content)
    typer.echo(printable(f"Wrote {counted(len(fleet.drivers), 'score')} to {path}."))


def _as_json(fleet: "Fleet") -> dict[str, Any]:
    from drivelens.handouts.exports import scores_table
    from drivelens.wording import METRIC

    table = scores_table(fleet, METRIC).drop(columns=["first_day", "last_day"])
    table = table.assign(**{name: fleet.drivers[name].to_numpy() for name in ("not_measurable", "ranked_without")})
    days = {"first_day": fleet.period.first.isoformat(), "last_day": fleet.period.last.isoformat()}
    return days | {"time_zone": str(fleet.period.zone), "drivers": json.loads(table.to_json(orient="records"))}


def _ranking(fleet: "Fleet") -> list[str]:
    from rich.cells import cell_len

    from drivelens.scoring.display import units_of
    from drivelens.scoring.rankings import FULL, RANKINGS

    if fleet.drivers.empty:
        return []
    units = units_of(fleet.driving.policy)
    rows = [("Rank", "Driver", "Score", "Distance", "Time speeding", "Limits checked", "Most points lost to", "Note")]
    drivers = fleet.drivers.astype(object).where(fleet.drivers.notna(), None).to_dict("records")
    for driver in drivers:
        rows.append(
            (
                str(driver["rank"] or "–"),
                printable(driver["name"]),
                "–" if driver["score"] is None else f"{driver['score']:.0f}",
                units.distance(driver["distance_m"]),
                "–" if driver["speeding_plain_rate"] is None else f"{driver['speeding_plain_rate']:.1f}%",
                f"{driver['limit_checked']:.0%}" if driver["trips"] else "–",
                (driver["worst"] or "–").replace("_", " "),
                _note(driver),
            )
        )
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    lines = [
        "  ".join(cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True))
        for row in rows
    ]
    if (fleet.drivers["ranking"] != FULL.name).any():
        titles = [f"{RANKINGS[one['ranking']].label}:" if one["rank"] else "Not ranked:" for one in drivers]
        for title in reversed(dict.fromkeys(titles)):
            lines.insert(1 + titles.index(title), title)
    return [str(fleet.period), *map(str.rstrip, lines)]


def _left_out(fleet: "Fleet") -> list[str]:
    """Or someone who has just imported trips would wonder where they went."""
    from drivelens.services import LOCAL_MANAGER, open_store
    from drivelens.services.reanalysis import outdated_trips
    from drivelens.services.scoring.other_days import other_days
    from drivelens.services.scoring.scores import EVERYTHING
    from drivelens.services.trips import Queue, TripSearch, count_trips

    store, lines = open_store(), doubted_trips()
    if unassigned := count_trips(store, LOCAL_MANAGER, TripSearch(queue=Queue.UNASSIGNED)):
        lines.append(
            f"{counted(unassigned, 'trip')} with no driver. To assign drivers, run `drivelens serve` and open Manage."
        )
    if other := other_days(store, LOCAL_MANAGER, EVERYTHING, fleet.period):
        absent = f", and {counted(other.absent_drivers, 'driver')} drove only on other days" * bool(
            other.absent_drivers
        )
        days = f"--from {other.latest.first} --to {other.latest.last}"
        lines.append(f"Left out: {counted(other.trips, 'trip')} outside these days{absent}. Try {days}")
    if outdated := outdated_trips(store):
        lines.append(f"{counted(outdated, 'trip')} must be analysed again: run `drivelens reanalyze`.")
    return lines


def _note(driver: dict[Any, Any]) -> str:
    from drivelens.scoring.rankings import RANKINGS

    notes = [
        driver["urgent_events"] and counted(driver["urgent_events"], "possible collision"),
        driver["standing"] == "not measurable" and "harsh events not measurable",
        driver["standing"] in ("too little driving", "no trips") and driver["standing"],
        driver["rank"] is None and driver["ranking"] != "full" and RANKINGS[driver["ranking"]].label.lower(),
        driver["ranked_without"] and f"too little data on {', '.join(driver['ranked_without'])}",
        driver["trips"] and not driver["limit_checked"] and "speed limits not checked",
        driver["gps_only"] and "GPS only",
        driver["ranked_as"] is not None and "ranked lower, as the data shows less",
        driver["trend"] and ("improved" if driver["trend"] > 0 else "worsened"),
        (driver["simulated"] or driver["simulated_trips"]) and "simulated",
    ]
    return "; ".join(note for note in notes if note)
