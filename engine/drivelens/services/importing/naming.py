"""Which driver, or which vehicle, each trip of a file goes to."""

from collections.abc import Iterable, Mapping

from sqlalchemy import Connection, Table

from drivelens.services.staff.people import add_all_named, name_key


class Naming:
    """A chosen name stands for every trip, unless the file tells several apart and the choice is not `binding`.

    `meant` has the name to use for the key of another spelling.
    """

    def __init__(
        self,
        table: Table,
        in_file: Iterable[str | None],
        chosen: str | None,
        binding: bool = False,
        meant: Mapping[str, str] | None = None,
    ) -> None:
        names = list(dict.fromkeys(in_file))
        several = not binding and len({name_key(name) for name in names if name}) > 1
        final = {name: (name or chosen) if several else (chosen or name) for name in names}
        if meant:
            final = {name: meant.get(name_key(spelled or ""), spelled) for name, spelled in final.items()}
        self.key_of = {name: name_key(spelled or "") or None for name, spelled in final.items()}
        self.notes = [f"The file names several {table.name}, and those names were kept."] if several and chosen else []
        self._table = table
        self._spelling = {self.key_of[name]: final[name] for name in reversed(names) if self.key_of[name]}

    def add_missing(self, connection: Connection, ids: dict[str, int], keys: Iterable[str | None]) -> list[int]:
        """Adds a row for each key that `ids` lacks, and enters it there. Returns the new ids."""
        missing = [key for key in dict.fromkeys(keys) if key and key not in ids]
        ids |= zip(
            missing,
            add_all_named(connection, self._table, [self._spelling.get(key) or key for key in missing]),
            strict=True,
        )
        return [ids[key] for key in missing]
