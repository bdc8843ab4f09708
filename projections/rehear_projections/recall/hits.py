"""Ranked rows become hits: each thing once, and only what holds from the asker's viewpoint."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass

import regex

from rehear_projections.recall.index import SpaceIndex
from rehear_projections.recall.ranking import Ranked
from rehear_projections.results import Item
from rehear_streams.derived import Trust
from rehear_streams.events import Origin
from rehear_streams.memories import Viewpoint
from rehear_streams.stages.extract import searchable

_BREAKS = regex.compile(r"[\s\p{Cc}]+")


def one_line(text: str) -> str:
    """Stored text cannot start a line of its own, so it cannot pass for a heading."""
    return _BREAKS.sub(" ", text).strip()


@dataclass(slots=True)
class Hit:
    row: int
    text: str
    origin: Origin
    trust: Trust
    score: float
    turn_ids: list[str]
    memory_id: str | None = None
    outdated: bool = False

    def item(self) -> Item:
        return Item(
            text=self.text,
            turn_ids=self.turn_ids,
            outdated=self.outdated,
            memory_id=self.memory_id,
            score=round(self.score, 4),
            at=self.origin.at,
            role=self.origin.role,
            speaker=self.origin.speaker,
            source=self.origin.source,
            trust=self.trust,
        )


def hits(
    index: SpaceIndex, ranked: Ranked, viewpoint: Viewpoint, *, with_outdated: bool
) -> Iterator[Hit]:
    memories_seen: set[str] = set()
    lines_seen: dict[Hashable, Hit] = {}
    for row, score in zip(ranked.rows, ranked.scores, strict=True):
        entry, origin = index.entries[row], index.origins[index.turn.values[row]]
        hit = Hit(int(row), entry.text, origin, entry.trust, float(score), [origin.id])
        if entry.memory_id:
            if entry.memory_id in memories_seen:
                continue
            memories_seen.add(entry.memory_id)
            history = index.memories.by_id[entry.memory_id]
            status = history.standing(viewpoint).status
            if status != "active" and not (status == "superseded" and with_outdated):
                continue
            sayings = history.seen_from(viewpoint)
            hit.memory_id, hit.outdated = history.id, status == "superseded"
            hit.origin, hit.text = sayings[-1].origin, searchable(sayings[-1].claim)
            hit.turn_ids = list(dict.fromkeys(saying.origin.id for saying in sayings))
        hit.text = one_line(hit.text)
        first = lines_seen.setdefault(_sameness(hit), hit)
        if first is hit:
            yield hit


def _sameness(hit: Hit) -> Hashable:
    """Two memories in the same words are two facts only when they are of different days."""
    day = hit.origin.at.date() if hit.memory_id else None
    return hit.text.casefold(), hit.origin.role, hit.origin.speaker, day, hit.outdated
