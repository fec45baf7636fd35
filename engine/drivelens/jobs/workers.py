"""Worker processes that never outlive the process that they work for."""

import contextlib
import os
import threading
import time
from typing import Any

import psutil

CHECK_EVERY_S = 0.5


def in_parallel(tasks: int) -> Any:
    """A joblib `Parallel` that yields results in order. Left alone, its workers would run on after a killed import."""
    from joblib import Parallel, cpu_count

    workers = min(cpu_count(), tasks)
    return Parallel(workers, return_as="generator", max_nbytes=None, initializer=_follow, initargs=(os.getpid(),))


def _follow(parent_id: int) -> None:
    threading.Thread(target=_end_after, args=[parent_id], daemon=True).start()


def _end_after(parent_id: int) -> None:
    with contextlib.suppress(psutil.NoSuchProcess):
        parent = psutil.Process(parent_id)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(CHECK_EVERY_S)
    os._exit(1)
