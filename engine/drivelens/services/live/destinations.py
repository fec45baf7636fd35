"""Where the trips that are under way are likely to end."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from drivelens.destination.model import open_model
from drivelens.destination.places import ELSEWHERE
from drivelens.destination.space import to_degrees
from drivelens.destination.tracks import Tracks
from drivelens.live.under_way import Findings
from drivelens.services.learning.destinations import model_in_use
from drivelens.store import Store, Viewer
from drivelens.store.atlas import stored_atlas

LEAST_PROBABILITY = 0.05


class Destination(NamedTuple):
    name: str
    probability: float
    latitude: float
    longitude: float


def likely_destinations(
    store: Store, viewer: Viewer, fleet: pd.DataFrame, open_trips: dict[int, Findings]
) -> dict[int, list[Destination]] | None:
    """By the device's id, likeliest first, and empty where the model does not know. None without a model."""
    in_use = model_in_use(store, viewer)
    if in_use is None or in_use.file is None:
        return None
    if not (trails := {device_id: trip.trail for device_id, trip in open_trips.items() if trip.trail}):
        return {}
    drivers, vehicles = (fleet.loc[list(trails), name].fillna("").tolist() for name in ("driver", "vehicle"))
    starts, sizes = [trail[0][0] for trail in trails.values()], list(map(len, trails.values()))
    predictor, atlas = open_model(in_use.file).predictor, stored_atlas(store)
    guesses = predictor.guess(Tracks.of(list(trails), drivers, vehicles, starts, sizes, np.vstack([*trails.values()])))

    def described(place: int, probability: float) -> Destination:
        latitude, longitude = map(float, to_degrees(predictor.known.places.centres[place]))
        return Destination(atlas.name_at(latitude, longitude) or f"Place {place + 1}", probability, latitude, longitude)

    return {
        device_id: [
            described(place, probability)
            for place, probability in zip(places, probabilities, strict=True)
            if place != ELSEWHERE and probability >= LEAST_PROBABILITY
        ]
        for device_id, places, probabilities in zip(
            trails, guesses.place.tolist(), guesses.probability.tolist(), strict=True
        )
    }
