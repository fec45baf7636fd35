"""A recording becomes trips, and a trip becomes motion in the vehicle's frame."""

from drivelens.motion.estimate import estimate_motion, estimate_motions
from drivelens.motion.exposure import measure_exposures
from drivelens.motion.trips import clean_trip, find_trips, find_trips_of_each

__all__ = ["clean_trip", "estimate_motion", "estimate_motions", "find_trips", "find_trips_of_each", "measure_exposures"]
