"""A network that reads the part of the trip driven so far, from one fix up.

It scores each place twice: by what it has learned about that place, and by where the place lies from the vehicle,
with a preferred distance, direction and detour that it chooses for each trip. The second holds in any city.
The scores give the chances, and the best point is their geometric median.
"""

from dataclasses import replace
from types import ModuleType

import numpy as np

from drivelens.arrays import Floats, Ints
from drivelens.destination.known import Known
from drivelens.destination.space import EARTH_RADIUS_KM, compass, length
from drivelens.destination.tracks import MOMENTS_TO_LEARN_FROM, Tracks
from drivelens.learning.cards import LossCurve
from drivelens.learning.layers import Array, Weights, dense, dropout, log_softmax, new_dense
from drivelens.progress import Progress

LOOK_BACK_S = (30, 60, 120, 240, 480)
NEAR_KM = 0.2  # distances below this are parking and GPS noise
BLOCK_KM = 0.12  # small enough to tell one street from the next
BLOCK_SLOTS = 2**15
BLOCK_HASH = np.array([73856093, 19349663, 83492791])  # Teschner's, for cells of space
HEADINGS = 6
UNITS = 192
PLACE_SIZE = 32
BLOCK_SIZE = 8
BEARINGS = 6  # the ways in which `_bearings` describes a place
MEDIAN_STEPS = 3

CUTS = 8  # moments of each trip to learn from, beside its origin
MAX_TRIPS = 140_000  # the latest; bounds the memory of training
EXAMPLES_SHOWN = 3_000_000  # and this its time
MAX_EPOCHS = 15
DROPOUT = 0.1
# A street block and an exact time are enough to recognise a trip, so training hides the one and blurs the other.
BLOCK_DROPOUT = 0.4
TIME_BLUR_S = 1200.0
LOSS_PER_KM = 3.0  # gives the energy score about as much say as the cross-entropy
BATCH = 512
LEARNING_RATE = 0.004
WEIGHT_DECAY = 0.3


def inputs(trips: Tracks, known: Known) -> list[Array]:
    position = trips.position
    axes = compass(position)

    def way_from(points: Floats) -> Floats:
        return np.asarray(np.einsum("nij,nj->ni", axes, position - points), np.float32)

    from_origin, ways = way_from(trips.origin), [way_from(trips.earlier(seconds)) for seconds in LOOK_BACK_S]
    columns = [trips.last > trips.first, np.log1p(trips.elapsed_s / 60) - 1, np.log1p(trips.driven_km)]
    for way in from_origin, *ways:
        km = length(way)
        columns += [np.log1p(km / NEAR_KM) / 2, way[:, 0] / (km + NEAR_KM / 2), way[:, 1] / (km + NEAR_KM / 2)]
    turn, weekday = (2 * np.pi / 24 * trips.hour).astype(np.float32), trips.weekday
    waves = [wave(harmonic * turn) for harmonic in range(1, 6) for wave in (np.sin, np.cos)]
    columns += [*waves, *(wave * (weekday >= 5) for wave in waves[:4]), *(weekday == day for day in range(7))]
    features = np.stack(columns, axis=1, dtype=np.float32)
    return [features, axes.astype(np.float32), from_origin, _blocks(position, ways[1])]


def forecast(weights: Weights, known: Known, batch: list[Array]) -> tuple[Floats, Floats]:
    chances = np.exp(_log_chances(np, weights, known.places.centres.astype(np.float32), batch, None))
    return chances, known.places.median(chances, np.empty((len(chances), 0, 3)), MEDIAN_STEPS)


def fit(train: Tracks, validation: Tracks, known: Known, progress: Progress) -> tuple[Weights, LossCurve]:
    import jax.numpy as jnp

    from drivelens.learning.training import Schedule, train_network

    rng, centres = np.random.default_rng(0), known.places.centres.astype(np.float32)

    def examples(trips: Tracks) -> list[Array]:
        seen, rows = trips.cut_at_random(CUTS, rng, MOMENTS_TO_LEARN_FROM)
        seen = replace(seen, local_start=rng.normal(seen.local_start, TIME_BLUR_S))
        return [*inputs(seen, known), known.places.nearest(trips.position)[rows]]

    def loss(weights: Weights, batch: Array, key: Array | None) -> Array:
        """Cross-entropy, and the energy score, which also rewards being near. True chances minimise both."""
        *seen, place = batch
        log_chances = _log_chances(jnp, weights, centres, seen, key)
        chances = jnp.exp(log_chances)
        miss_km = chances @ known.places.apart_km  # expected, if the trip ends at each place
        energy_km = miss_km - (chances * miss_km).sum(axis=1, keepdims=True) / 2
        return jnp.take_along_axis(LOSS_PER_KM * energy_km - log_chances, place[:, None], axis=1).mean()

    lessons = examples(train[-MAX_TRIPS:])
    epochs = min(round(EXAMPLES_SHOWN / len(lessons[0])), MAX_EPOCHS)
    batch_size = int(np.clip(len(lessons[0]) // 50, 32, BATCH))
    schedule = Schedule(epochs, batch_size, LEARNING_RATE, weight_decay=WEIGHT_DECAY, cosine_decay=True)
    weights = _new_weights(rng, lessons[0].shape[1], known)
    return train_network(weights, loss, lessons, examples(validation), schedule, progress)


def _blocks(position: Floats, way: Floats) -> Ints:
    """Two slots of an embedding: one for the street block, and one for the block with the heading along it."""
    block = np.floor(position / BLOCK_KM).astype(np.int64) @ BLOCK_HASH
    heading = np.round(np.arctan2(way[:, 0], way[:, 1]) / (2 * np.pi) * HEADINGS).astype(np.int64) % HEADINGS
    heading[length(way) < NEAR_KM / 4] = HEADINGS  # standing
    return np.asarray(np.stack([block, block + 7919 * (heading + 1)], axis=1) % BLOCK_SLOTS)


def _new_weights(rng: np.random.Generator, features: int, known: Known) -> Weights:
    count = len(known.places)
    weights = {
        **{name: rng.normal(0, 0.3, (count, PLACE_SIZE)).astype(np.float32) for name in ("here", "around", "origin")},
        "blocks": np.zeros((BLOCK_SLOTS, BLOCK_SIZE), np.float32),
        **new_dense(rng, "first", features + 3 * PLACE_SIZE + 2 * BLOCK_SIZE, UNITS),
        **new_dense(rng, "second", UNITS, UNITS),
        **new_dense(rng, "places", UNITS, count),
        **{part: 0 * array for part, array in new_dense(rng, "bearings", UNITS, BEARINGS).items()},
    }
    weights["places.bias"] += np.log(known.places.popularity * count).astype(np.float32)
    weights["bearings.bias"][0] = -1  # nearer is likelier
    return weights


def _log_chances(xp: ModuleType, weights: Weights, centres: Array, batch: list[Array], key: Array | None) -> Array:
    features, axes, from_origin, blocks = batch
    ways = axes[:, 0] @ centres.T, axes[:, 1] @ centres.T, axes[:, 2] @ centres.T - EARTH_RADIUS_KM
    here_km2 = NEAR_KM**2 + sum(way**2 for way in ways)
    origin_km2 = NEAR_KM**2 + sum((way + from_origin[:, [i]]) ** 2 for i, way in enumerate(ways))

    def embedded(name: str, closeness: Array) -> Array:
        return closeness @ weights[name] / closeness.sum(axis=1, keepdims=True)

    where = [embedded("here", here_km2**-2), embedded("around", 1 / here_km2), embedded("origin", origin_km2**-2)]
    shown = dropout(np.ones((*blocks.shape, 1), np.float32), BLOCK_DROPOUT, key)
    where.append((shown * weights["blocks"][blocks]).reshape(len(blocks), -1))
    hidden = xp.maximum(dense(weights, "first", xp.concatenate([features, *where], axis=1)), 0)
    hidden = dropout(hidden + xp.maximum(dense(weights, "second", hidden), 0), DROPOUT, key)
    bearings = _bearings(xp, ways, xp.sqrt(here_km2), xp.sqrt(origin_km2), from_origin)
    liking = dense(weights, "bearings", hidden)
    scores = dense(weights, "places", hidden) + sum(liking[:, [i]] * bearing for i, bearing in enumerate(bearings))
    return log_softmax(xp, scores)


def _bearings(xp: ModuleType, ways: tuple[Array, ...], km: Array, origin_km: Array, from_origin: Array) -> list[Array]:
    """How each place lies from the vehicle."""
    log_km = xp.log(km)
    come_km = xp.sqrt((from_origin**2).sum(axis=1, keepdims=True))
    detour = xp.sqrt(xp.abs(come_km + km - origin_km) + NEAR_KM)
    return [log_km, xp.minimum(log_km**2, 25) / 4, ways[0] / km, ways[1] / km, detour, NEAR_KM / km]
