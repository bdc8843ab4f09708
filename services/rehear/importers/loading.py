"""Recording a file's turns in batches, so that memory stays bounded."""

from collections.abc import Callable, Iterable

from rehear.client import Rehear
from rehear.importers.turn_lines import Line
from rehear_streams.errors import InvalidInputError
from rehear_streams.events import Turn
from rehear_streams.fields import Frozen

_BATCH_TURNS = 1000
_BATCH_BYTES = 4 << 20


class Summary(Frozen):
    added: int
    already_recorded: int
    conflicts: int
    """Turns whose id was already recorded with different text."""
    refused: int

    @property
    def failed(self) -> bool:
        return self.refused > 0


def load(memory: Rehear, lines: Iterable[Line], on_line: Callable[[Line], None]) -> Summary:
    batch: list[Turn] = []
    size = read = refused = duplicates = conflicts = 0

    def record() -> None:
        nonlocal size, duplicates, conflicts
        receipt = memory.record_many(batch)
        duplicates += len(receipt.duplicates)
        conflicts += len(receipt.conflicts)
        batch.clear()
        size = 0

    for line in lines:
        on_line(line)
        if isinstance(line.content, InvalidInputError):
            refused += 1
            continue
        batch.append(line.content)
        read += 1
        size += line.size
        if len(batch) == _BATCH_TURNS or size > _BATCH_BYTES:
            record()
    record()
    return Summary(
        added=read - duplicates - conflicts,
        already_recorded=duplicates,
        conflicts=conflicts,
        refused=refused,
    )
