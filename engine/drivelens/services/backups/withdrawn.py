"""Access that was withdrawn after a backup was made stays withdrawn when that backup is restored."""

from sqlalchemy import Connection, select, update

from drivelens.services.api_tokens import forget_tokens
from drivelens.services.learning.destinations import retire_models
from drivelens.store.database import Store
from drivelens.store.deleted_privacy import Privacy, were_private, write_privacy
from drivelens.store.revoked import revoked_hashes
from drivelens.store.schema import devices, trip_parts, trips


def revoke_again(store: Store, connection: Connection) -> None:
    revoked = revoked_hashes(store)
    forget_tokens(connection, revoked)
    for token_hash in revoked.intersection(connection.scalars(select(devices.c.token_hash))):
        connection.execute(update(devices).where(devices.c.token_hash == token_hash).values(token_hash=None))


def hide_again(connection: Connection, private: Privacy) -> None:
    """Those that the backup does not hold will be private if they are imported again."""
    held = select(trip_parts.c.fingerprint, trips.c.id, trips.c.private).join_from(trip_parts, trips)
    absent = dict(private)
    for fingerprint, trip_id, is_private in connection.execute(held).all():
        absent.pop(fingerprint, None)
        if fingerprint in private and not is_private:
            retire_models(connection, [trip_id], "A trip that it learned from became private.")
            marks = {"private": True, "private_to": private[fingerprint], "privacy_requested": False}
            connection.execute(update(trips).where(trips.c.id == trip_id).values(marks))
    write_privacy(connection, were_private(connection) | absent)
