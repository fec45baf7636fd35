"""Keeping, choosing and deleting destination models. They show where people live, so only managers may reach them.

Each is kept with the trips that it learned from, and erased when one of those goes out of view.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from sqlalchemy import Connection, delete, func, insert, select, update

from drivelens.errors import DriveLensError
from drivelens.learning.model_files import ModelFile, model_from_bytes
from drivelens.services.learning.models import KeptModel
from drivelens.services.staff.people import name_key
from drivelens.store.database import Store, batches
from drivelens.store.schema import destination_model_trips as learned
from drivelens.store.schema import destination_models as models
from drivelens.store.schema import trips
from drivelens.store.settings import read_setting, write_setting
from drivelens.store.viewer import Viewer, scorable

CHOSEN = "destination_model"  # the setting that holds the id of the model in use, unless that is the newest
_GONE = "That destination model has been deleted, or erased to protect privacy."
_USABLE = models.c.content.is_not(None)


@dataclass(frozen=True)
class ModelInUse:
    file: ModelFile | None  # None once it is retired
    retired_reason: str | None


def model_in_use(store: Store, viewer: Viewer) -> ModelInUse | None:
    viewer.require_manager()
    with store.reading() as connection:
        chosen = _id_in_use(connection)
        reason = connection.scalar(select(models.c.retired_reason).where(models.c.id == chosen))
    if chosen is None:
        return None
    return ModelInUse(None if reason else open_model(store, viewer, str(chosen)), reason)


def kept_models(store: Store, viewer: Viewer) -> list[KeptModel]:
    """Newest first, without the retired ones."""
    viewer.require_manager()
    with store.reading() as connection:
        chosen = _id_in_use(connection)
        rows = connection.execute(select(models.c.id, models.c.created_at).where(_USABLE).order_by(models.c.id.desc()))
        return [KeptModel(str(row.id), row.created_at, row.id == chosen) for row in rows]


def open_model(store: Store, viewer: Viewer, model_id: str) -> ModelFile:
    viewer.require_manager()
    with store.reading() as connection:
        created_at = _require_usable(connection, int(model_id))
    return _open(store, int(model_id), created_at)


def use_model(store: Store, viewer: Viewer, model_id: str) -> None:
    viewer.require_manager()
    with store.writing(changes=False) as connection:
        _require_usable(connection, int(model_id))
        _choose(connection, int(model_id))


def delete_model(store: Store, viewer: Viewer, model_id: str) -> None:
    """If it is in use, the newest of the others takes its place."""
    viewer.require_manager()
    with store.writing(changes=False) as connection:
        connection.execute(delete(models).where((models.c.id == int(model_id)) | ~_USABLE))
    store.erase_log()


def keep_and_use(store: Store, viewer: Viewer, model: ModelFile, source: str, trip_ids: Sequence[int]) -> None:
    """Puts a new model in use, tied to the trips that it learned from. The earlier ones are kept."""
    viewer.require_manager()
    row = {"created_at": time.time(), "source": source, "content": model.to_bytes()}
    with store.writing(changes=False) as connection:
        for batch in batches(trip_ids):
            if connection.scalar(select(func.count()).where(trips.c.id.in_(batch), scorable(viewer))) != len(batch):
                raise DriveLensError("A trip was deleted or made private while the model was learning: train it again.")
        same = select(models.c.id).where(models.c.content == row["content"])
        model_id = connection.scalar(same)
        if model_id is None:
            model_id = connection.execute(insert(models).values(row).returning(models.c.id)).scalar_one()
            for batch in batches(trip_ids):
                connection.execute(insert(learned), [{"model_id": model_id, "trip_id": trip_id} for trip_id in batch])
        _choose(connection, model_id)


def retire_models(connection: Connection, trip_ids: Sequence[int], reason: str) -> None:
    """Erases the models that learned from any of these trips. Call it in the transaction that hides or deletes them."""
    taught = connection.scalars(select(learned.c.model_id).where(learned.c.trip_id.in_(trip_ids)).distinct())
    _retire(connection, list(taught), reason)


def retire_model_naming(store: Store, connection: Connection, driver: str, reason: str) -> None:
    """For a driver who is being deleted: a model may know them from a file, or from trips since given to others."""
    for row in connection.execute(select(models.c.id, models.c.created_at).where(_USABLE)).all():
        if name_key(driver) in map(name_key, _open(store, row.id, row.created_at).settings["drivers"]):
            _retire(connection, [row.id], reason)


def _retire(connection: Connection, model_ids: list[int], reason: str) -> None:
    if model_ids:
        connection.execute(update(models).where(models.c.id.in_(model_ids)).values(content=None, retired_reason=reason))
        connection.execute(delete(learned).where(learned.c.model_id.in_(model_ids)))


def _id_in_use(connection: Connection) -> int | None:
    """The chosen one or else the newest, even if it is retired, so that the page can say why."""
    chosen = models.c.id == read_setting(connection, CHOSEN, 0)
    model_id: int | None = connection.scalar(select(models.c.id).order_by(chosen.desc(), models.c.id.desc()).limit(1))
    return model_id


def _choose(connection: Connection, model_id: int) -> None:
    connection.execute(delete(models).where(~_USABLE))
    newest = connection.scalar(select(func.max(models.c.id)))
    write_setting(connection, CHOSEN, None if model_id == newest else model_id)


def _require_usable(connection: Connection, model_id: int) -> float:
    """Returns when it was made."""
    created_at: float | None = connection.scalar(select(models.c.created_at).where(models.c.id == model_id, _USABLE))
    if created_at is None:
        raise DriveLensError(_GONE)
    return created_at


@lru_cache(maxsize=2)
def _open(store: Store, model_id: int, created_at: float) -> ModelFile:
    """The time is part of the key, because a restored backup can bring an id back."""
    with store.reading() as connection:
        content = connection.scalar(select(models.c.content).where(models.c.id == model_id))
    if content is None:
        raise DriveLensError(_GONE)
    return model_from_bytes(content, "The stored destination model", "destination")
