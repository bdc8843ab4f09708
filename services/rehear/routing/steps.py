"""The calls that only members make of each other: one partition's part of a call over several."""

from collections.abc import Callable
from dataclasses import fields
from typing import Any, Self

import numpy as np
from pydantic import TypeAdapter

from rehear.api import calls
from rehear.api.turns import TurnsCall
from rehear.operations import audit, ingest, key_limits, recall, replays
from rehear.operations.shares import Share
from rehear.operations.unit_of_work import UnitOfWork, arrival
from rehear_projections.audit import gathered
from rehear_projections.recall.hits import Hit
from rehear_projections.recall.merging import Placed
from rehear_projections.recall.quotes import Quote
from rehear_streams.domain.fields import Frozen

_HIT = TypeAdapter(Hit)


class _SentHit(Frozen):
    fields: dict[str, Any]
    """A `Hit`'s, without what its quote has cached."""
    vector: bytes | None

    @classmethod
    def of(cls, hit: Hit, vector: bytes | None = None) -> Self:
        quote = {each.name: getattr(hit.quote, each.name) for each in fields(Quote) if each.init}
        return cls(fields=hit._asdict() | {"quote": quote}, vector=vector)

    def hit(self) -> Hit:
        """Validating gives each field back the type that JSON took from it."""
        return _HIT.validate_python(self.fields)


class SentShare(Frozen):
    """A `Share` in a form that JSON can carry."""

    core: list[_SentHit]
    found: list[_SentHit]
    epoch: int
    behind: bool

    @classmethod
    def of(cls, share: Share) -> Self:
        found = [
            _SentHit.of(hit, None if vector is None else vector.astype("<f4").tobytes())
            for hit, _, vector in share.found
        ]
        core = [_SentHit.of(hit) for hit in share.core]
        return cls(core=core, found=found, epoch=share.epoch, behind=share.behind)

    def share(self, number: int) -> Share:
        found = [
            Placed(each.hit(), number, np.frombuffer(each.vector, "<f4") if each.vector else None)
            for each in self.found
        ]
        return Share([each.hit() for each in self.core], found, self.epoch, self.behind)


class _ShareCall(calls.Call[SentShare]):
    """One space's share of a call with `also`, in the generation that the whole call sees."""

    number: int
    generation: int


class BriefShareCall(_ShareCall):
    name = "brief_share"
    of: calls.BriefCall


class SearchShareCall(_ShareCall):
    name = "search_share"
    of: calls.SearchCall


class QuotaCall(calls.Call[None]):
    """Refuses as recording the turns would, and records nothing."""

    name = "quota"
    of: calls.RecordCall


class FilesCall(calls.Sweep[list[tuple[str, calls.Parquet]]]):
    """A partition's rows for a query that runs on another member."""

    name = "files"
    of: calls.SqlCall
    generation: int
    """The live one, so that a promotion meanwhile does not mix two."""


class BeginReplayCall(calls.Call[int]):
    """Gives the replay its generation, which every partition then builds."""

    name, access = "begin_replay", "admin"
    of: calls.ReplayCall


class BuildCall(calls.Call[None]):
    """Decides and projects all that a generation lacks."""

    name, access = "build", "admin"
    generation: int


def _share(work: UnitOfWork, call: BriefShareCall | SearchShareCall) -> SentShare:
    return SentShare.of(recall.share_of(work.under(call.generation), call.of, call.number))


def _quota(work: UnitOfWork, call: QuotaCall) -> None:
    key_limits.require_room(
        work, ingest.admitted(work, [(turn, arrival()) for turn in call.of.turns])
    )


def _files(work: UnitOfWork, call: FilesCall) -> list[tuple[str, calls.Parquet]]:
    query = call.of.model_copy(update={"within": call.within})
    files = gathered.within_limit(audit.files_for(work.under(call.generation), query))
    return [(table, calls.Parquet(content=parquet)) for table, parquet in files]


def _begin_replay(work: UnitOfWork, call: BeginReplayCall) -> int:
    return replays.begin(work, call.of)


def _build(work: UnitOfWork, call: BuildCall) -> None:
    replays.catch_up(work.under(call.generation))


STEPS: dict[type[calls.Call[Any]], Callable[[UnitOfWork, Any], Any]] = {
    BriefShareCall: _share,
    SearchShareCall: _share,
    QuotaCall: _quota,
    FilesCall: _files,
    BeginReplayCall: _begin_replay,
    BuildCall: _build,
}
_FORWARDED: list[type[calls.Call[Any]]] = [*calls.CALLS, TurnsCall, *STEPS]
BY_NAME = {kind.name: kind for kind in _FORWARDED}
"""Every call that a member takes from another."""
