"""Joins the partitions' answers into the one that a single service would give."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from operator import attrgetter
from typing import TypeVar

import pyarrow as pa
import pyarrow.parquet as pq

from rehear.api.calls import Parquet
from rehear.api.reports import Generation, Status
from rehear_projections.results import Difference, Replay

_Key = TypeVar("_Key")


def status(parts: Sequence[Status]) -> Status:
    lag = _sum(part.lag for part in parts)
    if "admit" in lag:
        # Every partition reports the whole of `turns`, which is not divided by space.
        lag["admit"] = max(part.lag.get("admit", 0) for part in parts)
    return Status(
        turns=sum(part.turns for part in parts),
        pending=sum(part.pending for part in parts),
        conflicts=sum(part.conflicts for part in parts),
        memories=_sum(part.memories for part in parts),
        decisions=_sum(part.decisions for part in parts),
        lag=lag,
        failures=[failure for part in parts for failure in part.failures],
        spaces=dict(sorted(space for part in parts for space in part.spaces.items())),
    )


def generations(parts: Sequence[list[Generation]]) -> list[Generation]:
    def joined(first: Generation) -> Generation:
        every = [each for part in parts for each in part if each.number == first.number]
        pending = _sum(each.pending_by_partition for each in every)
        return first.model_copy(
            update={"pending": sum(pending.values()), "pending_by_partition": pending}
        )

    return list(map(joined, parts[0]))


def replay(parts: Sequence[Replay]) -> Replay:
    def joined(field: str) -> list[Difference]:
        found = (difference for part in parts for difference in getattr(part, field))
        return sorted(found, key=attrgetter("space"))

    return parts[0].model_copy(
        update={each: joined(each) for each in ("added", "removed", "changed")}
    )


def parquet(parts: Sequence[Parquet]) -> Parquet:
    files = [pq.ParquetFile(pa.BufferReader(part.content)) for part in parts]
    sink = pa.BufferOutputStream()
    with pq.ParquetWriter(sink, files[0].schema_arrow, compression="zstd") as writer:
        for file in files:
            for batch in file.iter_batches(10_000):
                writer.write_batch(batch)
    return Parquet(content=bytes(sink.getvalue()))


def _sum(counts: Iterable[Mapping[_Key, int]]) -> dict[_Key, int]:
    """Unlike adding Counters, it keeps the zeros."""
    total = Counter[_Key]()
    for each in counts:
        total.update(each)
    return dict(total)
