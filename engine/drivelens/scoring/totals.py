"""Sums that scores and their intervals are made from. Pooling trips is adding their rows."""

from dataclasses import dataclass, fields

import numpy as np
import scipy

from drivelens.arrays import Bools, Floats, Ints
from drivelens.scoring.formula import RATE_PER


@dataclass(frozen=True, slots=True)
class Totals:
    """Each array has a row per trip, session or pool, and a column for each behaviour."""

    events: Floats
    unweighted: Floats  # the number of events, or their seconds if the behaviour is timed
    amount: Floats  # the same, with harder events counting for more
    exposure: Floats  # the metres or seconds in which that could have shown
    gps_only: Floats  # the part of the exposure that had no motion sensors
    checked: Floats  # the part that was fully checked: for speeding, against a road's limit
    squared_weights: Floats
    # These give the scatter from trip to trip.
    amount_squared: Floats
    amount_by_exposure: Floats
    exposure_squared: Floats

    @classmethod
    def of_rows(
        cls,
        events: Floats,
        unweighted: Floats,
        amount: Floats,
        exposure: Floats,
        gps_only: Floats,
        checked: Floats,
        squares: Floats,
    ) -> "Totals":
        return cls(
            events, unweighted, amount, exposure, gps_only, checked, squares, amount**2, amount * exposure, exposure**2
        )

    @property
    def plain_rate(self) -> Floats:
        """Events per 100 km, or the percent of the time. NaN where nothing could have shown."""
        return np.asarray(self.unweighted * RATE_PER / np.where(self.exposure > 0, self.exposure, np.nan))

    @property
    def checked_share(self) -> Floats:
        """Without exposure, as on a trip with no GPS, there is nothing to leave unchecked."""
        return np.divide(self.checked, self.exposure, out=np.ones_like(self.checked), where=self.exposure > 0)

    def __add__(self, other: "Totals") -> "Totals":
        return Totals(*(mine + theirs for mine, theirs in zip(self._parts(), other._parts(), strict=True)))

    def __getitem__(self, rows: Bools | Ints) -> "Totals":
        return Totals(*(part[rows] for part in self._parts()))

    def pooled(self, pool_of_row: Ints, pools: int) -> "Totals":
        """Rows whose pool is -1 are left out."""
        inside = pool_of_row >= 0
        entries = np.ones(inside.sum()), pool_of_row[inside], np.r_[0, np.cumsum(inside)]
        member = scipy.sparse.csc_array(entries, shape=(pools, len(pool_of_row)))
        return Totals(*((member @ part).reshape(pools, part.shape[1]) for part in self._parts()))

    def widened(self, columns: list[int]) -> "Totals":
        """For totals that hold only those behaviours' columns: the same, with zeros for the rest."""
        return Totals(*(part @ np.eye(len(RATE_PER))[columns] for part in self._parts()))

    def _parts(self) -> list[Floats]:
        return [getattr(self, part.name) for part in fields(self)]
