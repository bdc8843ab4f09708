"""A large space as one read sees it."""

from collections.abc import Iterable, Iterator
from itertools import islice

from rehear_projections.filters import Where
from rehear_projections.recall.large import pushdown
from rehear_projections.recall.large.excerpt import Excerpt
from rehear_projections.recall.large.records import Mention, Records
from rehear_projections.recall.large.search_table import SearchTable
from rehear_projections.recall.selection import Selection
from rehear_streams.domain.decisions import Status
from rehear_streams.domain.memories import History

_MEMORIES_AT_ONCE = 500


class LargeSpace:
    def __init__(self, space: str, epoch: int, records: Records, search: SearchTable) -> None:
        self.space, self.epoch, self.position = space, epoch, records.position
        self.memories = self.records = records
        self.search, self.searchable_rows = search, search.refresh()
        self.unsearchable_turns = records.turns_from(self.searchable_rows)
        """The newest, which every search takes along."""

    @property
    def speakers(self) -> list[str]:
        return self.records.speakers

    def excerpt(self, turns: Iterable[int]) -> Excerpt:
        return Excerpt(self.space, self.records, turns)

    def turns_saying(self, memories: Iterable[History]) -> list[int]:
        return self.records.turns_named(s.origin.id for each in memories for s in each.sayings)

    def values_of(self, key: str) -> list[History]:
        query = "SELECT id FROM memories WHERE key = ? ORDER BY number"
        return self._loaded(self.records.values(query, key))

    def listed(self, start: int, where: Where | None, status: Status | None) -> Iterator[History]:
        """Past the first so many memories, those that pass `where` and may have the status."""
        query, mentioned = "SELECT id FROM memories WHERE number > ?", "SELECT memory FROM mentions"
        parameters: list[object] = [start]
        if status not in (None, "active"):
            query += f" AND id IN ({mentioned} WHERE how & {Mention.MAY_END.value})"
        if where and (passing := pushdown.all_of(*pushdown.of_turns(where, self.records))):
            query += f" AND id IN ({mentioned} WHERE position IN (SELECT value FROM json_each(?)))"
            newest = self.records.turns(self.unsearchable_turns)
            found = self.search.scan(passing, "log_position")["log_position"].tolist()
            parameters.append(str([*found, *(turn.position for turn in newest)]))
        memory_ids = iter(self.records.values(f"{query} ORDER BY number", *parameters))
        while page := self._loaded(list(islice(memory_ids, _MEMORIES_AT_ONCE))):
            if where:
                page = Selection(where).memories(self.excerpt(self.turns_saying(page)), page)
            yield from page
            self.records.forget_parsed()

    def _loaded(self, memory_ids: list[str]) -> list[History]:
        self.records.by_id.load(memory_ids)
        return [self.records.by_id[memory_id] for memory_id in memory_ids]
