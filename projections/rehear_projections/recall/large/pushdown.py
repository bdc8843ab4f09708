"""A read's filters as SQL for the search table. It holds only numbers, never a user's text.

The view applies the filters again, so these need only let through all that it would.
"""

from collections.abc import Collection, Iterable, Iterator

from rehear_projections.filters import Where, metadata_digests
from rehear_projections.recall.index import KINDS
from rehear_projections.recall.large.records import Records, digest
from rehear_projections.recall.shortlist import VectorSearch
from rehear_projections.recall.view import Asking
from rehear_streams.domain.judgements import voice_of
from rehear_streams.domain.sources import is_among

_MOST_KEYS = 16
"""Of a filter on metadata. Each costs a search of the index, and a filter may have thousands."""


def all_of(*conditions: str) -> str:
    return " AND ".join(filter(None, conditions))


def of_kinds(kinds: Iterable[str]) -> str:
    return _one_of("kind", [KINDS.index(kind) for kind in kinds])


def in_view(asking: Asking, records: Records) -> str:
    viewpoint, (where, excluded, _) = asking.viewpoint, asking.selection
    return all_of(
        f"holds_from <= {viewpoint.as_of.timestamp()!r}" if viewpoint.as_of else "",
        f"recorded_at <= {viewpoint.known_at.timestamp()!r}" if viewpoint.known_at else "",
        f"session != {digest(excluded)}" if excluded else "",
        of_kinds(where.kind) if where and where.kind is not None else "",
        *(of_turns(where, records) if where else ()),
    )


def of_turns(where: Where, records: Records) -> Iterator[str]:
    """Every condition but the kind, which is a memory's."""
    if where.session is not None:
        yield _one_of("session", set(map(digest, where.session)))
    if where.source is not None:
        sources = (name for name in records.labels("source") if is_among(name, where.source))
        yield _one_of("source", set(map(digest, sources)))
    if where.role is not None:
        yield _one_of("role", set(map(digest, where.role)))
    if where.speaker is not None:
        yield _of_speakers(where.speaker)
    if where.since:
        yield f"said_at >= {where.since.timestamp()!r}"
    if where.until:
        yield f"said_at <= {where.until.timestamp()!r}"
    for hexadecimal in metadata_digests(where.metadata)[:_MOST_KEYS]:
        yield f"array_has(metadata, '{hexadecimal}')"


def among(search: VectorSearch) -> str:
    between = search.said_between
    return all_of(
        f"said_at > {between[0]!r} AND said_at < {between[1]!r}" if between else "",
        _of_speakers(search.speakers) if search.speakers else "",
        of_kinds(search.kinds) if search.kinds else "",
    )


def _of_speakers(names: Iterable[str]) -> str:
    return _one_of("speaker", {digest(voice_of(name)) for name in names})


def _one_of(column: str, numbers: Collection[int]) -> str:
    return f"{column} IN ({', '.join(map(str, sorted(numbers)))})" if numbers else "entry < 0"
