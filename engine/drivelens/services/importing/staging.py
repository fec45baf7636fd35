"""The half of an import that needs no database, and so can run in any process that sees the data folder.

A recording is written as it was read, and divided into pieces: each holds one trip and the stop that follows it.
"""

import hashlib
import math
import os
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from drivelens.arrays import Ints
from drivelens.batch import Batch, in_batches
from drivelens.errors import DriveLensError
from drivelens.files import name_of
from drivelens.ingest import ReadOptions, read_file
from drivelens.ingest.receipt import Receipt
from drivelens.recording import NO_FIXES, ROLLING_SPEED, Recording, Trip
from drivelens.roads.atlas import Atlas
from drivelens.services.drives.analysing import analyze, is_trifling
from drivelens.services.drives.entries import Piece
from drivelens.store import samples
from drivelens.store.atlas import stored_atlas
from drivelens.store.database import Store
from drivelens.store.fingerprints import Runs, fingerprint_of, hash_of, runs_of, runs_of_each, source_of
from drivelens.store.parts import JUST_S, Part, Period, period_of
from drivelens.store.sample_folder import SampleFolder
from drivelens.store.sample_trips import SAMPLE_FINGERPRINTS
from drivelens.store.samples import Place, clocks_of, sample_count, samples_in
from drivelens.store.settings import FIRST_FORMAT_FINGERPRINTS, RETENTION_DAYS, read_setting
from drivelens.units import DAY_S

_UNWRITTEN = ("", 0)


@dataclass(frozen=True, slots=True)
class Intake:
    """What staging must know of the store."""

    folder: SampleFolder
    atlas: Atlas
    retention_days: int | None = None
    first_format_fingerprints: bool = False

    @classmethod
    def of(cls, store: Store) -> Self:
        with store.reading() as connection:
            settings = (read_setting(connection, key) for key in (RETENTION_DAYS, FIRST_FORMAT_FINGERPRINTS))
            return cls(SampleFolder(store.samples), stored_atlas(store), *settings)


@dataclass(frozen=True, slots=True)
class StagedFile:
    """Its samples are on disk, but none of it is in the store until it is committed."""

    receipt: Receipt
    pieces: list[Piece]
    hashes: Ints  # every fingerprint by which the store might know these samples
    hash_counts: Ints  # how many of those belong to each piece
    digest: str | None = None
    expired_trips: int = 0
    expired_as: str | None = None  # set if all of the file is past the retention period

    @property
    def sample_files(self) -> set[str]:
        return {piece.part.place.sample_file for piece in self.pieces}

    def pieces_holding(self, fingerprints: Iterable[int]) -> list[tuple[int, Piece]]:
        wanted = np.fromiter(fingerprints, np.int64)
        found = np.flatnonzero(np.isin(self.hashes, wanted)) if len(wanted) else wanted
        owners = np.cumsum(self.hash_counts).searchsorted(found, "right")
        return [
            (known, self.pieces[at])
            for known, at in dict.fromkeys(zip(self.hashes[found].tolist(), owners, strict=True))
        ]


class _Cut(NamedTuple):
    piece: Piece
    hashes: Ints


def digest_of(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise DriveLensError(f"{name_of(path)} cannot be read: {error.strerror}.") from error


def expired_key(digest: str, reading: ReadOptions) -> str:
    """Read with another order of day and month, the same file may not be old at all."""
    return f"{digest}/{hash_of(reading)}"


def stage_file(intake: Intake, path: Path, reading: ReadOptions, digest: str) -> StagedFile:
    read = read_file(path, reading)
    staged = stage_recordings(intake, read.recordings, read.receipt)
    expired = staged.expired_trips and not staged.pieces
    return replace(staged, digest=digest, expired_as=expired_key(digest, reading) if expired else None)


def stage_recordings(intake: Intake, recordings: Sequence[Recording], receipt: Receipt) -> StagedFile:
    from drivelens.motion import find_trips_of_each
    from drivelens.motion.seams import joined_up

    whole = joined_up(recordings)
    trips, dropped = find_trips_of_each(whole)
    return stage_trips(intake, list(zip(whole, trips, strict=True)), receipt.with_dropped(dropped))


def analyze_ahead(staged: StagedFile, atlas: Atlas) -> StagedFile:
    """In a worker, which cannot tell what the store holds. A clip from the middle of a drive waits for the rest."""
    if is_trifling([piece.trip for piece in staged.pieces if piece.trip]):
        return staged
    ready = {piece: piece.trip for piece in staged.pieces if piece.trip and piece.cut_ends < 2}
    rows = dict(zip(ready, analyze(list(ready.values()), atlas), strict=True))
    for piece in staged.pieces:
        piece.trip, piece.rows = None, rows.get(piece)
    return staged


def stage_trips(intake: Intake, found: Sequence[tuple[Recording, list[Trip]]], receipt: Receipt) -> StagedFile:
    """`found` holds each recording with its trips."""
    days = intake.retention_days
    limit = time.time() - days * DAY_S if days else -math.inf
    rows, expired = list[tuple[Recording, list[_Cut]]](), 0
    all_runs, rolling = runs_of_each(recording for recording, _ in found), _rolling_ends([trips for _, trips in found])
    for number, ((recording, trips), runs, ends) in enumerate(zip(found, all_runs, rolling, strict=True)):
        if trips or (sample_count(recording) and not recording.date_assumed):  # without a date, nothing can continue it
            cuts = _cut(recording, number, trips, runs, ends)
            cuts = _with_first_format(recording, cuts) if intake.first_format_fingerprints else cuts
            kept = [cut for cut in cuts if not _has_expired(cut.piece, limit)]
            expired += len(cuts) - len(kept) if trips else 0
            rows += _rows(recording, kept)
    try:
        places = intake.folder.write([recording for recording, _ in rows])
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise DriveLensError(f"{receipt.file} was not stored: {cause}.") from error
    for (_, cuts), place in zip(rows, places, strict=True):
        for piece, _ in cuts:
            piece.part = Part(
                Place(place[0], place[1], piece.part.place.from_at, piece.part.place.until_at), *piece.part[1:]
            )
    cuts = sorted((cut for _, cuts in rows for cut in cuts), key=lambda cut: cut.piece.period or cut.piece.part.period)
    hashes = np.concatenate([np.empty(0, np.int64), *(cut.hashes for cut in cuts)])
    if expired:
        note = f"Trips are kept for {days:,} days, and {expired:,} in this file were older than that."
        receipt = receipt.model_copy(update={"notes": [*receipt.notes, note]})
    counts = np.array([len(cut.hashes) for cut in cuts], np.int64)
    return StagedFile(receipt, [cut.piece for cut in cuts], hashes, counts, expired_trips=expired)


def _has_expired(piece: Piece, limit: float) -> bool:
    """A sample trip never does, since its date means nothing."""
    return (piece.period or piece.part.period).ended_at < limit and piece.part.fingerprint not in SAMPLE_FINGERPRINTS


def _cut(recording: Recording, number: int, trips: list[Trip], runs: Runs, rolling: tuple[bool, bool]) -> list[_Cut]:
    """Every sample goes to one piece."""
    origin_at, periods = recording.origin.timestamp(), list(map(period_of, trips))
    edges = [-math.inf, *(period.started_at - JUST_S for period in periods[1:]), math.inf]
    edges_s = np.array([edge - origin_at for edge in edges])
    clocks = [clock for clock in clocks_of(recording) if len(clock)]
    times = clocks[0] if len(clocks) == 1 else np.sort(np.concatenate(clocks), kind="stable")
    bounds, run_bounds = times.searchsorted(edges_s).tolist(), runs.first_s.searchsorted(edges_s).tolist()
    source, key = source_of(recording), None if recording.trip_id is None else hash_of(recording.trip_id)
    names, cuts = (recording.driver, recording.vehicle, recording.date_assumed), []
    for at, (trip, period) in enumerate(zip(trips, periods, strict=True) if trips else [(None, None)]):
        first, stop = bounds[at : at + 2]
        span = origin_at + float(times[first]), origin_at + float(times[stop - 1])
        hashes = runs.hashes[run_bounds[at] : run_bounds[at + 1]]
        if trip and period and len(own := _runs_in(trip, period, runs)):
            fingerprint = int(own.min())
        else:
            fingerprint = fingerprint_of(samples_in(recording, [(edges[at], edges[at + 1])]))
            hashes = np.append(hashes, fingerprint)
        part = Part(Place(*_UNWRITTEN, edges[at], edges[at + 1]), *span, stop - first, fingerprint, source, key)
        cut_ends = 0 if key or not trip else (at == 0 and rolling[0]) + (at == len(trips) - 1 and rolling[1])
        cuts.append(_Cut(Piece(part, number, *names, period, cut_ends, trip, None, recording.device_id), hashes))
    return cuts


def _runs_in(trip: Trip, period: Period, runs: Runs) -> Ints:
    """For a trip with no date, those that its export will have too, which is cleaned and rounded."""
    origin_at = trip.origin.timestamp()
    hashes = runs.within(period.started_at - origin_at - JUST_S, period.ended_at - origin_at + JUST_S)
    for nudge in (-1e-9, 1e-9) if trip.date_assumed else ():
        fixes = replace(trip.fixes, latitude=trip.fixes.latitude + nudge, longitude=trip.fixes.longitude + nudge)
        if len(common := np.intersect1d(hashes, runs_of(replace(trip, fixes=fixes)).hashes)):
            hashes = common
    return hashes


def _rolling_ends(trips_of_each: Sequence[list[Trip]]) -> Iterator[tuple[bool, bool]]:
    """For each recording, whether its first trip begins on the move, and whether its last one ends so."""
    outer = (trips[end].fixes if trips else NO_FIXES for trips in trips_of_each for end in (0, -1))
    begins, ends = list[bool](), list[bool]()
    for tracks in map(Batch.of, in_batches(outer, len)):
        rolling = np.concatenate([[False], tracks.steps > ROLLING_SPEED * tracks.seconds, [False, False]])
        begins += (rolling[tracks.edges[:-1] + 1] & (tracks.sizes > 1)).tolist()
        ends += (rolling[tracks.edges[1:] - 1] & (tracks.sizes > 1)).tolist()
    return zip(begins[::2], ends[1::2], strict=True)


def _with_first_format(recording: Recording, cuts: list[_Cut]) -> list[_Cut]:
    from drivelens.store.migrations.first_fingerprints import first_fingerprints

    for trip, fingerprint in first_fingerprints(recording):
        started_at, ended_at = period_of(trip)
        for at, (piece, hashes) in enumerate(cuts):
            within = piece.period or piece.part.period
            if within.started_at < ended_at and started_at < within.ended_at:
                cuts[at] = _Cut(piece, np.append(hashes, fingerprint))
    return cuts


def _rows(recording: Recording, cuts: list[_Cut]) -> list[tuple[Recording, list[_Cut]]]:
    """The samples of these pieces, in stretches of about a file's worth at most."""
    file_of, before = [], 0
    for cut in cuts:
        file_of.append(before // samples.SAMPLES_PER_FILE)
        before += cut.piece.part.sample_count
    rows = []
    for _, group in groupby(zip(file_of, cuts, strict=True), key=lambda pair: pair[0]):
        own = [cut for _, cut in group]
        window = own[0].piece.part.place.from_at, own[-1].piece.part.place.until_at
        rows.append((recording if all(map(math.isinf, window)) else samples_in(recording, [window]), own))
    return rows
