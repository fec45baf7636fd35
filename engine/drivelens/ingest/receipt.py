"""What was made of a file, for the user to check."""

from collections import Counter
from dataclasses import dataclass

from pydantic import BaseModel

from drivelens.recording import Recording
from drivelens.wording import counted


class Receipt(BaseModel):
    file: str
    format: str
    rows: int = 0
    units: dict[str, str] = {}  # as the file had them: {"speed": "km/h", "acceleration": "g"}
    time_zone: str = "UTC"  # in which the file's times were read
    sample_rate_hz: dict[str, float] = {}  # of each sensor that was found: {"GPS": 1.0, "accelerometer": 50.0}
    guessed_encoding: str | None = None  # one of `CODE_PAGES`, when the text was not Unicode
    date_assumed: bool = False
    incomplete: bool = False  # damage kept a part of the file from being read; a note says which
    dropped: dict[str, int] = {}  # rows by reason, such as "impossible coordinates"
    notes: list[str] = []  # one sentence for each thing that was corrected or assumed

    def remarks(self) -> list[str]:
        """What was left out, corrected or assumed, a sentence each."""
        return [*(f"{counted(rows, 'row')} left out: {reason}." for reason, rows in self.dropped.items()), *self.notes]

    def with_dropped(self, more: Counter[str]) -> "Receipt":
        return self.model_copy(update={"dropped": dict(Counter(self.dropped) + more)})


@dataclass(frozen=True, slots=True)
class ReadResult:
    recordings: list[Recording]  # in order of time
    receipt: Receipt
