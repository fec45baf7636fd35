"""The files that a person has given a page to try or to train on, held so that a reload does not lose them.

They lie among the jobs' folders, which are cleared away after a day, and never join the fleet's trips.
"""

import shutil
import uuid
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ValidationError

from drivelens.errors import DriveLensError
from drivelens.files import replacing
from drivelens.jobs.runner import save_upload
from drivelens.services.upload_tray import tray_folder
from drivelens.store import Store, Viewer


class Held(BaseModel):
    paths: list[Path]  # no later upload has the same, so they can key a cache
    answers: dict[str, str] = {}  # to the questions about them, by topic


class Holder:
    """One person's files for one purpose, such as an uploader's key."""

    def __init__(self, store: Store, viewer: Viewer, purpose: str) -> None:
        self._folder = tray_folder(store, (viewer, purpose))
        self._list = self._folder / "held.json"

    def held(self) -> Held | None:
        with suppress(FileNotFoundError, ValidationError):
            held = Held.model_validate_json(self._list.read_bytes())
            if held.paths and all(path.exists() for path in held.paths):
                return held
        return None

    def hold(self, files: Iterable[tuple[str, bytes | memoryview]]) -> None:
        """In place of the earlier ones."""
        self.clear()
        try:
            if paths := [save_upload(self._folder / uuid.uuid4().hex, *file) for file in files]:
                self.save(Held(paths=paths))
        except OSError as error:
            self.clear()
            raise DriveLensError(f"The files could not be saved: {error.strerror}.") from error

    def save(self, held: Held) -> None:
        with replacing(self._list) as draft:
            draft.write_text(held.model_dump_json(), encoding="utf-8")

    def clear(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
