"""A file's bytes as UTF-8."""

import codecs

import chardet

from drivelens.errors import DriveLensError
from drivelens.ingest.context import Reading, quoted
from drivelens.ingest.options import CODE_PAGES

UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")


def as_utf8(content: bytes, reading: Reading) -> bytes:
    encoding = reading.options.encoding or _detected(content, reading)
    if encoding == "ascii":  # the usual case, spared two copies
        return content
    try:
        return content.decode(encoding, "replace").encode().removeprefix(codecs.BOM_UTF8)
    except (LookupError, UnicodeError):
        raise DriveLensError(
            f"{quoted(encoding)} is not a known encoding: use utf-8, {', '.join(CODE_PAGES)}."
        ) from None


def _detected(content: bytes, reading: Reading) -> str:
    """From the whole file, since a lone accent may be anywhere."""
    found = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=[*UNICODE, *CODE_PAGES])["encoding"]
    encoding = codecs.lookup(found or "utf-8").name  # none if it has control characters, as after a loss of power
    if encoding in CODE_PAGES:
        reading.receipt.guessed_encoding = encoding
        reading.note(
            f"The text is not Unicode, so its encoding was guessed: {CODE_PAGES[encoding]} ({encoding}). "
            "If names look wrong, read the file again with another encoding."
        )
    return encoding
