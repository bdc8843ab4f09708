"""What decide knows of one space: the fold of its decisions, indexed for the rules."""

from rehear_streams.derived import START, Decided, Decision, Extracted
from rehear_streams.memories import Memories
from rehear_streams.stages.reconcile.index import ClaimIndex


class Space:
    def __init__(self, name: str) -> None:
        self.name = name
        self.position = START
        self.memories = Memories()
        self.claims = ClaimIndex(name, self.memories)

    def fold(self, extracted: Extracted, decided: Decided) -> None:
        for decision in decided.decisions:
            self.apply(decision, extracted)
        self.position = decided.position

    def apply(self, decision: Decision, extracted: Extracted) -> None:
        origin = extracted.event.origin
        self.memories.apply(decision, origin)
        self.claims.apply(decision, origin, extracted.vector_of(decision.claim))
