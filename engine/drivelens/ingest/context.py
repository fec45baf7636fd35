"""One file being read: what the user said about it, and what they will be told."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, SupportsInt

from drivelens.errors import DriveLensError
from drivelens.files import name_of
from drivelens.ingest.options import ReadOptions
from drivelens.ingest.questions import AmbiguousFileError, Option, Question
from drivelens.ingest.receipt import Receipt

GIVE_THE_DATE = "Read it again with its date (--date on the command line)"
GIVE_THE_ZONE = "Read it again with its time zone (--zone on the command line)"
LONGEST_QUOTE = 40  # characters of a cell that a message repeats


def row_number(row: int) -> str:
    return f"row {row + 1}"


@dataclass(frozen=True)
class Reading:
    where: str  # the file, or the part of it, as messages name it
    options: ReadOptions
    receipt: Receipt
    strict: bool = False  # nobody will see the receipt, so what cannot be read is refused, not dropped
    header: tuple[str, ...] = ()
    preview: tuple[tuple[str, ...], ...] = ()
    locate: Callable[[int], str] = row_number  # where the user finds a row

    @classmethod
    def of(cls, path: Path, options: ReadOptions, strict: bool = False) -> Self:
        return cls(name_of(path), options, Receipt(file=name_of(path), format=""), strict)

    def drop(self, reason: str, rows: SupportsInt) -> None:
        if rows:
            self.receipt.dropped[reason] = self.receipt.dropped.get(reason, 0) + int(rows)

    def note(self, sentence: str) -> None:
        if sentence not in self.receipt.notes:
            self.receipt.notes.append(sentence)

    def read_in_part(self, sentence: str) -> None:
        self.receipt.incomplete = True
        self.note(sentence)

    def refusal(self, cause: str) -> DriveLensError:
        return DriveLensError(f"{self.where} {cause}.")

    def question(
        self, cause: str, option: Option, about: str, prompt: str, choices: dict[str, str], **details: Any
    ) -> DriveLensError:
        """`details` are further fields of the `Question`."""
        asked = Question(f"{self.where} {cause}.", option, about, prompt, choices, self.header, self.preview, **details)
        return AmbiguousFileError(f"{asked.cause} {asked.how_to_answer()}.", asked)


def quoted(cell: object) -> str:
    text = " ".join(str(cell).split())
    return repr(text if len(text) <= LONGEST_QUOTE else text[:LONGEST_QUOTE] + "…")
