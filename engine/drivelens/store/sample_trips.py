"""Knowing the simulated trips of sample_data/ by their samples, whatever their file is called or saved as."""

from sqlalchemy import Connection, exists, select, update

from drivelens.store.schema import trip_parts, trips

# See fingerprints.py. When the files are written anew, add theirs: stores may still hold the old ones.
SAMPLE_FINGERPRINTS = (
    -9143492522000598354,  # phone_trip.csv
    -9139576524002354521,  # tracker_trip.gpx
    -9217072429779212522,  # labelled/events
    -9181648215437427488,
    -9173878039491661657,
    -9160627466351537478,
    -9212734114858940860,
    -9212419708208087413,
    -9127630297308395492,  # labelled/maneuvers
    -9166014547749373815,
    -9163370375919814395,
    -9048270937068441194,
    -9208357634767026419,
)

_IS_SAMPLE = trip_parts.c.fingerprint.in_(SAMPLE_FINGERPRINTS)
_ONLY_SAMPLES = ~exists().where(trip_parts.c.trip_id == trips.c.id, ~_IS_SAMPLE)
_MARK = (
    update(trips)
    .where(trips.c.id.in_(select(trip_parts.c.trip_id).where(_IS_SAMPLE)), trips.c.simulated != _ONLY_SAMPLES)
    .values(simulated=_ONLY_SAMPLES)
)


def mark_sample_trips(connection: Connection) -> None:
    """One that another file has added to is real, so that removing the sample fleet never deletes a user's samples."""
    connection.execute(_MARK)
