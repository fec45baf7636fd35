"""Every behaviour in this package. Arrays that have a column for each are in the order of `BEHAVIOURS`."""

from importlib import import_module
from pkgutil import iter_modules

import numpy as np

from drivelens import behaviours
from drivelens.behaviours.base import Behaviour
from drivelens.behaviours.harsh import HarshBehaviour


def _discovered() -> list[Behaviour]:
    modules = [import_module(found.name) for found in iter_modules(behaviours.__path__, f"{behaviours.__name__}.")]
    found: list[Behaviour] = [module.BEHAVIOUR for module in modules if hasattr(module, "BEHAVIOUR")]
    for names in ([one.id for one in found], [kind.code for one in found for kind in one.kinds]):
        if len(set(names)) < len(names):
            raise ValueError(f"Two behaviours share one of {names}.")
    return sorted(found, key=lambda one: (one.code is None, one.code))


BEHAVIOURS = {one.id: one for one in _discovered()}
COLUMN = {name: column for column, name in enumerate(BEHAVIOURS)}
ON_TRIPS = {name: one for name, one in BEHAVIOURS.items() if one.kinds}  # those that have events
HARSH_BEHAVIOURS = {name: one for name, one in BEHAVIOURS.items() if isinstance(one, HarshBehaviour)}

KINDS = {kind.name: kind for one in ON_TRIPS.values() for kind in one.kinds}
BEHAVIOUR_OF = {kind.name: one for one in ON_TRIPS.values() for kind in one.kinds}
HARSH_KINDS = [name for name, one in BEHAVIOUR_OF.items() if one.id in HARSH_BEHAVIOURS]
URGENT_KINDS = [name for name, one in BEHAVIOUR_OF.items() if one.urgent]
LABELS = {name: one.label for name, one in (BEHAVIOURS | KINDS).items()}
COLOURS = {name: one.colour for name, one in (BEHAVIOURS | KINDS).items()}

# By column.
HARSH = np.array([name in HARSH_BEHAVIOURS for name in BEHAVIOURS])
URGENT = np.array([one.urgent for one in BEHAVIOURS.values()])
TIMED = np.array([one.unit.timed for one in BEHAVIOURS.values()])
