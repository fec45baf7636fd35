"""What runs in other processes during the tests. They are forked from one that has loaded all of this already."""

import itertools
import os
import resource
import signal
import sys

from sqlalchemy import event

import drivelens.services.learning.destinations  # noqa: F401
from drivelens.errors import DriveLensError
from drivelens.pipeline import analyze_trip
from drivelens.services.deleting import delete_driver
from drivelens.services.importing.one_file import import_file
from drivelens.store import LOCAL_MANAGER, open_store
from drivelens.store.rows import rows_of
from tests.store.stories import drive

rows_of([analyze_trip(drive())])  # loads the models and the time zones


def _die_at(step, store):
    """Kills this process just before that statement, commit or change to a file."""
    steps = itertools.count(1)

    def count(*_):
        if next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    for moment in ("before_cursor_execute", "commit"):
        event.listen(store.engine, moment, count)
    sys.addaudithook(lambda name, _: name in ("os.rename", "os.remove", "shutil.rmtree") and count())


def import_until_killed(home, url, path, step):
    store = open_store(home, url)
    _die_at(step, store)
    import_file(store, LOCAL_MANAGER, path)


def delete_until_killed(home, url, driver_id, step):
    store = open_store(home, url)
    _die_at(step, store)
    delete_driver(store, LOCAL_MANAGER, driver_id)


def import_onto_a_full_disk(home, url, path, room):
    store = open_store(home, url)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
    try:
        import_file(store, LOCAL_MANAGER, path)
    except DriveLensError:
        os._exit(3)


def import_all(home, url, paths, together):
    together.wait()
    for path in paths:
        import_file(open_store(home, url), LOCAL_MANAGER, path)
