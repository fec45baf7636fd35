"""What the server does unasked: it brings outdated trips up to date, and reads a large fleet's default days ahead."""

import logging
import threading

from drivelens.services.reanalysis import catch_up, outdated_trips
from drivelens.store.atlas import stored_atlas
from drivelens.store.database import Store
from drivelens.store.trips import count_trips
from drivelens.store.viewer import LOCAL_MANAGER

MIN_TRIPS = 10_000  # fewer are read too quickly for anyone to wait
CHECK_EVERY_S = 3.0


def keep_preloaded(store: Store, stopping: threading.Event) -> None:
    """At once, and after each change. While the store is still changing, as in an import of many files, it waits."""
    loaded = seen = tried = None
    while not stopping.is_set():
        try:
            # Trying again only if the number or the roads changed, so that a damaged trip is not analysed for ever.
            waiting = outdated_trips(store, private_too=True), stored_atlas(store).edition
            if waiting != tried and (not waiting[0] or catch_up(store)):
                tried = waiting
            version = store.version()
            if version != loaded and seen in (None, version):
                loaded = version
                preload(store)
            seen = version
        except Exception:  # a screen that meets the same failure reports it
            logging.getLogger(__name__).debug("The fleet could not be read ahead.", exc_info=True)
        stopping.wait(CHECK_EVERY_S)


def preload(store: Store) -> None:
    """What Fleet opens on."""
    if count_trips(store, LOCAL_MANAGER) < MIN_TRIPS:
        return
    from drivelens.services.scoring import overview
    from drivelens.services.scoring.scores import fleet_scores

    fleet = fleet_scores(store, LOCAL_MANAGER)
    share = overview.fleet_rankings(fleet)[0]
    overview.fleet_headlines(fleet)
    overview.fleet_score(fleet, share)
    overview.fleet_board(fleet, share)
