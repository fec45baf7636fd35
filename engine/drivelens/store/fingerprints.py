"""Knowing samples again, however they are later cleaned or cut into trips.

Every short run of a recording's samples has a 64-bit hash. A stored part keeps the hash of one of its runs as its
fingerprint, and any recording that holds that run holds the part. The hashes are part of the store's format.
"""

import hashlib
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np

from drivelens.arrays import Floats, Ints
from drivelens.batch import Batch, in_batches, slices_of
from drivelens.recording import Recording
from drivelens.store.samples import clocks_of

_ODD, _SHIFT = np.uint64(0x9E3779B97F4A7C15), np.uint64(29)
_OFF_BEAT_S = 0.2345  # times are cut to seconds at a moment when hardly any logger samples


class Runs(NamedTuple):
    first_s: Floats
    last_s: Floats
    hashes: Ints

    def within(self, start_s: float, end_s: float) -> Ints:
        return self.hashes[self.first_s.searchsorted(start_s) : self.last_s.searchsorted(end_s, "right")]


def runs_of(recording: Recording) -> Runs:
    return next(runs_of_each([recording]))


def runs_of_each(recordings: Iterable[Recording]) -> Iterator[Runs]:
    """Of its positions if they change, or else of its acceleration or speed. Without a date, times play no part."""
    for undated, alike in groupby(recordings, lambda recording: recording.date_assumed):
        for some in in_batches(alike, lambda recording: len(recording.fixes)):
            fixes = Batch.of([recording.fixes for recording in some])
            origins = None if undated else np.array([recording.origin.timestamp() for recording in some])
            owner, runs = _runs(fixes.owner, fixes.time, [fixes.latitude, fixes.longitude], 1e6, 2 + undated, origins)
            for recording, own in zip(some, slices_of(owner, len(some)), strict=True):
                if own.stop > own.start:
                    yield Runs(runs.first_s[own], runs.last_s[own], runs.hashes[own])
                else:
                    yield _runs_without_positions(recording)


def _runs_without_positions(recording: Recording) -> Runs:
    fixes, accel = recording.fixes, recording.accel
    origins = None if recording.date_assumed else np.array([recording.origin.timestamp()])
    if accel:
        _, runs = _runs(np.zeros(len(accel.time), int), accel.time, list(accel.xyz.T), 1e3, 4, origins)
        if len(runs.hashes):
            return runs
    return _runs(np.zeros(len(fixes), int), fixes.time, [fixes.speed], 1e2, 12, origins)[1]


def _runs(
    owner: Ints, time: Floats, columns: list[Floats], scale: float, length: int, origins: Floats | None
) -> tuple[Ints, Runs]:
    """Each run of `length` samples that differ from the one before, and the recording that it belongs to."""
    known = np.isfinite(columns[0])
    owner, values = owner[known], np.rint(np.array([column[known] for column in columns]) * scale).astype(np.int64)
    changed = np.ones(len(owner), bool)
    changed[1:] = (values[:, 1:] != values[:, :-1]).any(axis=0) | (owner[1:] != owner[:-1])
    owner, time = owner[changed], time[known][changed]
    seconds = np.zeros(len(time)) if origins is None else time + (origins + _OFF_BEAT_S)[owner]
    samples = seconds.astype(np.int64).view(np.uint64)
    for column in values:
        samples = _mixed(samples, column[changed].view(np.uint64))
    firsts = np.flatnonzero(owner[length - 1 :] == owner[: 1 - length])
    hashes = samples[firsts]
    for step in range(1, length):
        hashes = _mixed(hashes, samples[firsts + step])
    return owner[firsts], Runs(time[firsts], time[firsts + length - 1], hashes.view(np.int64))


def _mixed(state: np.ndarray, more: np.ndarray) -> np.ndarray:
    state = (state * _ODD + more) * _ODD
    return np.asarray(state ^ (state >> _SHIFT))


def fingerprint_of(recording: Recording) -> int:
    """One of its runs or, if it is too short or too still to have any, a hash of all of it."""
    if len(hashes := runs_of(recording).hashes):
        return int(hashes.min())
    times = np.concatenate(clocks_of(recording)) + recording.origin.timestamp() + _OFF_BEAT_S
    return hash_of(
        times.astype(np.int64).tobytes(), recording.fixes.latitude.tobytes(), recording.fixes.longitude.tobytes()
    )


def source_of(recording: Recording) -> int | None:
    """Stands for the names that its file gave it. Without a date, samples are known whatever their names."""
    return None if recording.date_assumed else hash_of(recording.vehicle, recording.driver)


def hash_of(*values: object) -> int:
    return int.from_bytes(hashlib.blake2b(repr(values).encode(), digest_size=8).digest(), signed=True)
