"""Each operation, written once. The Python API, the command line and HTTP are doors to it."""

import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import compress, islice
from typing import Any, cast

from rehear import calls, commanding
from rehear.reports import Receipt, Status
from rehear.runtime import Runtime
from rehear.served import ServedBriefs
from rehear.status import status_of
from rehear.stores import Stores
from rehear_projections.recall import reading
from rehear_projections.recall.briefs import compose, four_bytes_each
from rehear_projections.recall.index import SpaceIndex
from rehear_projections.recall.ranking import Query
from rehear_projections.recall.view import View
from rehear_projections.results import Brief, Item, Memory, Why
from rehear_streams.errors import BehindError, InvalidInputError, ModelError, NotFoundError
from rehear_streams.events import Action, BriefServed, Statement, Turn
from rehear_streams.language.secrets import redacted
from rehear_streams.locks import Deadline
from rehear_streams.logs.sqlite import SqliteLog
from rehear_streams.memories import History, Viewpoint
from rehear_streams.models.embedder import Embedder
from rehear_streams.policy import Policy
from rehear_streams.stages.admit import Arrival, admit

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

    def run(self, call: calls.Call[calls.Result], timeout: float | None = None) -> calls.Result:
        """`timeout` is how long this call may wait for earlier writes."""
        deadline = Deadline(self._timeout if timeout is None else timeout)
        result: calls.Result = getattr(self, f"_{call.name}")(call, deadline)
        return result

    def close(self) -> None:
        self._served.flush()
        self._runtime.close()
        self._log.close()

    def warm(self) -> None:
        """Load the model and open the stores, so that the first brief does not."""
        self._log.insist_on(self._embedder.id)
        self._project(Deadline())

    def ready(self) -> bool:
        return self._runtime.ready()

    def keep_up(self, seconds: float) -> None:
        """A service's background step: work on what is pending, and cost little if nothing is."""
        mark = self._log.end(), self._log.last("decisions"), self._log.last("briefs")
        if mark == self._level_at:
            return
        try:
            self._settle_all(None, Deadline(seconds))
        finally:
            self._project(Deadline(seconds))
        self._level_at = mark

    def _record(self, call: calls.RecordCall, _deadline: Deadline) -> Receipt:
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

    def _remember(self, call: calls.RememberCall, deadline: Deadline) -> Memory:
        if call.statement.corrects:
            raise InvalidInputError("statement.corrects: no such field; use correct")
        return self._state(call.turn, call.statement, deadline)

    def _correct(self, call: calls.CorrectCall, deadline: Deadline) -> Memory:
        with self._history(call, deadline) as wrong:
            turn, statement = commanding.correction(call.space, call.text, wrong, _arrival())
        return self._state(turn, statement, deadline)

    def _command(self, call: calls.MemoryCall, deadline: Deadline) -> Memory:
        with self._history(call, deadline) as history:
            command = commanding.command(call.space, cast("Action", call.name), history, _arrival())
        self._runtime.append([command])
        with self._history(call, deadline) as history:
            return next(reading.memories(call.space, [history], _viewpoint()))

    _forget = _approve = _reject = _pin = _unpin = _command

    def _sync(self, call: calls.SyncCall, _deadline: Deadline) -> None:
        deadline = Deadline(call.timeout)
        self._served.flush()
        self._settle_all(call.within, deadline)
        self._project(deadline)

    def _brief(self, call: calls.BriefCall, deadline: Deadline) -> Brief:
        behind = False
        try:
            self._settle(call.space, deadline, call.after)
        except (BehindError, ModelError):
            # A model that cannot load at all is reported below, when it meets the query.
            behind = True
        asked = call.query and self._asked(call.query)
        query = self._query(call.space, asked) if asked else None
        head = self._head(call.space)
        with self._stores.recall.reading(call.space, deadline) as index:
            behind |= index.position < head
            view = View(index, _viewpoint(call), self._policy, call.speaker)
            hits = reading.relevant(view, query) if query or not asked else iter(())
            text, lines, found = compose(hits, call.budget, call.counter or four_bytes_each)
        items = [line.item() for line in lines]
        brief = Brief(
            id=f"b_{uuid.uuid4().hex}", text=text, found=found, items=items, behind=behind
        )
        self._served.add(_served(call, asked, brief))
        return brief

    def _search(self, call: calls.SearchCall, deadline: Deadline) -> list[Item]:
        self._settle(call.space, deadline, call.after)
        if not (query := self._query(call.space, self._asked(call.query))):
            return []
        with self._index(call.space, deadline) as index:
            view = View(index, _viewpoint(call), self._policy, call.speaker)
            return [hit.item() for hit in islice(reading.relevant(view, query), call.limit)]

    def _memories(self, call: calls.MemoriesCall, deadline: Deadline) -> list[Memory]:
        with self._index(call.space, deadline, call.after) as index:
            histories = index.memories.learned_after(call.cursor)
            every = reading.memories(call.space, histories, _viewpoint(call))
            return list(islice((m for m in every if call.status in (None, m.status)), call.limit))

    def _fact(self, call: calls.FactCall, deadline: Deadline) -> Memory | None:
        with self._index(call.space, deadline, call.after) as index:
            values = index.memories.by_key.get(call.key, [])
            held = reading.memories(call.space, reversed(values), _viewpoint(call))
            return next((memory for memory in held if memory.status == "active"), None)

    def _why(self, call: calls.WhyCall, deadline: Deadline) -> Why:
        self._settle(call.space, deadline, call.after)
        return self._stores.audit.why(call.space, call.memory_id, deadline)

    def _sql(self, call: calls.SqlCall, deadline: Deadline) -> list[dict[str, Any]]:
        spaces = [call.space] if call.space else call.within
        for space in [None] if spaces is None else spaces:
            self._settle(space, deadline, call.after)
        self._served.flush()
        return self._stores.audit.sql(call.query, spaces, deadline)

    def _status(self, call: calls.StatusCall, _deadline: Deadline) -> Status:
        return status_of(self._log, self._stores, call.within)

    def _state(self, turn: Turn, statement: Statement, deadline: Deadline) -> Memory:
        event = admit(turn, _arrival(), self._policy.redact, statement)
        if event is None:
            raise InvalidInputError("off_record: what is off the record cannot be remembered")
        self._runtime.append([event])
        with self._index(event.space, deadline) as index:
            first = self._log.first_settled(event.space, event.origin.id, self._stores.generation)
            said = first.extracted.event
            if (said.text, getattr(said, "statement", None)) != (event.text, event.statement):
                raise InvalidInputError("id: already names another turn, which stands")
            decisions = first.decided.decisions
            if not (kept := next((d.memory_id for d in decisions if d.memory_id), None)):
                raise InvalidInputError(f"not remembered, because {decisions[-1].reason}")
            return next(reading.memories(event.space, [index.memories.by_id[kept]], _viewpoint()))

    def _settle(
        self,
        space: str | None,
        deadline: Deadline,
        after: str | None = None,
        progress: Callable[[], None] = lambda: None,
    ) -> None:
        self._runtime.settle(space, deadline, progress, after)

    def _settle_all(self, within: list[str] | None, deadline: Deadline) -> None:
        """Projects as it goes, so that a reader never finds a long backlog in its way."""
        for space in [None] if within is None else within:
            self._settle(space, deadline, progress=lambda: self._stores.recall.catch_up(deadline))

    def _project(self, deadline: Deadline) -> None:
        self._stores.recall.catch_up(deadline)
        self._stores.audit.catch_up(deadline)

    def _head(self, space: str) -> int:
        return self._log.head("decisions", space, self._stores.generation)

    @contextmanager
    def _index(
        self, space: str, deadline: Deadline, after: str | None = None
    ) -> Iterator[SpaceIndex]:
        """For reads that have no way to say that they are behind, and so must not be."""
        self._settle(space, deadline, after)
        head = self._head(space)
        with self._stores.recall.reading(space, deadline) as index:
            if index.position < head:
                raise deadline.missed()
            yield index

    @contextmanager
    def _history(self, call: calls.MemoryCall, deadline: Deadline) -> Iterator[History]:
        with self._index(call.space, deadline) as index:
            if call.memory_id not in index.memories.by_id:
                raise NotFoundError(f"memory_id: the space has no memory {call.memory_id}")
            yield index.memories.by_id[call.memory_id]

    def _asked(self, query: str) -> str:
        """A query is kept with its brief, so it is redacted like a turn."""
        return redacted(query, self._policy.redact)[:_QUERY_CHARACTERS]

    def _query(self, space: str, text: str) -> Query | None:
        """None for a space that was never written to, which needs no model to answer."""
        if self._log.head("events", space) < 0:
            return None
        self._log.insist_on(self._embedder.id)
        return Query(text, self._embedder.embed(text))


def _arrival() -> Arrival:
    return Arrival(f"t_{uuid.uuid4().hex}", datetime.now(UTC))


def _viewpoint(call: calls.ReadInTime[Any] | None = None) -> Viewpoint:
    now = datetime.now(UTC)
    return Viewpoint(call.as_of, call.known_at, now) if call else Viewpoint(now=now)


def _served(call: calls.BriefCall, query: str | None, brief: Brief) -> BriefServed:
    return BriefServed(
        **call.model_dump(exclude={"after", "query"}),
        **brief.model_dump(exclude={"items"}),
        query=query,
        served_at=datetime.now(UTC),
        memory_ids=tuple(item.memory_id for item in brief.items if item.memory_id),
        turn_ids=tuple(dict.fromkeys(turn for item in brief.items for turn in item.turn_ids)),
    )
