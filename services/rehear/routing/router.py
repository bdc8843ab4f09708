"""Answers any call in a group: sends it to its space's owner, or splits it and joins the answers.

A call arrives already narrowed to its key's spaces, role and quota, and its parts keep those.
"""

import uuid
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter
from typing import Any, TypeVar, cast

from rehear.api import calls
from rehear.api.checks import Evaluation
from rehear.api.remote import with_id
from rehear.api.reports import Generation, Receipt, Status
from rehear.api.turns import TurnsCall
from rehear.routing import merging
from rehear.routing.dispatch import Dispatcher
from rehear.routing.errors import NotHeldError
from rehear.routing.holdings import Holdings
from rehear.routing.membership import Membership
from rehear.routing.steps import BeginReplayCall, BuildCall, FilesCall, QuotaCall
from rehear_projections.audit import gathered
from rehear_projections.audit.questions import MAX_PARQUET_BYTES
from rehear_projections.audit.sandbox import File
from rehear_projections.results import Brief, Replay
from rehear_streams.deadline import Deadline
from rehear_streams.domain.chains import START
from rehear_streams.domain.errors import InvalidInputError
from rehear_streams.domain.events import Event, TurnRecorded
from rehear_streams.ports import Log
from rehear_streams.runtime.generation_registry import GenerationRegistry
from rehear_streams.runtime.store.writes import RULES

_T = TypeVar("_T")
_ANY = 0
"""The partition for a call that touches only the notes, which every partition reads."""
_END_OF_SPACE = (1 << 63) - 1


class Router:
    """Stands in for an `Engine`. Its `log` holds only the notes."""

    def __init__(
        self,
        log: Log,
        membership: Membership,
        holdings: Holdings,
        dispatcher: Dispatcher,
        timeout: float,
    ) -> None:
        self.log, self.membership, self.holdings = log, membership, holdings
        self._to, self._timeout = dispatcher, timeout
        self._registry = GenerationRegistry(log)

    def run(self, call: calls.Call[calls.Result], timeout: float | None = None) -> calls.Result:
        """`timeout` is how long the call may wait for earlier writes, and for an owner."""
        if timeout is None or isinstance(call, calls.RecordCall | calls.RecordMessagesCall):
            timeout = self._timeout
        deadline = Deadline(call.timeout if isinstance(call, calls.SyncCall) else timeout)
        if not (space := getattr(call, "space", None)):
            result: calls.Result = WITHOUT_SPACE[type(call)](self, call, deadline)
            return result
        if isinstance(call, calls.Sweep):
            call = call.model_copy(update={"within": [space], "prefixes": ()})
        try:
            return self._to.on(self._to.partition_of(space), call, deadline)
        except NotHeldError:
            if not isinstance(call, calls.BriefCall):
                raise
            empty = Brief(id=f"b_{uuid.uuid4().hex}", text="", found=False, items=[], behind=True)
            return cast("calls.Result", empty)

    def own_status(self, call: calls.StatusCall) -> Status:
        """Of this member's partitions alone, as far as it has read them."""
        own = self.holdings.partitions()
        parts = {n: part for n, part in self._parts(call).items() if n in own}
        return merging.status([self.holdings.engine(n).status(part) for n, part in parts.items()])

    def last_event(self, space: str) -> int:
        """START for another member's space: asking that member costs as much as a read."""
        try:
            return self.holdings.engine(self._to.partition_of(space)).last_event(space)
        except NotHeldError:
            return START

    def _record(self, call: calls.RecordCall, deadline: Deadline) -> Receipt:
        turns = list(map(with_id, call.turns))
        parts = {
            n: call.model_copy(update={"turns": each})
            for n, each in (self._divided(turns, attrgetter("space")) or {_ANY: []}).items()
        }
        if call.quota is not None and len(parts) > 1:
            checks = {n: QuotaCall(of=part, quota=call.quota) for n, part in parts.items()}
            self._to.on_each(checks, deadline)
        receipts = self._to.on_each(parts, deadline)
        ids = [str(turn.id) for turn in turns]
        place = {id_: n for n, id_ in reversed(list(enumerate(ids)))}.__getitem__
        # An id made here can only be a duplicate of this call's own retry.
        given = {turn.id for turn in call.turns}
        return Receipt(
            ids=ids,
            token=receipts[0].token,
            duplicates=sorted((i for r in receipts for i in r.duplicates if i in given), key=place),
            conflicts=sorted((i for r in receipts for i in r.conflicts), key=place),
        )

    def _remember(self, call: calls.RememberCall, deadline: Deadline) -> object:
        call = call.model_copy(update={"turn": with_id(call.turn)})
        return self._to.on(self._to.partition_of(call.turn.space), call, deadline)

    def _sync(self, call: calls.SyncCall, deadline: Deadline) -> None:
        self._to.on_each(self._parts(call), deadline)

    def _status(self, call: calls.StatusCall, deadline: Deadline) -> Status:
        return merging.status(self._to.on_each(self._parts(call), deadline))

    def _turns(self, call: TurnsCall, deadline: Deadline) -> list[TurnRecorded]:
        parts = self._to.on_each(self._parts(call), deadline)
        return sorted((turn for part in parts for turn in part), key=attrgetter("space"))

    def _sql(self, call: calls.SqlCall, deadline: Deadline) -> list[dict[str, Any]]:
        """A query may join or sort across spaces, so it runs here, on a copy of their rows."""
        if len(parts := self._parts(call)) == 1:
            return self._to.on_each(parts, deadline)[0]
        live = self._current().live()
        step = FilesCall(of=call, generation=live, within=call.within, prefixes=call.prefixes)

        def files() -> Iterator[File]:
            for part in self._to.on_each(self._parts(step), deadline):
                yield from (File(table, file.content) for table, file in part)

        return gathered.run(call.query, files)

    def _parquet(self, call: calls.ParquetCall, deadline: Deadline) -> calls.Parquet:
        files = self._to.on_each(self._parts(call), deadline)
        if sum(len(file.content) for file in files) > MAX_PARQUET_BYTES:
            raise InvalidInputError(f"{call.view} is over 1 GiB as Parquet; name a space")
        return merging.parquet(files)

    def _events(self, call: calls.EventsCall, deadline: Deadline) -> calls.EventPage:
        """Partition by partition. The cursor's space says which one is under way."""
        first = self._to.partition_of(call.cursor[0]) if call.cursor else 0
        events: list[Event] = []
        for partition, part in self._parts(call).items():
            if partition >= first:
                if events:
                    return calls.EventPage(events=events, cursor=(events[-1].space, _END_OF_SPACE))
                cursor = call.cursor if partition == first else None
                page = self._to.on(partition, part.model_copy(update={"cursor": cursor}), deadline)
                if page.cursor:
                    return page
                events = page.events
        return calls.EventPage(events=events, cursor=None)

    def _evaluate(self, call: calls.EvaluateCall, deadline: Deadline) -> Evaluation:
        generation = self._current().live() if call.generation is None else call.generation
        parts = {
            n: call.model_copy(update={"checks": checks, "generation": generation})
            for n, checks in self._divided(call.checks, attrgetter("space")).items()
        }
        found = zip(parts, self._to.on_each(parts, deadline), strict=True)
        verdicts = {partition: iter(part.verdicts) for partition, part in found}
        in_order = [next(verdicts[self._to.partition_of(check.space)]) for check in call.checks]
        return Evaluation(generation=generation, verdicts=in_order)

    def _replay(self, call: calls.ReplayCall, deadline: Deadline) -> Replay:
        number = self._to.on(_ANY, BeginReplayCall(of=call), deadline)
        result = self._diff(calls.DiffCall(generation=number), Deadline(self._timeout))
        self._build(number)
        self._registry.mark_built(number)
        return result

    def _diff(self, call: calls.DiffCall, deadline: Deadline) -> Replay:
        return merging.replay(self._on_all(call, deadline))

    def _switch(self, call: calls.PromoteCall | calls.RollbackCall, _: Deadline) -> Generation:
        """Every partition catches up first, as it would on a single service."""
        registry = self._current()
        registry.require_live(call.expected)
        number = call.generation if isinstance(call, calls.PromoteCall) else registry.previous()
        if registry.is_built(number):
            self._build(number)
        # The switch comes last: after an error a caller asks again, and would roll back twice.
        every = self._generations(calls.GenerationsCall(), Deadline(self._timeout))
        switched = self._to.on(_ANY, call, Deadline(self._timeout))
        whole = next((each for each in every if each.number == switched.number), switched)
        return whole.model_copy(update={"live": switched.live})

    def _generations(self, call: calls.GenerationsCall, deadline: Deadline) -> list[Generation]:
        return merging.generations(self._on_all(call, deadline))

    def _drop(self, call: calls.DropCall, deadline: Deadline) -> None:
        self._to.on(_ANY, call, deadline)

    def _build(self, generation: int) -> None:
        self._on_all(BuildCall(generation=generation), Deadline(self._timeout))

    def _current(self) -> GenerationRegistry:
        self.log.notes(RULES)  # This reads all that other members have noted by now.
        return self._registry

    def _on_all(self, call: calls.Call[_T], deadline: Deadline) -> list[_T]:
        return self._to.on_each(dict.fromkeys(range(self._to.partitions), call), deadline)

    def _parts(self, call: calls.Sweep[_T]) -> dict[int, calls.Sweep[_T]]:
        """The call for each partition that may hold one of its spaces, in order."""
        every = range(self._to.partitions)
        if call.within is None:
            return dict.fromkeys(every, call)
        spaces = self._divided(call.within, str)
        asked = every if call.prefixes else sorted(spaces) or [_ANY]
        return {n: call.model_copy(update={"within": spaces.get(n, [])}) for n in asked}

    def _divided(self, items: Sequence[_T], space_of: Callable[[_T], str]) -> dict[int, list[_T]]:
        parts = defaultdict(list)
        for item in items:
            parts[self._to.partition_of(space_of(item))].append(item)
        return parts


WITHOUT_SPACE: dict[type[calls.Call[Any]], Callable[[Router, Any, Deadline], Any]] = {
    calls.RecordCall: Router._record,
    calls.RememberCall: Router._remember,
    calls.SyncCall: Router._sync,
    calls.StatusCall: Router._status,
    TurnsCall: Router._turns,
    calls.SqlCall: Router._sql,
    calls.ParquetCall: Router._parquet,
    calls.EventsCall: Router._events,
    calls.EvaluateCall: Router._evaluate,
    calls.ReplayCall: Router._replay,
    calls.DiffCall: Router._diff,
    calls.PromoteCall: Router._switch,
    calls.RollbackCall: Router._switch,
    calls.GenerationsCall: Router._generations,
    calls.DropCall: Router._drop,
}
"""How each call is answered when it has no `space`. One that has goes to that space's owner."""
