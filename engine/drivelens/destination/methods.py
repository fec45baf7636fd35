"""The ways to predict a destination. Each gives every place a chance; what follows from that is common to all."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from drivelens.arrays import Floats
from drivelens.destination import route_network, routine, thesis
from drivelens.destination.known import Known
from drivelens.destination.tracks import Tracks
from drivelens.learning.cards import LossCurve
from drivelens.learning.layers import Array, Weights

BEST = "best"
ROUTINE = "routine"


@dataclass(frozen=True)
class Method:
    title: str
    description: str
    loss: str
    fit: Callable[..., tuple[Weights, LossCurve]]  # (train, validation, known, progress)
    inputs: Callable[[Tracks, Known], list[Array]]  # arrays with a row per trip
    forecast: Callable[[Weights, Known, list[Array]], tuple[Floats, Floats]]  # each place's chance, and the best point
    from_thesis: bool = False  # so it reads no route


METHODS = {
    ROUTINE: Method(
        "Personal routine",
        "Compares the trip with the same driver's earlier trips: their start, time and route. Tens of trips will do.",
        "cross-entropy",
        routine.fit,
        routine.inputs,
        routine.forecast,
    ),
    "route": Method(
        "Route network",
        "A neural network that reads the route so far and the time of day. It needs thousands of trips to do well.",
        "cross-entropy and km",
        route_network.fit,
        route_network.inputs,
        route_network.forecast,
    ),
    "thesis-distance": Method(
        "Thesis LSTM, distance loss",
        "The network of Roig's thesis, trained to miss by the fewest kilometres. It does not read the route.",
        "km",
        partial(thesis.fit, error="distance"),
        thesis.inputs,
        thesis.forecast,
        from_thesis=True,
    ),
    "thesis": Method(
        "Thesis LSTM, squared error",
        "The network of Roig's thesis, as published. It reads where and when the driver's last five trips began.",
        "km²",
        partial(thesis.fit, error="squared"),
        thesis.inputs,
        thesis.forecast,
        from_thesis=True,
    ),
}

VARIANTS = {
    BEST: "Uses the personal routine or, given thousands of trips, whichever method does best on the latest ones."
} | {name: method.description for name, method in METHODS.items()}
