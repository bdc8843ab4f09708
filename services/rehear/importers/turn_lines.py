"""The turn format as JSON Lines, read a line at a time."""

import codecs
import hashlib
import json
from collections.abc import Iterator
from typing import IO, NamedTuple

from rehear_streams.errors import InvalidInputError
from rehear_streams.events import Turn

MAX_LINE_BYTES = 8 << 20
"""Room for 1 MiB of text in which every character is escaped."""


class Line(NamedTuple):
    number: int
    size: int
    content: Turn | InvalidInputError


def read_turns(file: IO[bytes], space: str | None, name: str) -> Iterator[Line]:
    """Each line's turn, or what is wrong with it. `space` is for lines that name none."""
    for number, raw in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES + 1), b""), 1):
        if number == 1 and raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise InvalidInputError("the file is UTF-16; save it as UTF-8")
        size = len(raw)
        if size > MAX_LINE_BYTES:
            while raw and not raw.endswith(b"\n"):
                size += len(raw := file.readline(MAX_LINE_BYTES))
            yield Line(number, size, InvalidInputError("text: the line is over the limit of 8 MiB"))
        elif raw := raw.removeprefix(codecs.BOM_UTF8).strip():
            try:
                yield Line(number, size, _turn(raw, space, f"{name}\n{number}"))
            except InvalidInputError as error:
                yield Line(number, size, error)


def _turn(raw: bytes, space: str | None, place: str) -> Turn:
    try:
        fields = json.loads(raw.decode())
    except UnicodeDecodeError:
        raise InvalidInputError("the line is not UTF-8; save the file as UTF-8") from None
    except json.JSONDecodeError as error:
        raise InvalidInputError(
            f"not valid JSON ({error.msg}, column {error.colno}); "
            "each line must be one whole object"
        ) from None
    except (RecursionError, ValueError):
        raise InvalidInputError("the JSON is nested too deeply, or has too long a number") from None
    if not isinstance(fields, dict):
        raise InvalidInputError("the line must be one JSON object, with space and text")
    if space and fields.get("space") is None:
        fields["space"] = space
    if fields.get("id") in (None, ""):
        # The same line of the same file gets the same id, so that an import can be run again.
        salt = hashlib.blake2b(place.encode(errors="surrogateescape")).digest()
        fields["id"] = "t_" + hashlib.blake2b(raw, key=salt, digest_size=16).hexdigest()
    return Turn.parse(fields)
