"""Compares two generations with the DuckDB query in differences.sql.

No space depends on another, so they are loaded a batch at a time, and an instance that holds only
some of them gives their part of the result.
"""

from collections.abc import Iterable, Iterator, Mapping
from importlib.resources import files
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from rehear_projections.audit.connection import connect
from rehear_projections.results import Difference, Replay
from rehear_streams.domain.candidates import QUOTE_MARK
from rehear_streams.domain.chains import START
from rehear_streams.ports import LogReader

_EXCERPT = 200
_RECORDS_PER_READ = 1000
_RECORDS_PER_QUERY = 20_000
_TEXT = pa.large_string()
_SETTINGS = pa.schema({"number": pa.int32(), "key": _TEXT, "words": _TEXT})
_RECORDS = pa.schema({"is_new": pa.bool_(), "until": pa.int64(), "body": _TEXT})
_DIFFERENCES = pa.schema(
    dict.fromkeys(Difference.model_fields, _TEXT) | {"turn_ids": pa.list_(_TEXT)}
)


class _Record(NamedTuple):
    is_new: bool
    until: int
    body: str


def compare(log: LogReader, live: int, other: int, settings: Mapping[str, str]) -> Replay:
    """`settings` says how each setting that differs between the two has changed."""
    found = list(differences(log, live, other, None, settings))
    return Replay(
        generation=other,
        added=[each for each in found if each.before is None],
        removed=[each for each in found if each.after is None],
        changed=[each for each in found if each.before and each.after],
    )


def differences(
    log: LogReader, live: int, other: int, spaces: list[str] | None, settings: Mapping[str, str]
) -> Iterator[Difference]:
    """In these spaces or in all, as far as both generations have decided each."""
    query = files(__package__).joinpath("differences.sql").read_text(encoding="utf-8")
    changed = [
        {"number": number, "key": key, "words": f" [{key}: {change}]"}
        for number, (key, change) in enumerate(settings.items())
    ]
    chosen = log.spaces_that_differ(live, other) if spaces is None else dict.fromkeys(spaces)
    with connect() as db:
        # An erasure could not reach text that had spilled into a temporary file.
        db.execute("SET temp_directory = ''")
        db.register("settings", pa.Table.from_pylist(changed, _SETTINGS))
        for names, records in _batches(log, live, other, chosen):
            db.register("records", pa.table(list(zip(*records, strict=True)), schema=_RECORDS))
            found = db.sql(query, params={"spaces": names, "answered": f"?{QUOTE_MARK}"})
            for row in found.to_arrow_table().to_pylist():
                if row["memory_id"] is None:
                    turn = log.position_of(row["space"], row["turn_ids"][0])
                    [(_, event)] = log.bare_events(row["space"], turn - 1, 1)
                    row["text"] = event.text[:_EXCERPT]
                yield Difference(**row)


def as_parquet(found: Iterable[Difference]) -> bytes:
    table = pa.Table.from_pylist([dict(each) for each in found], _DIFFERENCES)
    pq.write_table(table, sink := pa.BufferOutputStream(), compression="zstd")
    return bytes(sink.getvalue())


def _batches(
    log: LogReader, live: int, other: int, spaces: Iterable[str]
) -> Iterator[tuple[list[str], list[_Record]]]:
    """Some whole spaces at a time, with their records in both generations."""
    names: list[str] = []
    records: list[_Record] = []
    for space in spaces:
        names.append(space)
        until = min(log.head("decisions", space, generation) for generation in (live, other))
        for is_new, generation in ((False, live), (True, other)):
            after = START
            while after < until and (
                batch := log.settled_in(space, generation, after, _RECORDS_PER_READ)
            ):
                records += (_Record(is_new, until, each.decisions_json) for each in batch)
                after = batch[-1].decided.position
        if len(records) >= _RECORDS_PER_QUERY:
            yield names, records
            names, records = [], []
    if records:
        yield names, records
