"""Tracks are worked on end to end, and none may take anything from its neighbours."""

from collections import Counter
from datetime import UTC, datetime
from itertools import chain

import numpy as np
import pytest

from drivelens.motion import find_trips, find_trips_of_each
from drivelens.motion.sparse import sparse_motions
from drivelens.pipeline import analyze_trip, analyze_trips
from drivelens.recording import Fixes, Recording
from drivelens.store.rows import rows_of


def rough_track(rng):
    """Of any length from none, with bursts, gaps, leaps, and missing speeds and places."""
    count = rng.choice([0, 1, 2, 3, 4, 9, 30])
    seconds = rng.choice([2.0, 30, 30, 30, 61, 400], count)
    latitude = 50 + np.cumsum(seconds * rng.choice([0, 5, 20, 30, 40, 70], count)) / 111_000
    latitude[rng.random(count) < rng.choice([0, 0, 0.2, 1])] = np.nan
    speed = np.where(rng.random(count) < rng.choice([0, 0.5]), 12.0, np.nan)
    return Fixes(np.cumsum(seconds), latitude, latitude / 5, speed)


@pytest.mark.parametrize("seed", range(5))
def test_a_track_moves_the_same_among_others_as_alone(seed):
    rng = np.random.default_rng(seed)
    tracks = [rough_track(rng) for _ in range(40)]

    for track, together in zip(tracks, sparse_motions(tracks), strict=True):
        (alone,) = sparse_motions([track])
        for name in ("time", "latitude", "longitude", "speed"):
            np.testing.assert_array_equal(getattr(together, name), getattr(alone, name))


def rough_recording(rng):
    """With stops, places that come back, wrong speeds and poor fixes, so that every rule has something to judge."""
    count = rng.choice([0, 1, 2, 3, 5, 12, 60])
    seconds = rng.choice([4.0, 10, 10, 10, 60, 400], count)
    speed = np.repeat(rng.choice([0, 0, 12, 25], count), 4)[:count].astype(float)
    north_m = np.cumsum(seconds * speed)
    north_m[rng.random(count) < rng.choice([0, 0.2])] = rng.choice([0, 300, 9000])
    latitude = np.where(rng.random(count) < rng.choice([0, 0, 0.3]), np.nan, 50 + north_m / 111_000)
    accuracy = rng.choice([5, 5, 5, 400, -1], count) * rng.choice([1, np.nan])
    fixes = Fixes(np.cumsum(seconds), latitude, latitude / 5, speed * rng.choice([1, 1, 3, 0, np.nan]), accuracy)
    return Recording(datetime(2026, 1, 5, tzinfo=UTC), fixes, trip_id=rng.choice([None, None, "named"]))


@pytest.mark.parametrize("seed", range(3))
def test_a_recording_is_cleaned_cut_and_stored_the_same_among_others_as_alone(seed):
    rng = np.random.default_rng(seed)
    recordings = [rough_recording(rng) for _ in range(80)]

    together, dropped = find_trips_of_each(recordings)
    alone, dropped_alone = zip(*map(find_trips, recordings), strict=True)

    assert len(dropped) == 4
    assert dropped == sum(dropped_alone, Counter())
    one_by_one = [rows_of([analyze_trip(trip)])[0] for trip in chain(*alone)]
    assert list(map(repr, rows_of(analyze_trips([*chain(*together)])))) == list(map(repr, one_by_one))
