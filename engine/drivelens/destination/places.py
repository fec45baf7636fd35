"""The places where trips start and end: k-means, with as many clusters as the data calls for."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from drivelens.arrays import Floats, Ints
from drivelens.destination.space import all_distances, length
from drivelens.destination.tracks import Tracks

COUNTS = (2, 4, 6, 9, 13, 20, 30, 45, 70, 100, 150, 200, 300, 450, 600, 900)
TIGHT_KM = 0.06  # at this mean distance from its centre a place is one car park, and splitting it means nothing
CITY_PLACES = 300  # the thesis's number, for one city
LOOSE_KM = 0.4  # with that many and still this far, the fleet covers more than one city and needs more
MAX_POINTS = 20_000  # more hardly move the centres
MIN_REACH_KM = 0.3  # parking around the corner is still arriving
REACH_SPREADS = 2.5
MIN_SPREAD_KM = 0.05  # no place is a single point: GPS is not that good
UNSEEN_ARRIVALS = 0.5  # added to each place's count
ELSEWHERE = -1
BATCH = 1024  # rows of distances that stay in the processor's cache


@dataclass(frozen=True)
class Places:
    centres: Floats
    spread_km: Floats  # root mean square distance from the centre
    arrivals: Ints
    elbow: Floats  # rows of each number of places tried, and the mean km from a point to its centre

    def __len__(self) -> int:
        return len(self.centres)

    @property
    def reach_km(self) -> Floats:
        return np.maximum(REACH_SPREADS * self.spread_km, MIN_REACH_KM)

    @property
    def popularity(self) -> Floats:
        """The share of trips that end at each place, and never zero."""
        return np.asarray((self.arrivals + UNSEEN_ARRIVALS) / (self.arrivals + UNSEEN_ARRIVALS).sum())

    @cached_property
    def apart_km(self) -> Floats:
        return all_distances(self.centres, self.centres).astype(np.float32)

    def mean(self, weights: Floats) -> Floats:
        """The weighted mean of the centres, for each row of weights."""
        weights = weights.astype(float)  # the centres are 6,371 km long, so the weights must sum to exactly one
        return np.asarray(weights @ self.centres / weights.sum(axis=1, keepdims=True))

    def distances(self, points: Floats, spots: Floats) -> Floats:
        """From each point to every place, and then to its own further spots, which are (point, spot, xyz)."""
        return np.hstack([all_distances(points, self.centres), length(spots - points[:, None])])

    def median(self, chances: Floats, spots: Floats, steps: int) -> Floats:
        """The point that misses by least on average: Weiszfeld's steps, from the place that does.

        The chances are in the order of `distances`.
        """
        count, blur_km = len(self), np.r_[self.spread_km, np.full(spots.shape[1], MIN_REACH_KM / 2)]
        point: Floats = self.centres[(chances[:, :count] @ self.apart_km).argmin(axis=1)]
        for _ in range(steps):
            pull = chances / np.sqrt(self.distances(point, spots) ** 2 + blur_km**2)
            pull /= pull.sum(axis=1, keepdims=True)
            point = pull[:, :count] @ self.centres + (pull[:, None, count:] @ spots)[:, 0]
        return point

    def nearest(self, points: Floats) -> Ints:
        return _nearest(points, self.centres)

    def beyond_km(self, points: Floats) -> Floats:
        """How far each point lies outside the nearest place; negative within it."""
        place = self.nearest(points)
        return length(points - self.centres[place]) - self.reach_km[place]

    def at(self, points: Floats) -> Ints:
        """The place that each point is in, or ELSEWHERE."""
        return np.where(self.beyond_km(points) <= 0, self.nearest(points), ELSEWHERE)


def find_places(trips: Tracks) -> Places:
    from sklearn.cluster import KMeans  # slow to import, and only training needs it

    points = np.concatenate([trips.origin, trips.position])
    sample = np.random.default_rng(0).permutation(points)[:MAX_POINTS]
    most = min(len(trips), len(np.unique(sample.round(2), axis=0)))
    elbow = []
    for count in sorted({min(count, most) for count in COUNTS}):
        fitted = KMeans(count, n_init=1, max_iter=30, random_state=0).fit(sample)
        mean_km = length(sample - fitted.cluster_centers_[fitted.labels_]).mean()
        elbow.append((count, mean_km))
        if mean_km <= (LOOSE_KM if count >= CITY_PLACES else TIGHT_KM):
            break
    centres = fitted.cluster_centers_
    if count < CITY_PLACES or mean_km <= TIGHT_KM:  # otherwise the ends fill a city, and places are its districts
        centres = _joined(centres, np.bincount(fitted.labels_, minlength=count))
    place, count = _nearest(points, centres), len(centres)
    elbow = [*(row for row in elbow if row[0] < count), (count, length(points - centres[place]).mean())]
    squares = np.bincount(place, length(points - centres[place]) ** 2, count)
    spread_km = np.sqrt(squares / np.bincount(place, minlength=count).clip(1)).clip(MIN_SPREAD_KM)
    arrivals = np.bincount(place[len(trips) :], minlength=count)
    busiest = np.argsort(-arrivals, kind="stable")
    return Places(centres[busiest], spread_km[busiest], arrivals[busiest], np.array(elbow))


def _joined(centres: Floats, sizes: Ints) -> Floats:
    """Joins the two nearest centres until none is within reach of another: parking a street apart is one place."""
    centres, sizes = centres[sizes > 0], sizes[sizes > 0]
    apart = all_distances(centres, centres) + np.diag(np.full(len(centres), np.inf))
    while apart.min() < MIN_REACH_KM:
        kept, gone = pair = list(np.unravel_index(apart.argmin(), apart.shape))
        centres[kept] = np.average(centres[pair], axis=0, weights=sizes[pair])
        sizes[pair] = sizes[pair].sum(), 0
        apart[kept] = apart[:, kept] = np.where(sizes > 0, length(centres - centres[kept]), np.inf)
        apart[kept, kept] = apart[gone] = apart[:, gone] = np.inf
    return centres[sizes > 0]


def _nearest(points: Floats, centres: Floats) -> Ints:
    half_squares = length(centres) ** 2 / 2
    parts = np.array_split(points, len(points) // BATCH + 1)
    return np.concatenate([(part @ centres.T - half_squares).argmax(axis=1) for part in parts])
