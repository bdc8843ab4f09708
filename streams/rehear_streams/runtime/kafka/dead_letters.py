"""Dead letters: records that could not be admitted, kept with the reason and redacted."""

import json
from contextlib import suppress
from datetime import datetime
from typing import Literal

from rehear_streams.domain.errors import InvalidInputError, NotFoundError
from rehear_streams.domain.events import Turn
from rehear_streams.domain.fields import Frozen
from rehear_streams.policy.redact import Redact
from rehear_streams.runtime.kafka.broker import Broker
from rehear_streams.runtime.kafka.partition_reader import latest_values
from rehear_streams.runtime.kafka.records import MAX_TURN_BYTES, Partition, Record, partition_of
from rehear_streams.runtime.kafka.topics import DEAD_LETTERS, Layout
from rehear_streams.safety.secrets.redaction import redacted, redacted_json
from rehear_streams.stages.admit import Arrival

_KEPT_CHARACTERS = 2 << 20
_JSON_ESCAPES = {"\\n": "\n", "\\r": "\r", "\\t": "\t", '\\"': '"', "\\/": "/"}


class DeadLetter(Frozen):
    """A record of `turns` that could not be admitted."""

    v: Literal[1] = 1
    id: str
    at: datetime
    partition: int
    offset: int
    reason: str
    value: str | None
    """The record as text, less its secrets. Absent if it may be off the record, or unredacted."""
    cut: bool = False
    """Whether only the value's beginning is kept."""

    def record(self) -> Record:
        # A redelivery has the same key, and so makes no second letter.
        return Record(self.id.encode(), self.model_dump_json().encode(), b"")


def turn_in(value: bytes | None) -> Turn:
    """Parse a record as a turn. A command's fields are refused as unknown."""
    if not value:
        raise InvalidInputError("the record is empty; it must be a turn, as a JSON object")
    try:
        fields = json.loads(value.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise InvalidInputError("the record is not UTF-8") from None
    except json.JSONDecodeError as error:
        raise InvalidInputError(f"the record is not JSON, at character {error.pos}") from None
    except (RecursionError, ValueError):
        raise InvalidInputError("the record nests too deep, or has too long a number") from None
    if not isinstance(fields, dict):
        raise InvalidInputError("the record must be one turn, as a JSON object")
    return Turn.parse(fields)


def letter(
    tp: Partition, record: Record, arrival: Arrival, reason: str, redact: Redact
) -> DeadLetter:
    value = None
    # Redaction may be the very thing that failed, and even then the partition must go on.
    with suppress(Exception):
        value = _keepable(record.value or b"", redact)
    return DeadLetter(
        id=arrival.id,
        at=arrival.at,
        partition=tp.partition,
        offset=record.offset,
        # The reason names unknown fields, which are the publisher's text, so redact it too.
        reason=_encodable(redacted(reason, redact)),
        value=value and _encodable(value[:_KEPT_CHARACTERS]),
        cut=len(value or "") > _KEPT_CHARACTERS,
    )


def _keepable(value: bytes, redact: Redact) -> str | None:
    # Without its NULs, ASCII that was sent as UTF-16 can be read, and so redacted.
    text = value.replace(b"\0", b"").decode("utf-8-sig", "replace")
    with suppress(ValueError, RecursionError):
        fields = json.loads(text)
        if isinstance(fields, dict):
            if fields.get("off_record") not in (None, False, ""):
                return None
        elif "off_record" in text:
            return None
        return json.dumps(redacted_json(fields, redact), ensure_ascii=False)
    if "off_record" in text:
        return None
    return redacted(unescaped(text), redact)


def unescaped(broken_json: str) -> str:
    """With the common escapes undone, since the "n" of a line break would hide a key after it."""
    for escape, character in _JSON_ESCAPES.items():
        broken_json = broken_json.replace(escape, character)
    return broken_json


def _encodable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


class DeadLetters:
    def __init__(self, broker: Broker, layout: Layout) -> None:
        self._broker, self._layout = broker, layout

    def standing(self) -> dict[str, DeadLetter]:
        """The letters that have not been dropped, by id, oldest first."""
        letters = map(
            DeadLetter.model_validate_json, latest_values(self._broker, DEAD_LETTERS).values()
        )
        return {dead.id: dead for dead in letters}

    def find(self, letter_id: str) -> DeadLetter:
        if found := self.standing().get(letter_id):
            return found
        raise NotFoundError("no dead letter has that id; `rehear dead-letters list` shows them")

    def retry(self, dead: DeadLetter, corrected: bytes | None = None) -> Turn:
        """Publish the turn again and drop the letter. One that is still invalid is refused."""
        if corrected is None and (dead.value is None or dead.cut):
            raise InvalidInputError("the letter does not hold the whole turn; give a corrected one")
        turn = turn_in((dead.value or "").encode() if corrected is None else corrected)
        # With the letter's id, a retry that is cut short and run again still counts once.
        turn = turn.model_copy(update={"id": turn.id or dead.id, "at": turn.at or dead.at})
        if len(body := turn.model_dump_json().encode()) > MAX_TURN_BYTES:
            raise InvalidInputError(f"the turn is over {MAX_TURN_BYTES >> 20} MiB as JSON")
        tp = Partition("turns", partition_of(turn.space, self._layout.turn_partitions))
        self._broker.publish({tp: [Record(turn.space.encode(), body)]})
        self.drop(dead)
        return turn

    def drop(self, dead: DeadLetter) -> None:
        self._broker.publish({DEAD_LETTERS: [Record(dead.id.encode(), None)]})
