"""The partitions that this member holds. It opens those that it gains, and deletes the lost."""

import threading
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager, ExitStack, closing
from pathlib import Path
from typing import NamedTuple

from rehear.background_projector import BackgroundProjector
from rehear.routing.errors import NotHeldError
from rehear.routing.membership import Membership
from rehear.routing.partition_engine import PartitionEngine
from rehear.runtime.folder import Folder
from rehear.runtime.kafka import mirrors
from rehear_streams.diagnostics import logger
from rehear_streams.domain.errors import StoreError
from rehear_streams.runtime.kafka.periodic_task import PeriodicTask

_FOLLOW_SECONDS = 0.1


class Storage(NamedTuple):
    """Where a member's partitions lie, and how one is opened."""

    mirrors: Path
    lock_folder: Callable[[int], AbstractContextManager[Folder]]
    open_engine: Callable[[int, Folder], PartitionEngine]
    forget: Callable[[str], None]
    """Takes a deleted mirror off the receipts."""


class _Held(NamedTuple):
    engine: PartitionEngine
    projector: BackgroundProjector
    resources: ExitStack


class Holdings:
    """As a context manager, it is a member of the group. The folders outlast a restart."""

    def __init__(self, membership: Membership, storage: Storage) -> None:
        self._membership, self._storage = membership, storage
        self._held: dict[int, _Held] = {}
        self._followed = membership.assignment
        self._changing, self._stopping = threading.Lock(), threading.Event()
        self._was_ready = False

    def __enter__(self) -> "Holdings":
        self._membership.join(self._stored)
        self._following = PeriodicTask("following the group", self._follow, _FOLLOW_SECONDS)
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._membership.close()
        self._following.close()
        with self._changing:
            self._release(list(self._held))

    def stop(self) -> None:
        """Begin no further background work."""
        self._stopping.set()
        for held in list(self._held.values()):
            held.projector.stop()

    def is_stopping(self) -> bool:
        return self._stopping.is_set()

    def partitions(self) -> list[int]:
        return sorted(self._held)

    def engine(self, partition: int) -> PartitionEngine:
        if not (held := self._held.get(partition)):
            raise NotHeldError(f"{self._membership.me.url} does not hold it yet, or any more")
        return held.engine

    def waiting_for(self) -> str | None:
        """Why it is not ready. A takeover leaves it ready, or all members would drop out."""
        if self._was_ready:
            return None
        if not self._followed.members:
            return "joining the group"
        reasons = (held.projector.waiting_for() for held in list(self._held.values()))
        reason = next(filter(None, reasons), None)
        self._was_ready = reason is None
        return reason

    def _stored(self) -> Collection[int]:
        left = (partition for partition, _ in mirrors.abandoned_partitions(self._storage.mirrors))
        return self.partitions() or set(left)

    def _follow(self) -> None:
        """If a step fails, the next run takes up what is left."""
        with self._changing:
            if (assignment := self._membership.assignment) is self._followed:
                return
            own = assignment.partitions_of(self._membership.me)
            self._release(self._held.keys() - own)
            self._delete_unused(but=own)
            failure = None
            for partition in sorted(own - self._held.keys()):
                if self._stopping.is_set() or assignment is not self._membership.assignment:
                    return
                try:
                    self._held[partition] = self._open(partition)
                except StoreError as error:
                    # One damaged folder must not keep the other partitions shut.
                    failure = failure or error
            if failure:
                raise failure
            self._delete_unused()
            self._followed = assignment
            logger.info("partitions assigned", held=sorted(own), members=len(assignment.members))

    def _delete_unused(self, but: Collection[int] = ()) -> None:
        for partition, folder in mirrors.abandoned_partitions(self._storage.mirrors):
            if partition not in but:
                mirrors.remove(folder, self._storage.forget)

    def _open(self, partition: int) -> _Held:
        with ExitStack() as opening:
            folder = opening.enter_context(self._storage.lock_folder(partition))
            engine = self._storage.open_engine(partition, folder)
            projector = opening.enter_context(BackgroundProjector(engine))
            opening.enter_context(closing(engine))
            return _Held(engine, projector, opening.pop_all())

    def _release(self, partitions: Collection[int]) -> None:
        released = [self._held.pop(partition) for partition in partitions]
        with ExitStack() as closing_all:
            for held in released:
                held.projector.stop()
                closing_all.push(held.resources)
