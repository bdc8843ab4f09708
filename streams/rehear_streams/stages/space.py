"""What decide knows of one space: the fold of its decisions."""

from collections.abc import Hashable

from rehear_streams.domain.candidates import Claim, Extracted
from rehear_streams.domain.chains import START
from rehear_streams.domain.decisions import Decided, Decision
from rehear_streams.domain.events import Anchor, Origin
from rehear_streams.domain.memories import History, Memories
from rehear_streams.domain.sources import site_of
from rehear_streams.domain.voids import Voids
from rehear_streams.stages.exposure import Exposure, Fate, Heard, Saved, conversation
from rehear_streams.stages.reconcile.memory_index import MemoryIndex
from rehear_streams.stages.tables import Changes, Codec, Read, Tables, as_json

_EXPOSURE = as_json(Saved)
_PLACES = as_json(list[tuple[str, int]])


class _Memories(Memories):
    """Memories that a snapshot can supply. It lacks `by_key`, which decide does not read."""

    def __init__(self, tables: Tables) -> None:
        super().__init__()
        self.by_id = tables.new("memories", as_json(History))
        self._by_turn = tables.new("by_turn", Codec(self._dump_said, self._load_said), list)

    def _dump_said(self, said: list[tuple[Claim, History]]) -> bytes:
        """Each claim as its memory's id and the number of its saying."""
        return _PLACES.dump([(memory.id, _saying_of(claim, memory)) for claim, memory in said])

    def _load_said(self, stored: bytes) -> list[tuple[Claim, History]]:
        places = ((self.by_id[memory_id], number) for memory_id, number in _PLACES.load(stored))
        return [(memory.sayings[number].claim, memory) for memory, number in places]


class Space:
    def __init__(
        self,
        name: str,
        epoch: int = START,
        voids: Voids | None = None,
        read: Read | None = None,
        position: int = START,
    ) -> None:
        """With `read`, it goes on from a snapshot that was taken at the position."""
        self.name, self.epoch, self.voids = name, epoch, voids or Voids()
        self.position = position
        self.unsaved = 0
        """How many records it has taken since the snapshot."""
        self._tables = tables = Tables(read)
        self.memories: Memories = _Memories(tables)
        self.index = MemoryIndex(name, self.memories, tables)
        saved = read("exposure") if read else None
        self.exposure = Exposure.restored(_EXPOSURE.load(saved)) if saved else Exposure()
        self.denied: dict[str, bool] = tables.new("denied", as_json(bool))
        """The ids of turns from a denied source, and of those that repeat one."""
        self._held_by: dict[str, str] = tables.new("held_by", as_json(str))
        self._visit_held_by: dict[Hashable, str] = tables.new("visit_held_by", as_json(str))
        self._visit_so_far: dict[Hashable, list[Anchor]] = tables.new(
            "visit_so_far", as_json(list[Anchor]), list
        )

    def changes(self) -> Changes:
        """What the snapshot lacks."""
        yield from self._tables.changes()
        yield "exposure", _EXPOSURE.dump(self.exposure.saved())

    def mark_saved(self) -> None:
        self.unsaved = 0
        self._tables.unload()
        self.memories.by_key.clear()
        self.index.entries.clear()

    def fold(self, extracted: Extracted, decided: Decided) -> None:
        for decision in decided.decisions:
            self.apply(decision, extracted)
        self.finish(extracted, decided)

    def apply(self, decision: Decision, extracted: Extracted) -> None:
        origin = extracted.event.origin
        self.memories.apply(decision, origin)
        self.index.apply(decision, origin)

    def finish(self, extracted: Extracted, decided: Decided) -> None:
        """Take note of the turn as a whole, once each of its decisions is applied."""
        self.position = decided.position
        self.unsaved += 1
        origin, text = decided.origin, extracted.event.text
        if decided.denied:
            self.denied[origin.id] = True
        for decision in decided.decisions:
            if decision.outcome == "quarantined" and decision.memory_id:
                held = {anchor.turn_id for anchor in decision.holds}
                self._held_by |= dict.fromkeys(held, decision.memory_id)
                self.exposure.bar(origin, held, decision.memory_id)
                if visit := _visit(origin):
                    self._visit_held_by[visit] = decision.memory_id
                    self._visit_so_far.pop(visit, None)
        holder = self._held_by.get(origin.id)
        fate: Fate = "denied" if decided.denied else "held" if holder else "unverified"
        for region in extracted.regions if origin.role != "system" else ():
            words = text[region.start : region.end]
            if region.trust == "tool" or (fate == "denied" and origin.id not in self.voids.traced):
                self.exposure.note_outside(origin, Heard(origin.id, words, fate, holder))
                if not holder and (visit := _visit(origin)):
                    self._visit_so_far[visit].append(region.anchor(origin.id))
            elif region.trust == "user" and fate != "denied":
                self.exposure.note_user(origin, words)

    def holder_of(self, turn_id: str) -> str | None:
        """The memory that keeps this turn in quarantine."""
        return self.still_holding(self._held_by.get(turn_id))

    def holder_of_source(self, origin: Origin) -> str | None:
        return self.still_holding(self._visit_held_by.get(_visit(origin)))

    def earlier_from_source(self, origin: Origin) -> list[Anchor]:
        return self._visit_so_far.get(_visit(origin), [])

    def still_holding(self, memory_id: str | None) -> str | None:
        released = memory_id is None or self.memories.by_id[memory_id].is_released()
        return None if released else memory_id


def _saying_of(claim: Claim, memory: History) -> int:
    numbers = reversed(range(len(memory.sayings)))
    return next(number for number in numbers if memory.sayings[number].claim is claim)


def _visit(origin: Origin) -> Hashable:
    """One source within one conversation. A web site is one source, whichever page it shows."""
    if origin.source is None or origin.role not in ("tool", "user"):
        return None
    return conversation(origin), site_of(origin.source)
