"""Storing trips whose analysis a test has made, or made up."""

from dataclasses import replace

from drivelens.services.importing.committing import commit
from drivelens.services.importing.staging import Intake, stage_trips
from drivelens.store.parts import period_of
from drivelens.store.rows import rows_of


def import_trips(store, viewer, analyses, receipt):
    """Each is named as a whole trip, so that nothing continues it."""
    whole = [(replace(one.trip, trip_id=repr(period_of(one.trip))), [one.trip]) for one in analyses]
    staged, rows = stage_trips(Intake.of(store), whole, receipt), rows_of(analyses)
    for piece in staged.pieces:
        piece.trip, piece.rows = None, rows[piece.recording]
    return commit(store, viewer, staged, None, None)
