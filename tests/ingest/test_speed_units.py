"""A speed is read in its own unit, or asked about. It is never read in another."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from drivelens.ingest import NO_OPTIONS, ReadOptions, read_file
from drivelens.ingest.answers import topic_of, with_answers
from drivelens.ingest.questions import AmbiguousFileError
from drivelens.simulate import TRACKER, random_drive, trip_table
from drivelens.units import KMH, KNOT, MPH
from tests.ingest.drives import question_of, save, tracker_table

FACTORS = {"m/s": 1.0, "km/h": KMH, "mph": MPH, "knots": KNOT}


@cache
def town_drive(seed):
    drive = random_drive(seed, minutes=(8, 20, 40)[seed % 3], **vars(TRACKER) | {"fix_interval_s": 1.0})
    return trip_table(drive.recording)[["time", "latitude", "longitude", "speed"]].dropna().reset_index(drop=True)


def tracker_log(seed, interval_s, phase=0.0, parked_hours=0):
    """With the wander and the small speeds of a receiver that stands."""
    drive, rng = town_drive(seed), np.random.default_rng(seed)
    drive = drive[~((drive["time"] + phase * interval_s) // interval_s).duplicated()]
    before = np.arange(-parked_hours * 3600, 0, max(interval_s, 10))
    parked = pd.DataFrame(drive.iloc[0].to_dict(), range(len(before)))
    parked[["latitude", "longitude"]] += rng.normal(0, 3e-5, (len(before), 2))
    parked = parked.assign(time=parked["time"] + before, speed=rng.uniform(-0.5, 0.5, len(before)).clip(0))
    return pd.concat([parked, drive], ignore_index=True)


def in_unit(table, unit, decimals=0):
    return table.assign(speed=(table["speed"] / FACTORS[unit]).round(2 if unit == "m/s" else decimals))


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    seed=st.integers(100, 105),
    interval_s=st.sampled_from([1, 2, 5, 10, 15, 30, 60, 120, 180, 300]) | st.integers(1, 300),
    phase=st.floats(0, 1),
    unit=st.sampled_from(list(FACTORS)),
    decimals=st.sampled_from([0, 2]),
    parked_hours=st.sampled_from([0, 6]),
)
def test_a_thinned_drive_is_read_right_or_asked_about(
    tmp_path_factory, seed, interval_s, phase, unit, decimals, parked_hours
):
    true = tracker_log(seed, interval_s, phase, parked_hours)
    path = save(in_unit(true, unit, decimals), tmp_path_factory.getbasetemp(), "thinned.csv")
    try:
        read = read_file(path)
    except AmbiguousFileError:
        assert interval_s > 2
        read = read_file(path, ReadOptions(units={"speed": unit}))
    # A drive that was only ever sampled while it stood shows no unit, and no speed to get wrong.
    assert np.nanmax(read.recordings[0].fixes.speed) == pytest.approx(true["speed"].max(), rel=0.02, abs=1.5)


@pytest.mark.parametrize("unit", ["km/h", "m/s"])
def test_a_quiet_day_needs_no_question(unit, tmp_path):
    log = in_unit(tracker_log(101, 30, parked_hours=8), unit, 2).assign(ignition=1)
    assert read_file(save(log, tmp_path)).receipt.units["speed"] == unit


def test_a_few_wrong_positions_do_not_unsettle_the_unit(tmp_path):
    log = tracker_log(101, 30)
    log.loc[[20, 50], "latitude"] += 0.017
    assert read_file(save(log, tmp_path)).receipt.units["speed"] == "m/s"


def test_held_positions_do_not_overrule_a_right_header(tmp_path):
    table = in_unit(tracker_table(), "km/h", 1).rename(columns={"speed": "Speed (km/h)"})
    table.loc[table.index % 5 > 0, ["latitude", "longitude"]] = np.nan
    assert read_file(save(table.ffill(), tmp_path)).receipt.units["speed"] == "km/h"


def test_the_users_unit_wins_and_is_doubted_aloud(tmp_path):
    receipt = read_file(save(in_unit(tracker_table(), "km/h"), tmp_path), ReadOptions(units={"speed": "mph"})).receipt
    assert receipt.units["speed"] == "mph"
    assert "does not match" in receipt.notes[0]


def test_a_remembered_unit_serves_unless_the_positions_rule_it_out(tmp_path):
    path = save(in_unit(tracker_log(101, 60), "mph"), tmp_path)
    topic = topic_of(question_of(path).question)

    def read(options, _):
        return read_file(path, options).receipt.units["speed"]

    assert with_answers(read, NO_OPTIONS, {}, {topic: "mph"})[0] == "mph"
    assert with_answers(read, NO_OPTIONS, {topic: "m/s"}, {topic: "mph"})[0] == "m/s"
    with pytest.raises(AmbiguousFileError):
        with_answers(read, NO_OPTIONS, {}, {topic: "m/s"})


def test_speeds_with_no_route_are_metres_a_second_only_in_the_plain_format(tmp_path):
    speeds = tracker_table()[["time", "speed"]]
    assert "m/s, the default" in read_file(save(speeds, tmp_path)).receipt.notes[-1]
    assert question_of(save(in_unit(speeds, "mph"), tmp_path)).question.about == "speed"
    assert question_of(save(in_unit(speeds, "mph", 2).assign(rpm=900), tmp_path)).question.about == "speed"
