"""The half of an import that writes to the database: one transaction, so a file is wholly in or wholly out.

What the files add is worked out and analysed first, while others can write. If they change any of the trips that this
was worked out from, it is worked out again.
"""

from collections.abc import Callable, Sequence

from sqlalchemy import Connection

from drivelens.errors import DriveLensError
from drivelens.progress import Progress, quietly
from drivelens.services.import_outcome import Imported
from drivelens.services.importing.planning import Importer, Plan, require_samples
from drivelens.services.importing.recognising import mend
from drivelens.services.importing.replacing import assign_as_before, assignments_of, make_room
from drivelens.services.importing.staging import StagedFile, analyze_ahead
from drivelens.store.atlas import stored_atlas
from drivelens.store.database import Store
from drivelens.store.sample_folder import settle
from drivelens.store.viewer import Viewer

__all__ = ["Imported", "Importer", "commit", "commit_together"]

TRIES = 3  # after this many, other writers wait while an import is worked out

Alongside = Callable[[Connection], None]


def commit(
    store: Store,
    viewer: Viewer,
    staged: StagedFile,
    driver: str | None,
    vehicle: str | None,
    replacing: int | None = None,
) -> Imported:
    """`replacing` is the import of an earlier reading of the file. It stays unless this one is stored whole."""
    importer = Importer(store, viewer, driver, vehicle)
    try:
        return _replace(importer, staged, replacing) if replacing else commit_together(importer, [staged])[0]
    except BaseException:
        settle(store, staged.sample_files)
        raise


def commit_together(
    importer: Importer,
    files: Sequence[StagedFile],
    progress: Progress = quietly,
    spread: bool = False,
    alongside: Alongside | None = None,
) -> list[Imported]:
    """All of them or none, so that a drive in many files is analysed once. If it fails, their samples stay pending.

    With `spread`, many trips are analysed on every core. `alongside` writes more in the same transaction.
    """
    store = importer.store
    require_samples(store, files)
    mended = mend(store, importer.viewer, files)
    for _ in range(TRIES):
        version = store.version()
        try:
            with store.reading() as connection:
                plan = Plan(connection, importer, files)
            plan.work_out(progress, spread)
        except DriveLensError:
            if store.version() == version:
                raise
            continue  # samples were deleted while they were being read
        with store.writing(changes=False) as connection:
            if store.version() == version or plan.holds(connection):
                outcomes = _write(plan, connection, alongside)
                break
    else:
        with store.writing(changes=False) as connection:
            plan = Plan(connection, importer, files)
            plan.work_out(progress, spread)
            outcomes = _write(plan, connection, alongside)
    plan.tidy_up()
    return [one.model_copy(update={"mended_trips": count}) for one, count in zip(outcomes, mended, strict=True)]


def _write(plan: Plan, connection: Connection, alongside: Alongside | None = None) -> list[Imported]:
    if alongside:
        alongside(connection)
    return plan.write(connection)


def _replace(importer: Importer, staged: StagedFile, import_id: int) -> Imported:
    store, viewer = importer.store, importer.viewer
    analyze_ahead(staged, stored_atlas(store))
    with store.writing(changes=False) as connection:
        before = assignments_of(connection, import_id)
        names = make_room(store, connection, viewer, import_id)
        named = Importer(store, viewer, names.get("driver", importer.driver), names.get("vehicle", importer.vehicle))
        plan = Plan(connection, named, [staged])
        plan.work_out()
        (imported,) = _write(plan, connection)
        if imported.left_out_trips or not (imported.new_trips or imported.extended_trips or imported.known_trips):
            problem = "overlaps another driver's trips" if imported.left_out_trips else "shows no trip"
            raise DriveLensError(f"Read in that way, {staged.receipt.file} {problem}.")
        assign_as_before(connection, before, imported.import_id, names)
    plan.tidy_up()
    return imported
