"""The commands that look after the stored data."""

import os
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from drivelens.cli.terminal import printable, progress_bar
from drivelens.wording import counted

if TYPE_CHECKING:
    from drivelens.services.checking import Checked


def backup(file: Annotated[Path, typer.Argument(help="The zip file to write.")]) -> None:
    """Copy all stored data into one file. The dashboard can keep running."""
    from drivelens.services import LOCAL_MANAGER, open_store
    from drivelens.services.backups.making import back_up

    with progress_bar() as progress:
        count = back_up(open_store(), LOCAL_MANAGER, file, progress)
    print(printable(f"Backed up {counted(count, 'trip')} to {file}."))


def restore(
    file: Annotated[Path, typer.Argument(help="A file that `drivelens backup` wrote.")],
    replace: Annotated[
        bool, typer.Option("--replace", help="Delete the data that is stored now, even if it is damaged.")
    ] = False,
) -> None:
    """Bring back the data in a backup. It may come from either kind of database."""
    from drivelens.services import LOCAL_MANAGER, open_store
    from drivelens.services.backups import restoring

    with progress_bar() as progress:
        if replace:
            count = restoring.restore_anyhow(LOCAL_MANAGER, file, progress)
        else:
            count = restoring.restore(open_store(), LOCAL_MANAGER, file, progress=progress)
    print(printable(f"Restored {counted(count, 'trip')} from {file}."))
    print("Changes since that backup are undone. Under Manage, check who has access and which trips are private.")
    _say_damage(_checked())


def check() -> None:
    """Look for damage in the stored data. It says how to mend what it finds."""
    checked = _checked()
    if checked.sound:
        print(f"No damage found in the database, {counted(checked.sample_files, 'sample file')} or your models.")
    _say_damage(checked)
    raise typer.Exit(int(not checked.sound))


def _checked() -> "Checked":
    from drivelens.services import LOCAL_MANAGER, open_store
    from drivelens.services.checking import check_store

    with progress_bar() as progress:
        return check_store(open_store(), LOCAL_MANAGER, progress)


def _say_damage(checked: "Checked") -> None:
    from drivelens.services.checking import MEND_MODELS, MEND_REGIONS, MEND_SAMPLES

    lines = []
    if checked.imports:
        lines.append(
            f"The stored samples of {counted(checked.trip_count, 'trip')} are damaged or missing. They came from:"
        )
        for damaged in checked.imports:
            lines.append(damaged.file)
            lines += [f"  trip {trip.id}, {trip.date}, {trip.driver or 'no driver'}" for trip in damaged.trips]
        lines.append(MEND_SAMPLES)
    if checked.models:
        lines += ["These models are damaged or missing:", *checked.models, MEND_MODELS]
    if checked.regions:
        lines += ["These regions of roads are damaged:", *checked.regions, MEND_REGIONS]
    for line in lines:
        print(printable(line))


def link(
    driver: Annotated[str, typer.Argument(help="The driver's name.")],
    address: Annotated[str, typer.Argument(help="The e-mail address that they sign in with.")],
) -> None:
    """Give a driver a sign-in address. Unlike a change under Manage, this also opens their private trips to it."""
    from drivelens.services import LOCAL_MANAGER, open_store
    from drivelens.services.staff.people import link_driver

    link_driver(open_store(), LOCAL_MANAGER, driver, address)
    print(printable(f"{address} signs in as {driver}, and can open their private trips."))


def reanalyze() -> None:
    """Analyse every stored trip again. It uses the models now in use, and keeps the reviews."""
    from drivelens.services import LOCAL_MANAGER, open_store, reanalysis

    with progress_bar() as progress:
        count = reanalysis.reanalyze(open_store(), LOCAL_MANAGER, progress)
    print(f"Analysed {counted(count, 'trip')} again.")
    _say_damage(checked := _checked())
    raise typer.Exit(int(bool(checked.imports)))


def rebuild_sample_fleet() -> None:
    """For developers: rebuild the sample fleet. It is simulated from its seed, and analysed by the shipped models."""
    from drivelens.services.demo_fleet import rebuild_shipped_fleet

    with tempfile.TemporaryDirectory() as empty, progress_bar() as progress:
        os.environ["DRIVELENS_HOME"] = empty  # which holds no model of the user's own
        count, path = rebuild_shipped_fleet(progress)
    print(f"Wrote {counted(count, 'trip')} to {path}.")
