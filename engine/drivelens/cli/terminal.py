"""How commands show progress and hand over their results."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from drivelens.files import replacing
from drivelens.progress import Progress, quietly

if TYPE_CHECKING:
    import pandas as pd


def printable(line: str) -> str:
    """Users' text without the control characters that a terminal would obey."""
    return "".join(character if character.isprintable() else " " for character in line)


def write_table(table: "pd.DataFrame", path: Path) -> None:
    from drivelens.handouts.tables import to_csv

    with replacing(path) as draft:
        draft.write_bytes(to_csv(table))


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Drawn on stderr, and only for a person: a pipe gets nothing."""
    if not sys.stderr.isatty():
        yield quietly
        return
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    columns = (
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TextColumn("{task.description}", markup=False),
    )
    with progress.Progress(*columns, console=console, transient=True) as bar:
        task = bar.add_task("", total=1)
        yield lambda share, message: bar.update(task, completed=share, description=printable(message))
