"""Reviewed trips in the plain trip format with a `label` column, which `drivelens events train` learns from."""

import io
from dataclasses import replace

import pandas as pd
import pyarrow as pa
from pyarrow import parquet
from sqlalchemy import func, select

from drivelens.analysis import EVENT_LABELS
from drivelens.services.scoring.reviews import JUSTIFIED, judge_trip, load_event
from drivelens.simulate.writers import trip_table
from drivelens.spans import Span
from drivelens.store import Store, Viewer
from drivelens.store.schema import reviews, trips
from drivelens.store.trips import load_trip
from drivelens.store.viewer import scorable

MAX_TRIPS = 200  # the most recently reviewed: hours of raw samples, and more than training needs

_SENSORS = [f"{sensor}_{axis}" for sensor in ("accel", "gyro", "mag") for axis in "xyz"]
_SCHEMA = pa.schema(
    [(name, pa.float64()) for name in ("time", "latitude", "longitude", "speed", *_SENSORS)]
    + [(name, pa.string()) for name in ("driver_id", "trip_id", "label")]
)


def reviewed_trips(store: Store, viewer: Viewer) -> list[int]:
    viewer.require_manager()
    decided = reviews.c.undone_at.is_(None) & (reviews.c.verdict != "disputed") & reviews.c.kind.in_(EVENT_LABELS)
    query = select(trips.c.id).join(reviews).where(scorable(viewer), decided).group_by(trips.c.id)
    with store.reading() as connection:
        return list(connection.scalars(query.order_by(func.max(reviews.c.id).desc()).limit(MAX_TRIPS)))


def training_labels(store: Store, viewer: Viewer) -> bytes:
    """Parquet. An event dismissed as false becomes `normal`; the trip's other events keep their kind."""
    file = io.BytesIO()
    with parquet.ParquetWriter(file, _SCHEMA, compression="zstd") as writer:
        for trip_id in reviewed_trips(store, viewer):
            writer.write_table(pa.Table.from_pandas(_labelled(store, viewer, trip_id), _SCHEMA, preserve_index=False))
    return file.getvalue()


def _labelled(store: Store, viewer: Viewer, trip_id: int) -> pd.DataFrame:
    def happened(event_id: int) -> bool:
        log = load_event(store, viewer, event_id)[1]
        return bool(log["reason"][log["undone_at"].isna()].iloc[0].startswith(JUSTIFIED))

    stored = load_trip(store, viewer, trip_id)
    events = judge_trip(store, viewer, trip_id, start_s=stored.trip.start_s).events.to_dict("records")
    labels = tuple(
        Span(event["kind"], event["start_s"], event["end_s"])
        for event in events
        if event["kind"] in EVENT_LABELS and (event["verdict"] != "dismissed" or happened(event["id"]))
    )
    table = trip_table(replace(stored.trip, labels=labels), unlabelled=EVENT_LABELS[0])
    driver = "unassigned" if stored.driver_id is None else str(stored.driver_id)
    return table.assign(driver_id=driver, trip_id=str(trip_id)).reindex(columns=_SCHEMA.names)
