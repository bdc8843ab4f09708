"""Each operation, written once. The Python API and the command line are doors to it."""

import uuid
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import compress, islice
from typing import TYPE_CHECKING, Any

from rehear import calls
from rehear.reports import Receipt, SpaceStatus, Status
from rehear.runtime import Runtime
from rehear.served import ServedBriefs
from rehear.stores import Stores
from rehear_projections.recall import reading
from rehear_projections.recall.briefs import compose, four_bytes_each
from rehear_projections.recall.ranking import Query
from rehear_projections.results import Brief, Item, Memory, Why
from rehear_streams.errors import BehindError, InvalidInputError, ModelError
from rehear_streams.events import BriefServed
from rehear_streams.locks import Deadline
from rehear_streams.logs.sqlite import SqliteLog
from rehear_streams.memories import History, Viewpoint
from rehear_streams.models.embedder import Embedder
from rehear_streams.policy import Policy
from rehear_streams.stages.admit import Arrival, admit

if TYPE_CHECKING:
    from rehear_projections.recall.index import SpaceIndex

_QUERY_CHARACTERS = 8000


class Engine:
    def __init__(
        self,
        log: SqliteLog,
        runtime: Runtime,
        stores: Stores,
        embedder: Embedder,
        policy: Policy,
        timeout: float,
    ) -> None:
        self._log, self._runtime, self._stores = log, runtime, stores
        self._embedder, self._policy, self._timeout = embedder, policy, timeout
        self._served = ServedBriefs(log)
        self._level_at: object = None

    def run(self, call: calls.Call[calls.Result]) -> calls.Result:
        result: calls.Result = getattr(self, call.name)(call)
        return result

    def close(self) -> None:
        self._served.flush()
        self._runtime.close()
        self._log.close()

    def ready(self) -> bool:
        return self._runtime.ready()

    def keep_up(self, seconds: float) -> None:
        """A service's background step: work on what is pending, and cost little if nothing is."""
        mark = self._log.end(), self._log.last("decisions"), self._log.last("briefs")
        if mark == self._level_at:
            return
        deadline = Deadline(seconds)
        try:
            self._runtime.settle(
                None, deadline, lambda: self._stores.recall.catch_up(deadline), None
            )
        finally:
            self._project(Deadline(seconds))
        self._level_at = mark

    def record(self, call: calls.RecordCall) -> Receipt:
        arrivals = [(turn, _arrival()) for turn in call.turns]
        admitted = (admit(turn, arrival, self._policy.redact) for turn, arrival in arrivals)
        events = [event for event in admitted if event]
        ids = [event.origin.id for event in events]
        token, repeats = self._runtime.append(events)
        return Receipt(
            ids=[turn.id or arrival.id for turn, arrival in arrivals],
            token=token,
            duplicates=list(compress(ids, (repeat == "duplicate" for repeat in repeats))),
            conflicts=list(compress(ids, (repeat == "conflict" for repeat in repeats))),
        )

    def remember(self, call: calls.RememberCall) -> Memory:
        event = admit(call.turn, _arrival(), self._policy.redact, call.statement)
        if event is None:
            raise InvalidInputError("off_record: what is off the record cannot be remembered")
        self._runtime.append([event])
        with self._index(event.space) as index:
            first = self._log.first_settled(event.space, event.origin.id, self._stores.generation)
            said = first.extracted.event
            if (said.text, getattr(said, "statement", None)) != (event.text, event.statement):
                raise InvalidInputError("id: already names another turn, which stands")
            [decision] = first.decided.decisions
            if not decision.memory_id:
                raise InvalidInputError(f"not remembered, because {decision.reason}")
            history = index.memories.by_id[decision.memory_id]
            [memory] = reading.memories(event.space, [history], _viewpoint())
            return memory

    def sync(self, call: calls.SyncCall) -> None:
        deadline = Deadline(call.timeout)
        self._served.flush()
        self._runtime.settle(None, deadline, lambda: self._stores.recall.catch_up(deadline), None)
        self._project(deadline)

    def brief(self, call: calls.BriefCall) -> Brief:
        deadline = Deadline(self._timeout)
        behind = False
        try:
            self._settle(call.space, deadline, call.after)
        except (BehindError, ModelError):
            # A model that cannot load at all is reported below, when it meets the query.
            behind = True
        query = self._query(call.space, call.query, call.speaker) if call.query else None
        head = self._head(call.space)
        with self._stores.recall.reading(call.space, deadline) as index:
            behind |= index.position < head
            hits = reading.relevant(index, query, _viewpoint(call))
            text, lines, found = compose(hits, call.budget, call.counter or four_bytes_each)
        items = [line.item() for line in lines]
        brief = Brief(
            id=f"b_{uuid.uuid4().hex}", text=text, found=found, items=items, behind=behind
        )
        self._served.add(_served(call, brief))
        return brief

    def search(self, call: calls.SearchCall) -> list[Item]:
        query = self._query(call.space, call.query, call.speaker)
        with self._index(call.space, call.after) as index:
            hits = reading.relevant(index, query, _viewpoint(call))
            return [hit.item() for hit in islice(hits, call.limit)]

    def memories(self, call: calls.MemoriesCall) -> list[Memory]:
        with self._index(call.space, call.after) as index:
            histories = index.memories.learned_after(call.cursor)
            every = reading.memories(call.space, histories, _viewpoint(call))
            return list(islice((m for m in every if call.status in (None, m.status)), call.limit))

    def fact(self, call: calls.FactCall) -> Memory | None:
        with self._index(call.space, call.after) as index:
            values: list[History] = index.memories.by_key.get(call.key, [])
            held = reading.memories(call.space, reversed(values), _viewpoint(call))
            return next((memory for memory in held if memory.status == "active"), None)

    def why(self, call: calls.WhyCall) -> Why:
        deadline = Deadline(self._timeout)
        self._settle(call.space, deadline, call.after)
        return self._stores.audit.why(call.space, call.memory_id, deadline)

    def sql(self, call: calls.SqlCall) -> list[dict[str, Any]]:
        deadline = Deadline(self._timeout)
        spaces = [call.space] if call.space else call.within
        for space in [None] if spaces is None else spaces:
            self._settle(space, deadline, call.after)
        self._served.flush()
        return self._stores.audit.sql(call.query, spaces, deadline)

    def status(self, _call: calls.StatusCall) -> Status:
        generation, end = self._stores.generation, self._log.end()
        pending = self._log.pending(generation, end)
        unextracted = sum(self._log.pending(generation, end, "candidates").values())
        lag = {
            "extract": unextracted,
            "decide": max(0, sum(pending.values()) - unextracted),
            "recall": self._stores.recall.lag(),
            "audit": self._stores.audit.lag(Deadline()),
        }
        memories, decisions = self._stores.audit.counts(Deadline())
        spaces = {
            space: SpaceStatus(
                turns=turns,
                pending=pending.get(space, 0),
                conflicts=conflicts,
                memories=memories[space],
            )
            for space, turns, conflicts in self._log.turn_counts()
        }
        return Status(
            turns=sum(space.turns for space in spaces.values()),
            pending=sum(pending.values()),
            conflicts=sum(space.conflicts for space in spaces.values()),
            memories=sum(memories.values(), Counter()),
            decisions=sum(decisions.values(), Counter()),
            lag=lag,
            failures=self._log.failures(generation),
            spaces=spaces,
        )

    def _settle(self, space: str | None, deadline: Deadline, after: str | None) -> None:
        self._runtime.settle(space, deadline, lambda: None, after)

    def _project(self, deadline: Deadline) -> None:
        self._stores.recall.catch_up(deadline)
        self._stores.audit.catch_up(deadline)

    def _head(self, space: str) -> int:
        return self._log.head("decisions", space, self._stores.generation)

    @contextmanager
    def _index(self, space: str, after: str | None = None) -> Iterator["SpaceIndex"]:
        """For reads that have no way to say that they are behind, and so must not be."""
        deadline = Deadline(self._timeout)
        self._settle(space, deadline, after)
        head = self._head(space)
        with self._stores.recall.reading(space, deadline) as index:
            if index.position < head:
                raise deadline.missed()
            yield index

    def _query(self, space: str, text: str, speaker: str | None) -> Query | None:
        if self._log.head("events", space) < 0:
            return None
        self._log.insist_on(self._embedder.id)
        text = text[:_QUERY_CHARACTERS]
        return Query(text, self._embedder.embed(text), speaker)


def _arrival() -> Arrival:
    return Arrival(f"t_{uuid.uuid4().hex}", datetime.now(UTC))


def _viewpoint(call: calls.ReadInTime[Any] | None = None) -> Viewpoint:
    now = datetime.now(UTC)
    return Viewpoint(call.as_of, call.known_at, now) if call else Viewpoint(now=now)


def _served(call: calls.BriefCall, brief: Brief) -> BriefServed:
    return BriefServed(
        **call.model_dump(exclude={"after"}),
        **brief.model_dump(exclude={"items"}),
        served_at=datetime.now(UTC),
        memory_ids=tuple(item.memory_id for item in brief.items if item.memory_id),
        turn_ids=tuple(dict.fromkeys(turn for item in brief.items for turn in item.turn_ids)),
    )
