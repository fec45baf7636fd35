"""The driver or vehicle that a file gave to stored samples that had none, so that undoing it takes the name back."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from sqlalchemy import Connection, select, update

from drivelens.services.drives.deriving import Derivation, DerivedTrip
from drivelens.services.drives.entries import Entry
from drivelens.store.rows import Row
from drivelens.store.schema import imports, trips

KEY = "lent_names"  # in the stored receipt: the id of a trip, "driver" or "vehicle", and the id of that name


def record_lent_names(
    connection: Connection, derivations: Sequence[Derivation], import_ids: Mapping[int | None, int]
) -> None:
    """After the derivations are written."""
    lent = defaultdict(list)
    for lender, trip, what in (loan for derivation in derivations for loan in _loans(derivation)):
        name_id = connection.scalar(select(trips.c[f"{what}_id"]).where(trips.c.id == trip.trip_id))
        lent[import_ids[lender.file]].append((trip.trip_id, what, name_id))
    for import_id, names in lent.items():
        receipt = connection.execute(select(imports.c.receipt).where(imports.c.id == import_id)).scalar_one()
        connection.execute(update(imports).where(imports.c.id == import_id).values(receipt=receipt | {KEY: names}))


def _loans(derivation: Derivation) -> Iterator[tuple[Entry, DerivedTrip, str]]:
    stored = defaultdict(list)
    for entry, _, trip in derivation.parts:
        if trip and not entry.piece:
            stored[trip].append(entry)
    for trip, entries in stored.items():
        for what in ("driver", "vehicle"):
            lender = next((entry for entry in trip.sources if entry.piece and getattr(entry, what)), None)
            if lender and not any(getattr(entry, what) for entry in entries):
                yield lender, trip, what


def take_back_names(connection: Connection, receipt: Row) -> None:
    """A trip that has been reassigned since stays as it is."""
    for trip_id, what, name_id in receipt.get(KEY, []):
        column = trips.c[f"{what}_id"]
        connection.execute(update(trips).where(trips.c.id == trip_id, column == name_id).values({column: None}))
