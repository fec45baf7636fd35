"""A driver's own routine, from tens of trips: the earlier trips that resemble this one vote for where they ended.

The votes, and how each place lies from the vehicle, are clues. A multinomial logit weighs them, with one set of
weights for the whole fleet, so a new driver needs only a history and no training. A short history holds few places,
so rings of new spots around the vehicle compete with them.
"""

import numpy as np

from drivelens.arrays import Floats, Ints
from drivelens.destination.known import STRANGER, Known
from drivelens.destination.places import ELSEWHERE, UNSEEN_ARRIVALS
from drivelens.destination.space import all_distances, compass, length, unit
from drivelens.destination.tracks import MOMENTS_TO_LEARN_FROM, Tracks
from drivelens.learning.cards import LossCurve
from drivelens.learning.layers import Array, Weights, log_softmax
from drivelens.progress import Progress

REMEMBERED_TRIPS = 150  # per driver: a few months, after which habits have changed
ROUTE_POINTS = 20
NEAR_KM = 0.3  # the same origin, give or take a parking space
SAME_ROAD_KM = 0.08
SAME_TIME_H = 1.0
HEADING_KM = 0.3  # the heading is taken over this much of the route
UNDER_WAY_KM = 0.5  # by this far from its origin a trip has shown where it is heading
FAINT_VOTE = 0.3  # votes well below this count as none
OFF_TRACK_VOTE = 0.03  # what a trip at the same hour still counts for, once this one has left its road
MAX_LESSONS = 800  # trips are plenty for thirty weights
CUTS = 3
PRIOR_TRIPS = 2.0  # how firmly the weights hold to those below
MAX_ITERATIONS = 20
MEDIAN_STEPS = 12  # the point may have far to go from the place where it starts
RINGS = (0.08, 0.2, 0.5, 1.2)  # of new spots, in multiples of the vehicle's distance from the origin
SPOTS = np.outer(RINGS, np.exp(2j * np.pi * np.arange(8) / 8)).ravel()  # east and north, as complex numbers

# Each clue's weight before any fitting: at the origin, and added once under way.
CLUES = {
    "went there": (0.5, 0.0),
    "went there from here": (0.5, -0.5),
    "went there at this time": (0.5, 0.0),
    "went there from here at this time": (0.5, -0.5),
    "went there from here on this weekday": (1.0, -0.5),
    "went there by this road": (0.0, 1.0),
    "went there from here by this road": (0.0, 1.0),
    "the fleet goes there": (0.3, 0.0),
    "is where the trip began": (-3.0, 0.0),
    "distance from the origin": (0.0, 0.5),
    "distance from the vehicle": (0.0, -1.0),
    "detour": (0.0, -4.0),
    "lies ahead": (0.0, 1.0),
    "is farther than the trip has come": (0.0, -1.0),
    "is a new spot": (-4.0, 0.0),  # low, since first visits raise it quickly and habits lower it slowly
}
VOTES = POPULARITY = list(CLUES).index("the fleet goes there")  # so many clues are votes, and this one follows them
PRIOR = np.array(list(CLUES.values())).T


def inputs(trips: Tracks, known: Known) -> list[Array]:
    behind = trips.along(1 - HEADING_KM / np.maximum(trips.driven_km, HEADING_KM))
    heading = unit(trips.position - behind, SAME_ROAD_KM)
    return [known.driver_of(trips), trips.start, trips.hour, trips.weekday, trips.origin, trips.position, heading]


def remember(trips: Tracks, known: Known) -> Weights:
    """Each known driver's latest trips, driver by driver."""
    driver = known.driver_of(trips)
    order = np.lexsort((trips.start, driver))
    later = driver[order].searchsorted(driver[order], "right") - np.arange(len(order))
    kept = order[(later <= REMEMBERED_TRIPS) & (driver[order] != STRANGER)]
    past = trips[kept]
    return {
        "bounds": driver[kept].searchsorted(np.arange(len(known.drivers) + 2)),
        "ended": past.start + past.elapsed_s,
        "hour": past.hour.astype(np.float32),
        "weekday": past.weekday,
        "place": known.places.at(past.position),
        "route": np.stack([past.along(share) for share in np.linspace(0, 1, ROUTE_POINTS)], 1).astype(np.float32),
    }


def history(weights: Weights, known: Known, trips: Tracks) -> Ints:
    """How many remembered trips of its driver had ended when each trip began."""
    driver, counts = known.driver_of(trips), np.zeros(len(trips), np.int64)
    for rows, own in _by_driver(weights, driver):
        counts[rows] = np.sort(weights["ended"][own]).searchsorted(trips.start[rows], "right")
    return counts


def forecast(weights: Weights, known: Known, batch: list[Array]) -> tuple[Floats, Floats]:
    places, weighed = known.places, weights["clues"].shape[1]
    spots = _new_spots(*batch[-3:-1])[:, : len(SPOTS) * (weighed == len(CLUES))]  # older model files weigh none
    clues, stage = _clues(weights, known, batch, spots)
    chances = np.exp(_log_chances(weights["clues"], clues[:, :weighed], stage))
    return chances[:, : len(places)], places.median(chances, spots, MEDIAN_STEPS)


def fit(train: Tracks, validation: Tracks, known: Known, progress: Progress) -> tuple[Weights, LossCurve]:
    """Each trip is judged from the trips before it alone, so the weights learn from honest forecasts."""
    from scipy.optimize import minimize

    rng, memory = np.random.default_rng(0), remember(train.followed_by(validation), known)

    def examples(trips: Tracks, counted: bool) -> tuple[Array, Array, Ints]:
        """If their own arrivals are `counted` in the places, each is taken out, or no trip would be a first visit."""
        seen, rows = trips.cut_at_random(CUTS, rng, MOMENTS_TO_LEARN_FROM)
        places, ends, spots = known.places, trips.position[rows], _new_spots(seen.origin, seen.position)
        clues, stage = _clues(memory, known, inputs(seen, known), spots)
        km, place, each = places.distances(ends, spots), places.at(ends), np.arange(len(ends))
        if counted:
            own = places.nearest(ends)
            clues[each, POPULARITY, own] += np.log(1 - 1 / (places.arrivals[own] + UNSEEN_ARRIVALS))
            first = places.arrivals[own] == 1
            km[first, own[first]], place[first] = np.inf, ELSEWHERE
        return clues, stage, np.where(place == ELSEWHERE, km.argmin(axis=1), place)

    def surprise(flat: Floats, clues: Array, stage: Array, place: Ints) -> tuple[float, Floats]:
        log_chances, true = _log_chances(flat.reshape(PRIOR.shape), clues, stage), (np.arange(len(place)), place)
        excess = np.exp(log_chances)
        excess[true] -= 1
        gradient = stage.T @ (clues @ excess[:, :, None])[:, :, 0] / len(place)
        return -float(log_chances[true].mean(dtype=float)), gradient.ravel().astype(float)

    def objective(flat: Floats) -> tuple[float, Floats]:
        value, gradient = surprise(flat, *lessons)
        pull, drift = PRIOR_TRIPS / min(len(train), MAX_LESSONS), flat - PRIOR.ravel()
        return value + pull * drift @ drift / 2, gradient + pull * drift

    def record(flat: Floats) -> None:
        curve.train.append(surprise(flat, *lessons)[0])
        curve.validation.append(surprise(flat, *checks)[0])
        progress(len(curve.train) / MAX_ITERATIONS, "Weighing each driver's habits")

    lessons, checks = examples(train[-MAX_LESSONS:], True), examples(validation[: MAX_LESSONS // 4], False)
    curve, options = LossCurve(train=[], validation=[]), {"maxiter": MAX_ITERATIONS}
    best = minimize(objective, PRIOR.ravel(), jac=True, method="L-BFGS-B", callback=record, options=options)
    return memory | {"clues": best.x.reshape(PRIOR.shape)}, curve


def _log_chances(weights: Floats, clues: Array, stage: Array) -> Array:
    return log_softmax(np, ((stage @ weights.astype(np.float32))[:, None] @ clues)[:, 0])


def _by_driver(memory: Weights, driver: Ints) -> list[tuple[Ints, slice]]:
    """Each driver's rows of `driver`, and of the memory."""
    order = np.argsort(driver, kind="stable")
    numbers, firsts = np.unique(driver[order], return_index=True)
    spans = [slice(*memory["bounds"][number : number + 2]) for number in numbers]
    return list(zip(np.split(order, firsts)[1:], spans, strict=True))


def _new_spots(origin: Floats, position: Floats) -> Floats:
    """As (trip, spot, xyz)."""
    ways = np.column_stack([SPOTS.real, SPOTS.imag]) @ compass(position)[:, :2]
    return np.asarray(position[:, None] + ways * (length(position - origin) + NEAR_KM)[:, None, None])


def _clues(memory: Weights, known: Known, batch: list[Array], spots: Floats) -> tuple[Array, Array]:
    """The clues as (trip, clue, place or spot), and how far each row of the weights applies to each trip."""
    driver, *seen = batch
    origin, position, heading = seen[-3:]
    places, new = known.places, spots.shape[1]
    come_km = length(position - origin)[:, None].astype(np.float32)
    origin_km, km = (places.distances(points, spots).astype(np.float32) for points in (origin, position))
    ahead_km = np.hstack([heading @ places.centres.T, np.einsum("ti,tsi->ts", heading, spots)])
    ahead_km -= (heading * position).sum(axis=1, keepdims=True)
    layout = (
        np.log(np.r_[places.popularity, np.full(new, 1 / len(places))]),
        origin_km < np.r_[places.reach_km, np.full(new, NEAR_KM)],
        np.log(origin_km + NEAR_KM),
        np.log(km + NEAR_KM),
        np.log((come_km + km + NEAR_KM) / (origin_km + NEAR_KM)),
        ahead_km / (km + NEAR_KM),
        np.log1p(km / (come_km + NEAR_KM)),
        np.arange(len(places) + new) >= len(places),
    )
    clues = np.zeros((len(driver), len(CLUES), len(places) + new), np.float32)
    for index, clue in enumerate(layout, VOTES):
        clues[:, index] = clue
    for rows, own in _by_driver(memory, driver):
        ended_at = (memory["place"][own, None] == np.arange(len(places))).astype(np.float32)
        likeness = _likeness(memory, own, *(part[rows] for part in seen))
        votes = likeness.reshape(len(rows) * VOTES, -1) @ ended_at
        clues[rows, :VOTES, : len(places)] = np.log(1 + votes / FAINT_VOTE).reshape(len(rows), VOTES, -1)
    return clues, np.hstack([np.ones_like(come_km), _under_way(origin, position)], dtype=np.float32)


def _under_way(origin: Floats, position: Floats) -> Floats:
    """A column that rises from 0 at the origin towards 1."""
    return np.asarray(1 - np.exp(-length(position - origin) / UNDER_WAY_KM))[:, None]


def _likeness(
    memory: Weights, own: slice, start: Floats, hour: Floats, day: Ints, origin: Floats, at: Floats, heading: Floats
) -> Array:
    """How much each trip resembles each that its driver ended before it, as (trip, kind of vote, earlier trip)."""
    routes = memory["route"][own].astype(float)
    hours_apart = 12 - np.abs(12 - np.abs(hour[:, None] - memory["hour"][own]))
    past_day = memory["weekday"][own]
    same_origin = _bell(all_distances(origin, routes[:, 0]) / NEAR_KM)
    same_time = _bell(hours_apart / SAME_TIME_H) * np.where((day[:, None] < 5) == (past_day < 5), 1, FAINT_VOTE)
    same_day = _bell(hours_apart / (3 * SAME_TIME_H)) * (day[:, None] == past_day)
    same_road = _same_road(routes, at, heading)
    on_track = 1 - _under_way(origin, at) * (1 - same_road) * (1 - OFF_TRACK_VOTE)  # the hour yields to the road
    by_hour = [on_track * likeness for likeness in (same_time, same_origin * same_time, same_origin * same_day)]
    kinds = [np.ones_like(same_origin), same_origin, *by_hour, same_road, same_origin * same_road]
    return np.stack(kinds, axis=1, dtype=np.float32) * (memory["ended"][own] <= start[:, None])[:, None]


def _same_road(routes: Floats, position: Floats, heading: Floats) -> Floats:
    """Whether each earlier route passed this position, going this way."""
    legs = np.diff(routes, axis=1)
    middles = routes[:, :-1] + legs / 2
    km = all_distances(position, middles.reshape(-1, 3)).reshape(len(position), *legs.shape[:2])
    nearest = km.argmin(axis=2)
    along = np.einsum("tej,tj->te", unit(legs)[np.arange(len(routes)), nearest], heading)
    slack_km = SAME_ROAD_KM + length(legs).mean(axis=1) / 2
    return np.asarray(_bell(np.take_along_axis(km, nearest[..., None], 2)[..., 0] / slack_km) * along.clip(0))


def _bell(x: Floats) -> Floats:
    return np.asarray(np.exp(-np.minimum(x * x, 30) / 2))  # never so small that float32 slows down on it
