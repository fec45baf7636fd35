"""Places and guesses on the map."""

from collections.abc import Sequence

import numpy as np

from drivelens.arrays import Floats, Ints
from drivelens.destination.guesses import SURE, Guesses
from drivelens.destination.places import ELSEWHERE, Places
from drivelens.destination.space import to_degrees
from drivelens.geodesy import wrap
from drivelens.services.maps.roads import atlas_of_store
from drivelens.units import KM
from pages.parts.context import current_store
from pages.parts.formats import current_formats
from pages.parts.map_shapes import Layer, disc, line
from pages.parts.maps import marker_layer, positions, text_layer
from pages.parts.theme import CATEGORICAL, PRIMARY, channels

LIKELY = CATEGORICAL[1]
BEST_GUESS = CATEGORICAL[4]
TRUE_END = CATEGORICAL[5]
SMALLEST_PX, LARGEST_PX = 4.5, 22
ARC_POINTS, ARC_BULGE = 25, 0.15  # as a share of its length


def place_name(places: Places, place: int) -> str:
    """Plain text. Places are numbered from the one where most trips end, and named after their zone or street."""
    name = atlas_of_store(current_store()).name_at(*map(float, to_degrees(places.centres[place])))
    return f"{name} ({place + 1})" if name else f"Place {place + 1}"


def dots(points: Floats, colour: str, tooltips: Sequence[str], radius_px: float = 7) -> Layer:
    return marker_layer(*to_degrees(np.atleast_2d(points)), colour, tooltips, radius_px=radius_px)


def bubbles(places: Places, chosen: Ints, shares: Floats, colour: str, notes: Sequence[str]) -> Layer:
    """A dot on each chosen place, whose area grows with its share from 0 to 1."""
    tooltips = [f"{place_name(places, place)}: {note}" for place, note in zip(chosen, notes, strict=True)]
    radius_px = np.maximum(LARGEST_PX * np.sqrt(shares), SMALLEST_PX).round(1)
    return marker_layer(*to_degrees(places.centres[chosen]), colour, tooltips, chosen.tolist(), radius_px)


def numbers(places: Places, chosen: Ints) -> Layer:
    """Each chosen place's number, beside its dot."""
    return text_layer(*to_degrees(places.centres[chosen]), [str(place + 1) for place in chosen], (14, -14))


def distance(km: float | Floats) -> str:
    formats = current_formats()
    return f"{formats.in_distance(km * KM):,.{2 if km < 1 else 1}f} {formats.distance_unit}"


def chance(probability: float) -> str:
    return f"{probability:.0%}" if probability >= 0.005 else "under 1%"


def guess_layers(guess: Guesses, places: Places) -> list[Layer]:
    """The first row's radius, likely places and best point. A guess in doubt draws nothing."""
    if guess.doubt[0] != SURE:
        return []
    listed = guess.place[0] != ELSEWHERE
    probability = guess.probability[0, listed]
    (centre,), radius_m = positions(*to_degrees(guess.point)), round(float(guess.radius_km[0]) * KM)
    return [
        [disc(centre, channels(LIKELY, 0.1), channels(LIKELY, 0.6), radiusM=radius_m)],
        bubbles(places, guess.place[0, listed], probability, LIKELY, [chance(share) for share in probability]),
        numbers(places, guess.place[0, listed]),
        dots(guess.point, BEST_GUESS, ["Best guess"], 4),
    ]


def flow_arcs(places: Places, flows: Ints) -> Layer:
    return [
        line(
            positions(*_arc(*to_degrees(places.centres[[origin, end]]))),
            channels(PRIMARY, 0.7),
            round(0.5 + 3.5 * trips / int(flows[0, 2]), 1),
            endColour=channels(LIKELY, 0.9),
            tooltip=f"{place_name(places, origin)} to {place_name(places, end)}: {trips:,}",
        )
        for origin, end, trips in flows.tolist()
    ]


def _arc(latitudes: Floats, longitudes: Floats) -> tuple[Floats, Floats]:
    """From the first place to the second. It bends to the right, so that the two directions stay apart."""
    along, squeeze = np.linspace(0, 1, ARC_POINTS), np.cos(np.radians(latitudes[0]))
    way = wrap(np.diff(longitudes), 180) * squeeze + 1j * np.diff(latitudes)
    arc = way * (along - 4j * ARC_BULGE * along * (1 - along))
    return latitudes[0] + arc.imag, longitudes[0] + arc.real / squeeze
