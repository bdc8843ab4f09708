"""What recall keeps of a decided turn."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from rehear_projections.filters import metadata_digests
from rehear_streams.domain.candidates import Extracted, Span, Trust
from rehear_streams.domain.decisions import Decided
from rehear_streams.domain.events import TurnRecorded
from rehear_streams.gil import sharing_the_gil
from rehear_streams.stages.extract import says_nothing, searchable
from rehear_streams.text.words import terms

_FEWEST_TERMS = 2
"""What a memory leaves of its sentence is no passage if it is only a "btw" or a "lol"."""


class Entry(NamedTuple):
    """A searchable stretch of a turn: the saying of a memory, or else a passage."""

    start: int
    end: int
    text: str
    terms: str
    trust: Trust
    memory_id: str | None
    imagined: bool
    sentence: int
    """Where the passage in which it begins starts."""
    before: str
    after: str
    """Words beside a memory that are too few for a passage, and that complete its sentence."""
    vector: bytes | None


class Indexed(NamedTuple):
    decided: Decided
    entries: list[Entry]
    metadata: str
    """The digests of the turn's metadata, with spaces between."""


def indexed(extracted: Extracted, decided: Decided) -> Indexed:
    starts = [0, *(passage.start for passage in extracted.passages)]

    def entry(span: Span, text: str, memory_id: str | None = None) -> Entry:
        return Entry(
            start=span.start,
            end=span.end,
            text=text,
            terms=" ".join(terms(text)),
            trust=span.trust,
            memory_id=memory_id,
            imagined=False,
            sentence=starts[bisect_right(starts, span.start) - 1],
            before="",
            after="",
            vector=extracted.vector_of(span),
        )

    entries = [
        entry(decision.claim, searchable(decision.claim), decision.memory_id)
        for decision in decided.decisions
        if decision.claim and decision.memory_id and not decision.holds
    ]
    # Words that became a memory share its fate, so they do not stay behind in a passage too.
    taken = sorted((memory.start, memory.end) for memory in entries)
    joints: list[Span] = []
    withheld, unverified = set(decided.withheld), set(decided.unverified)
    for number, passage in enumerate(sharing_the_gil(extracted.passages)):
        for piece in () if number in withheld else _outside(passage, taken):
            text = extracted.event.text[piece.start : piece.end].strip()
            if not says_nothing(text) and (piece is passage or len(terms(text)) >= _FEWEST_TERMS):
                found = entry(piece, text)._replace(imagined=passage.imagined)
                entries.append(found._replace(trust="tool") if number in unverified else found)
            elif piece is not passage and number not in unverified:
                joints.append(piece)
    entries = _with_joining_words(entries, joints, extracted.event.text)
    event = extracted.event
    metadata = metadata_digests(event.metadata) if isinstance(event, TurnRecorded) else ()
    return Indexed(decided, sorted(entries, key=lambda found: found.start), " ".join(metadata))


def _with_joining_words(entries: list[Entry], joints: list[Span], turn: str) -> list[Entry]:
    """A joint, such as ", and", goes to the memory before it, or else to the one after it."""
    starting = {joint.start: turn[joint.start : joint.end] for joint in joints}
    ends = {entry.end for entry in entries}
    ending = {joint.end: starting[joint.start] for joint in joints if joint.start not in ends}
    return [
        entry._replace(
            # A memory that opens with its topic or sender would part the joint from its words.
            before=ending.get(entry.start, "") * (entry.text == turn[entry.start : entry.end]),
            after=starting.get(entry.end, ""),
        )
        if entry.memory_id
        else entry
        for entry in entries
    ]


def _outside(passage: Span, taken: list[tuple[int, int]]) -> Iterator[Span]:
    start = passage.start
    for first, last in taken:
        if first < passage.end and last > start:
            if first > start:
                yield passage.model_copy(update={"start": start, "end": first})
            start = last
    if start == passage.start:
        yield passage
    elif start < passage.end:
        yield passage.model_copy(update={"start": start})
