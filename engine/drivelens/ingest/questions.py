"""What a file leaves open. The command line names the option to pass; a page asks and remembers the answer."""

from dataclasses import dataclass, replace
from typing import Literal, cast

from drivelens.errors import DriveLensError
from drivelens.ingest.options import DateOrder, ReadOptions

Option = Literal["date-order", "column", "unit", "zone"]


@dataclass(frozen=True)
class Question:
    cause: str  # a sentence that names the file and what it leaves open
    option: Option  # the command line's option that answers it
    about: str  # the column or quantity, by our name for it
    prompt: str
    choices: dict[str, str]  # each answer, and how it is shown; for a zone, the likely ones
    header: tuple[str, ...] = ()
    preview: tuple[tuple[str, ...], ...] = ()  # the first rows under the header
    fitting: tuple[str, ...] | None = None  # the answers that the data allows, where it rules out some
    source: str = ""  # the program that wrote the file, where the answer holds for all its files

    def how_to_answer(self) -> str:
        """For the command line, without a full stop."""
        if self.option == "column" and len(self.choices) == 2 and self.about.endswith("latitude"):
            return f"Run it again with {' or '.join(f'--column {self.about}={header}' for header in self.choices)}"
        option = {
            "column": f"--column {self.about}=HEADER, where HEADER is the name of the right column",
            "unit": f"--unit {self.about}=UNIT, where UNIT is one of {', '.join(self.choices)}",
            "date-order": f"--date-order {' or '.join(self.choices)}",
            "zone": f"--zone and the zone's name, such as {' or '.join(self.choices)}",
        }[self.option]
        return f"Run it again with {option}" + (", or none if it is all one vehicle" if "none" in self.choices else "")

    def answered(self, options: ReadOptions, answer: str) -> ReadOptions:
        if self.option == "column":
            return replace(options, columns={**options.columns, self.about: answer})
        if self.option == "unit":
            return replace(options, units={**options.units, self.about: answer})
        if self.option == "zone":
            return replace(options, zone=answer)
        return replace(options, date_order=cast(DateOrder, answer))


class AmbiguousFileError(DriveLensError):
    def __init__(self, message: str, question: Question) -> None:
        super().__init__(message, question)  # both, so that it survives the way back from a worker process
        self.question = question

    def __str__(self) -> str:
        return str(self.args[0])
