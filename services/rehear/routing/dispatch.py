"""Runs a call on a partition's owner, and tries again while the partition moves.

No answer depends on there being only one owner: each mirror checks itself against Kafka first.
"""

import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from rehear.api import calls
from rehear.api.errors import UnreachableError
from rehear.operations.recall import spaces_of
from rehear.operations.shares import Share
from rehear.operations.unit_of_work import UnitOfWork
from rehear.routing.errors import NotHeldError
from rehear.routing.holdings import Holdings
from rehear.routing.membership import Membership
from rehear.routing.peers import Peers
from rehear.routing.steps import BriefShareCall, BuildCall, SearchShareCall
from rehear_streams.deadline import Deadline
from rehear_streams.runtime.kafka.records import partition_of

_RETRY_SECONDS = 0.1
_AT_ONCE = 16
_SAFE_TO_REPEAT = (
    calls.RecordCall,
    calls.RememberCall,
    calls.MessagesCall,
    calls.VerifyCall,
    calls.ErasuresCall,
    calls.EventsCall,
    calls.DiffCall,
    calls.GenerationsCall,
    BuildCall,
)
"""Besides reads. Every turn has its id before it is sent."""


class Dispatcher:
    def __init__(
        self, membership: Membership, holdings: Holdings, peers: Peers, partitions: int
    ) -> None:
        self._membership, self._holdings, self._peers = membership, holdings, peers
        self.partitions = partitions

    def partition_of(self, space: str) -> int:
        return partition_of(space, self.partitions)

    def on(
        self, partition: int, call: calls.Call[calls.Result], deadline: Deadline
    ) -> calls.Result:
        """A read that finds no owner in time raises NotHeldError, and a write UnreachableError."""
        while True:
            try:
                return self._attempt(partition, call, deadline.left)
            except (NotHeldError, UnreachableError) as error:
                is_read = call.access == "read"
                safe = is_read or isinstance(call, _SAFE_TO_REPEAT)
                if not (deadline.left and (safe or isinstance(error, NotHeldError))):
                    cause = f"no member answers for partition {partition} ({error})"
                    if is_read:
                        raise NotHeldError(
                            f"{cause}; recorded turns are safe, so ask again"
                        ) from None
                    raise UnreachableError(
                        f"{cause}, so the call may or may not have taken effect; try again"
                    ) from None
            time.sleep(min(_RETRY_SECONDS, deadline.left))

    def on_each(
        self, parts: Mapping[int, calls.Call[calls.Result]], deadline: Deadline
    ) -> list[calls.Result]:
        """The results in the order of `parts`. If any part fails, so does the whole."""
        with ThreadPoolExecutor(_AT_ONCE, "rehear-group") as pool:
            return list(pool.map(lambda n: self.on(n, parts[n], deadline), parts))

    def other_shares(self, work: UnitOfWork, call: calls.Ranking[Any]) -> list[Share]:
        """The shares of the call's `also`, each from the owner of its space."""
        kind = BriefShareCall if isinstance(call, calls.BriefCall) else SearchShareCall
        spaces = spaces_of(call)

        def share(number: int) -> Share:
            step = kind(of=call, number=number, generation=work.generation.number)
            try:
                return self.on(self.partition_of(spaces[number]), step, work.deadline).share(number)
            except NotHeldError:
                if kind is SearchShareCall:
                    raise
                return Share([], [], behind=True)

        with ThreadPoolExecutor(_AT_ONCE, "rehear-group") as pool:
            return list(pool.map(share, range(1, len(spaces))))

    def _attempt(
        self, partition: int, call: calls.Call[calls.Result], seconds: float
    ) -> calls.Result:
        if not (owner := self._membership.assignment.owner(partition)):
            raise NotHeldError("this member has not joined the group yet")
        if owner == self._membership.me:
            return self._holdings.engine(partition).run(call, seconds)
        return self._peers.run(owner, partition, call, seconds)
