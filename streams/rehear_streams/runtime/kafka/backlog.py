"""The spaces in a worker's partitions for which one stage has work in one generation."""

from collections.abc import Callable, Collection

from rehear_streams.backoff import Backoff, Cooldowns
from rehear_streams.runtime.kafka.log import KafkaLog
from rehear_streams.runtime.kafka.records import Partition

_SPACES_AT_ONCE = 128
_BACKOFF = Backoff(first=0.25, longest=8)


class Backlog:
    def __init__(self, log: KafkaLog, is_behind: Callable[[str], bool]) -> None:
        self._log, self._is_behind = log, is_behind
        self._seen: dict[Partition, int] = {}
        self._waiting: dict[str, Partition] = {}
        self._cooldowns = Cooldowns(_BACKOFF)

    def hold(self, partitions: Collection[Partition]) -> None:
        """Keep to these partitions of the stage's input. One that is new is read from its start."""
        self._seen = {tp: self._seen.get(tp, 0) for tp in sorted(partitions)}
        self._waiting = {space: tp for space, tp in self._waiting.items() if tp in self._seen}

    def due(self) -> list[str]:
        """The next spaces to work on, longest waiting first, less those that have just failed."""
        self._notice_arrivals()
        due: list[str] = []
        caught_up: list[str] = []
        for space in self._waiting:
            if self._cooldowns.seconds_left(space):
                continue
            (due if self._is_behind(space) else caught_up).append(space)
            if len(due) == _SPACES_AT_ONCE:
                break
        for space in caught_up:
            del self._waiting[space]
            self._cooldowns.clear(space)
        return due

    def fail(self, space: str) -> None:
        self._cooldowns.fail(space)

    def send_to_the_back(self, space: str) -> None:
        self._waiting[space] = self._waiting.pop(space)

    def _notice_arrivals(self) -> None:
        for tp, seen in self._seen.items():
            if (offset := self._log.store.offset(tp)) > seen:
                self._waiting |= dict.fromkeys(self._log.store.spaces_in(tp, seen), tp)
                self._seen[tp] = offset
