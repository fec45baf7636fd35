"""Tokens with which other programs use the API. Only a hash of each is stored, so a token is shown once."""

import hashlib
import secrets
import time
from collections.abc import Collection

from pydantic import BaseModel
from sqlalchemy import Connection, select

from drivelens.errors import DriveLensError
from drivelens.services.staff.people import ids_by_key, is_still_manager, name_key
from drivelens.store import Store, Viewer
from drivelens.store.revoked import note_revoked
from drivelens.store.schema import drivers, settings
from drivelens.store.settings import get_setting, write_setting

PREFIX = "drivelens_"  # so that a token that has strayed into a file is recognised
MAX_NAME_LENGTH = 80
_KEYS = "api-token/"


class ApiToken(BaseModel):
    name: str
    driver_id: int | None  # it sees what this driver sees; None gives it the whole fleet
    may_upload: bool
    created_by: str
    created_at: float

    @property
    def viewer(self) -> Viewer:
        """It has a name of its own, so it never opens a private trip."""
        return Viewer(f"API token {self.name}", manager=self.driver_id is None, driver_id=self.driver_id)


def add_token(store: Store, viewer: Viewer, name: str, driver: str | None = None, may_upload: bool = False) -> str:
    """Returns the token itself, which cannot be recovered later."""
    viewer.require_manager()
    name, secret = " ".join(name.split()), new_secret()
    if not (0 < len(name) <= MAX_NAME_LENGTH and name.isprintable()):
        raise DriveLensError(f"Give the token a name of up to {MAX_NAME_LENGTH} characters.")
    with store.writing(changes=False) as connection:
        if _key_of_name(connection, name):
            raise DriveLensError(f"There is already a token called “{name}”.")
        driver_id = None if driver is None else ids_by_key(connection, drivers).get(name_key(driver))
        if driver is not None and driver_id is None:
            raise DriveLensError(f"There is no driver called “{driver}”.")
        token = ApiToken(
            name=name, driver_id=driver_id, may_upload=may_upload, created_by=viewer.name, created_at=time.time()
        )
        write_setting(connection, _key_of(secret), token.model_dump())
    return secret


def describe_tokens(store: Store, viewer: Viewer) -> list[tuple[ApiToken, str]]:
    """Each token, oldest first, with a sentence on what it may do."""
    viewer.require_manager()
    with store.reading() as connection:
        tokens = sorted(_by_key(connection).values(), key=lambda token: token.created_at)
        names = {row.id: row.name for row in connection.execute(select(drivers.c.id, drivers.c.name))}

    def rights(token: ApiToken) -> str:
        whom = "the whole fleet" if token.driver_id is None else names.get(token.driver_id)
        return f"Sees {whom}{', and uploads' * token.may_upload}." if whom else "Ended, since its driver was deleted."

    return [(token, rights(token)) for token in tokens]


def revoke_token(store: Store, viewer: Viewer, name: str) -> None:
    viewer.require_manager()
    with store.writing(changes=False) as connection:
        if (key := _key_of_name(connection, name)) is None:
            raise DriveLensError(f"There is no token called “{name}”.")
        write_setting(connection, key, None)
        note_revoked(store, [key.removeprefix(_KEYS)])


def forget_tokens(connection: Connection, hashes: Collection[str]) -> None:
    for key in _by_key(connection):
        if key.removeprefix(_KEYS) in hashes:
            write_setting(connection, key, None)


def find_token(store: Store, secret: str, managers: Collection[str] | None) -> ApiToken | None:
    """None if it is unknown or revoked, or its driver is deleted, or its maker is no longer one of the `managers`.

    Without sign-in there is no list of managers.
    """
    if (saved := get_setting(store, _key_of(secret))) is None:
        return None
    token = ApiToken.model_validate(saved)
    if not is_still_manager(token.created_by, managers):
        return None
    if token.driver_id is None:
        return token
    with store.reading() as connection:
        return token if connection.scalar(select(drivers.c.id).where(drivers.c.id == token.driver_id)) else None


def new_secret() -> str:
    return PREFIX + secrets.token_urlsafe()


def hash_of_secret(secret: str) -> str:
    """A quick hash is enough, since a token is 256 random bits."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _key_of(secret: str) -> str:
    return _KEYS + hash_of_secret(secret)


def _by_key(connection: Connection) -> dict[str, ApiToken]:
    rows = connection.execute(select(settings).where(settings.c.key.startswith(_KEYS)))
    return {row.key: ApiToken.model_validate(row.value) for row in rows}


def _key_of_name(connection: Connection, name: str) -> str | None:
    return next((key for key, token in _by_key(connection).items() if name_key(token.name) == name_key(name)), None)
