"""Sessions that wait to be saved or discarded. They lie on disk, so a restart loses none.

Each has a folder among the jobs' folders, which are cleared away after a day.
"""

import shutil
import threading
import uuid
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from drivelens.attention.levels.calibration import Calibration
from drivelens.attention.watching.session import Session, Source
from drivelens.errors import DriveLensError
from drivelens.files import replacing
from drivelens.services.attention.sessions import save_session
from drivelens.services.staff.people import add_driver
from drivelens.store import Store, Viewer

_PREFIX = "unsaved-"
_FACTS, _SESSION, _LESSONS = "facts.json", "session.parquet", "lessons.parquet"
_deciding = threading.Lock()  # several pages may show a session, and only one may decide


class Unsaved(BaseModel):
    id: str = Field(default_factory=lambda: uuid.uuid4().hex)
    owner: Viewer
    source: Source
    driver_id: int | None
    started_at: float
    dated: bool = True  # otherwise the video held no time of its own, and `started_at` is that of the upload
    finished: bool = True  # otherwise it is what a camera had recorded so far
    fault: str = ""  # why a camera stopped, if nobody told it to

    def is_about(self, driver_id: int) -> bool:
        return driver_id in (self.driver_id, self.owner.driver_id)


def keep_unsaved(store: Store, unsaved: Unsaved, session: Session, lessons: Calibration) -> None:
    """`lessons` are a guest's, and go to whoever the session is saved to."""
    facts = unsaved.model_dump_json().encode()
    for name, content in (_SESSION, session.to_bytes()), (_LESSONS, lessons.to_bytes()), (_FACTS, facts):
        with replacing(_folder(store, unsaved) / name) as draft:
            draft.write_bytes(content)


def list_unsaved(store: Store, viewer: Viewer, source: Source) -> list[Unsaved]:
    """The viewer's own, newest first."""
    own = [unsaved for unsaved in _all(store) if (unsaved.owner, unsaved.source) == (viewer, source)]
    return sorted(own, key=lambda unsaved: unsaved.started_at, reverse=True)


def is_waiting(store: Store, unsaved: Unsaved) -> bool:
    return (_folder(store, unsaved) / _FACTS).exists()


def open_unsaved(store: Store, unsaved: Unsaved) -> tuple[Session, Calibration]:
    try:
        session, lessons = ((_folder(store, unsaved) / name).read_bytes() for name in (_SESSION, _LESSONS))
    except FileNotFoundError:
        raise DriveLensError("This session has already been saved or discarded. Look on the Saved tab.") from None
    return Session.from_bytes(session), Calibration.from_bytes(lessons)


def save_unsaved(
    store: Store, viewer: Viewer, unsaved: Unsaved, driver: int | str, started_at: float, trip_id: int | None
) -> int:
    """`driver` is an id, or a new driver's name."""
    with _deciding:
        session, lessons = open_unsaved(store, unsaved)
        driver_id = add_driver(store, viewer, driver) if isinstance(driver, str) else driver
        session_id = save_session(store, viewer, session, driver_id, started_at, trip_id, lessons)
        shutil.rmtree(_folder(store, unsaved), ignore_errors=True)
        return session_id


def discard_unsaved(store: Store, unsaved: Unsaved) -> None:
    with _deciding:
        shutil.rmtree(_folder(store, unsaved), ignore_errors=True)


def discard_unsaved_of(store: Store, driver_id: int) -> None:
    for unsaved in _all(store):
        if unsaved.is_about(driver_id):
            discard_unsaved(store, unsaved)


def _folder(store: Store, unsaved: Unsaved) -> Path:
    return store.home / "jobs" / f"{_PREFIX}{unsaved.id}"


def _all(store: Store) -> Iterator[Unsaved]:
    for path in list(store.home.glob(f"jobs/{_PREFIX}*/{_FACTS}")):
        with suppress(FileNotFoundError, ValidationError):  # just decided on, or damaged
            yield Unsaved.model_validate_json(path.read_bytes())
