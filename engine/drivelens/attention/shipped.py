"""The two shipped models: readiness from simulated faces, and fatigue from real blinks."""

from dataclasses import replace
from pathlib import Path

from drivelens.attention.levels.fatigue import BLINK_COLUMNS
from drivelens.attention.levels.readiness import READINESS_COLUMNS
from drivelens.attention.levels.recordings import Recording, read_labelled
from drivelens.attention.training import fitting
from drivelens.attention.training.comparison import compare_methods
from drivelens.attention.training.simulated import any_session
from drivelens.attention.watching.session import TABLE_COLUMNS
from drivelens.attention.workflow import describe, importance
from drivelens.errors import DriveLensError
from drivelens.ingest import NO_OPTIONS
from drivelens.learning.cards import Card, Evaluation, Source
from drivelens.learning.model_files import ModelFile
from drivelens.progress import Progress, part_of, quietly

DRIVERS, COMPARED_DRIVERS = 60, 24
BLINK_CREDIT = (
    "UTA-RLDD blink features by Ghoddoosian, Galib and Athitsos (2019), from "
    "github.com/rezaghoddoosian/Early-Drowsiness-Detection. Copyright (c) 2019 Reza Ghoddoosian, MIT licence; "
    "its text is inside this model's file, as parts/LICENSE-blink-data."
)


def build(name: str, real_data: Path | None, progress: Progress = quietly) -> ModelFile:
    return _readiness(progress) if name == "readiness" else _fatigue(real_data, progress)


def _readiness(progress: Progress) -> ModelFile:
    tables = {}
    for seed in range(DRIVERS):
        progress(0.3 * seed / DRIVERS, "Simulating drivers")
        tables[str(seed)] = any_session(seed).table()
    recordings = [Recording.of(table, READINESS_COLUMNS, name, name) for name, table in tables.items()]
    in_full = [Recording.of(tables[name], TABLE_COLUMNS, name, name) for name in list(tables)[:COMPARED_DRIVERS]]
    comparisons, against_lstm = compare_methods(in_full, TABLE_COLUMNS, "simulated", part_of(progress, 0.3, 0.9))
    model = fitting.train(recordings, READINESS_COLUMNS, paper=False)
    card = Card(
        family="attention",
        title="Readiness to take over",
        method=describe(model),
        source="simulated",
        data=f"{DRIVERS} simulated drivers, six minutes each. No public data has these inputs with labels.",
        limits=[
            "It has never been measured on real drivers. Its figures show only that it learned the simulation.",
            "The simulation's levels are this project's assumptions about lids, glances and yawns.",
            "A driver who stares ahead with their mind elsewhere looks attentive.",
            "Behind sunglasses it judges by the head and mouth alone.",
        ],
        rebuild="drivelens rebuild readiness",
        evaluations=[*_both_forms(recordings, READINESS_COLUMNS, "simulated"), *against_lstm],
        comparisons=comparisons,
        importance=importance(model),
    )
    return model.to_file(card)


def _fatigue(real_data: Path | None, progress: Progress) -> ModelFile:
    if real_data is None:
        raise DriveLensError("The fatigue model learns from blinks/blinks.csv.gz: name its folder with --real-data.")
    progress(0, "Learning from blinks")
    everything, columns = read_labelled([real_data / "blinks" / "blinks.csv.gz"], NO_OPTIONS)
    recordings = [replace(r, values=r.values[:, [columns.index(name) for name in BLINK_COLUMNS]]) for r in everything]
    model = fitting.train(recordings, BLINK_COLUMNS, paper=False)
    card = Card(
        family="attention",
        title="Fatigue from blinks",
        method=describe(model),
        source="real",
        data=f"{len(recordings)} videos of {len({r.driver for r in recordings})} people, who reported their own state. "
        "High means alert, medium tiring and low drowsy. " + BLINK_CREDIT,
        limits=[
            "It tells alert from drowsy well. It often mistakes tiring, the level in between, for one of those two.",
            "The people sat indoors and were not driving. Their blinks were measured with another tracker.",
            "It learned how blinks differ from the same person's when alert. DriveLens takes a session's first blinks "
            "as the alert ones, so it can miss a driver who is tired from the start.",
            "Its inputs and settings were chosen on these same videos, so expect a little less on new people.",
        ],
        rebuild="drivelens rebuild fatigue --real-data FOLDER",
        evaluations=_both_forms(recordings, BLINK_COLUMNS, "real"),
        importance=importance(model),
    )
    return model.to_file(card, {"LICENSE-blink-data": (real_data / "blinks" / "LICENSE").read_bytes()})


def _both_forms(recordings: list[Recording], columns: list[str], source: Source) -> list[Evaluation]:
    return [
        fitting.evaluate(recordings, columns, paper, source).model_copy(update={"title": title})
        for title, paper in (("Unseen people", False), ("The paper's form", True))
    ]
