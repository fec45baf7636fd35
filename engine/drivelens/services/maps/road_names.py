"""Street and zone names for trips and events. A private trip gives none, except to its own driver."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from sqlalchemy import select

from drivelens.store.database import Store, batches
from drivelens.store.passages import streets_at
from drivelens.store.schema import passages, trips
from drivelens.store.viewer import Viewer, visible


def with_streets(store: Store, viewer: Viewer, events: pd.DataFrame, start_s: float = 0.0) -> pd.DataFrame:
    """An event table with a `street` column. `start_s` is what its clock reads when each trip starts."""
    trip_ids, seconds = events["trip_id"].to_numpy(np.int64), events["peak_s"].to_numpy(float) - start_s
    with store.reading() as connection:
        streets = streets_at(connection, trip_ids, seconds, visible(viewer))
    placed = events["latitude"].notna().tolist()  # long driving, for one, happens on no one street
    streets = [street if has_place else None for street, has_place in zip(streets, placed, strict=True)]
    return events.assign(street=pd.Series(streets, events.index, dtype=object))


def trip_ends(store: Store, viewer: Viewer, trip_ids: Sequence[int]) -> pd.DataFrame:
    """The `origin` and `destination` of each trip, by id. They are empty where there is no name."""
    query = (
        select(trips.c.id, passages.c.origin, passages.c.destination).join_from(trips, passages).where(visible(viewer))
    )
    with store.reading() as connection:
        rows = [row for batch in batches(trip_ids) for row in connection.execute(query.where(trips.c.id.in_(batch)))]
    ends = pd.DataFrame(rows, columns=["id", "origin", "destination"]).set_index("id")
    return ends.reindex(list(trip_ids), fill_value="")
