"""Settings for DriveLens's own processes, which are made before the libraries load."""

import atexit
import gc

# The numerical libraries' threads otherwise spin while they wait for each other,
# and on a busy machine training takes many times as long.
SHARING_THE_CORES = {"OPENBLAS_NUM_THREADS": "1", "OMP_WAIT_POLICY": "PASSIVE"}

COLLECT_AFTER_OBJECTS = 1_000_000  # more than loading the libraries makes, none of which is garbage


def collect_garbage_seldom() -> None:
    """For a process that does one piece of work and ends.

    Python would search its libraries and trips for cycles again and again, and take them all apart at the end.
    """
    gc.set_threshold(COLLECT_AFTER_OBJECTS)
    atexit.register(gc.freeze)
