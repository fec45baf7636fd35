"""Builds the card of the travel-mode rules from real trips, and the model of the simulated sample tracks."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from drivelens.ingest import NO_OPTIONS, read_file
from drivelens.learning.cards import Card, Evaluation
from drivelens.learning.model_files import ModelFile
from drivelens.motion.trips import find_trips
from drivelens.progress import Progress, quietly
from drivelens.recording import Fixes, Recording
from drivelens.trajectory.features import extract_features
from drivelens.trajectory.pace import MODES, WINDOW_S
from drivelens.trajectory.tracks import SAMPLE_PATH, read_tracks
from drivelens.trajectory.training import train_classifier
from drivelens.trajectory.travel_mode import SPARSEST_INTERVAL_S, can_be_judged, suggest_modes
from drivelens.units import KMH

EPOCH = datetime.fromtimestamp(0, UTC)
SLOW_BELOW_KMH = 30  # the baseline doubts a trip whose 95th percentile of speed is lower
LIMITS = [
    "The rules were set while looking at these real trips, so expect a few more mistakes on yours.",
    "It does not recognise buses or trams: in traffic they move like a car.",
    "A lorry that crawls around a yard or a building site can be taken for a walk or a ride.",
    "A car that halts often on a fast road can be taken for a train if it speeds up and slows down gently.",
    f"It gives one answer for a whole trip, and none if fixes are more than {SPARSEST_INTERVAL_S:.0f} s apart.",
]


def build(name: str, real_data: Path | None, progress: Progress = quietly) -> ModelFile:
    if name != "travel_mode":
        return train_classifier(read_tracks([SAMPLE_PATH]), progress=progress, source="simulated")
    card = Card(
        family="trajectory",
        title="Travel mode: walk, ride or train",
        method="Rules that look at the speed over each half minute. A walk stays under 12 km/h. A bicycle ride keeps "
        "an even pace under 30 km/h. A train goes from a halt to over 85 km/h and back, again and again.",
        source="real",
        data="Nothing was trained. The rules were checked on the public trips under Results.",
        limits=LIMITS,
        rebuild=f"drivelens rebuild {name} --real-data FOLDER",
    )
    model = ModelFile(card, {"rules": "pace", "classes": ["driven", *MODES]})
    progress(0, "Measuring on real trips")
    card.evaluations = [_doubts(model, real_data)] if real_data else []
    return model


def _doubts(model: ModelFile, real_data: Path) -> Evaluation:
    figures = {}
    for name, tracks in _real_trips(real_data):
        judged = [track for track in tracks if can_be_judged(track)]
        top_speed = extract_features(judged, WINDOW_S)["speed: 95th percentile"]
        figures[name] = {
            "Trips": float(len(tracks)),
            "With enough fixes to judge": float(len(judged)),
            "Doubted": float(sum(each is not None for each in suggest_modes(tracks, model))),
            "Doubted by the baseline": float(np.sum(top_speed < SLOW_BELOW_KMH * KMH)),
        }
    return Evaluation(
        title="Real trips doubted",
        source="real",
        split="Public recordings, cut into trips as an import would",
        baseline=f"doubt every trip that stays under {SLOW_BELOW_KMH} km/h for 95% of its time",
        figures=figures,
    )


def _real_trips(real_data: Path) -> Iterator[tuple[str, list[Fixes]]]:
    def tracks(path: str, *labels: str) -> list[Recording]:
        every = read_tracks([real_data / path])
        return [Recording(EPOCH, fixes) for fixes in every[every.about["label"].isin(labels).to_numpy()].fixes]

    def logs(pattern: str) -> list[Recording]:
        return [each for path in sorted(real_data.glob(pattern)) for each in read_file(path, NO_OPTIONS).recordings]

    mobility_net = "not_driven/tracks.parquet"
    for name, recordings in {
        "Not driven: walks (MobilityNet)": tracks(mobility_net, "walk"),
        "Not driven: bicycles and scooters (MobilityNet)": tracks(mobility_net, "bike", "scooter"),
        "Not driven: trains and trams (MobilityNet)": tracks(mobility_net, "rail"),
        "On the road: cars and buses (MobilityNet)": tracks(mobility_net, "car", "bus"),
        "On the road: phone logs in cars": logs("drives/*/phone.csv.gz"),
        "On the road: cars (Go!Track)": tracks("trajectories/car_or_bus.csv.gz", "car"),
        "On the road: trucks (Athens)": tracks("trajectories/bus_or_truck.csv.gz", "truck"),
        "On the road: taxis (Porto)": logs("exports/porto_taxi.csv"),
    }.items():
        yield name, [trip.fixes for recording in recordings for trip in find_trips(recording)[0]]
