"""One ranking from those of several spaces."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from rehear_projections.recall.hits import Hit
from rehear_projections.recall.view import View
from rehear_streams.domain.vectors import Vector

_SAME_MATTER = 0.5
"""The cosine from which two spaces' memories may be giving two values for one thing."""
_COMPARED = 50


class Placed(NamedTuple):
    """A hit, with what is needed to merge it once its space's index is no longer held."""

    hit: Hit
    space_number: int
    vector: Vector | None


def placed(view: View, hit: Hit, space_number: int) -> Placed:
    """The first space is the reader's own. The lines of the others say where they are from."""
    vector = None
    if memory_id := hit.quote.memory_id:
        index = view.index.holding(memory_id)
        if rows := index.rows_saying(memory_id):
            vector = index.vectors.of(rows[0])
    if space_number:
        hit = hit._replace(quote=replace(hit.quote, names_space=True))
    return Placed(hit, space_number, vector)


def merged(found: Sequence[Placed]) -> list[Hit]:
    """By score, but a memory comes after those of earlier spaces that may disagree with it."""
    by_score = sorted(found, key=lambda each: -each.hit.score)
    leading = [each for each in by_score[:_COMPARED] if each.vector is not None]
    ordered: dict[int, Hit] = {}

    def add(one: Placed) -> None:
        if id(one) in ordered:
            return
        for other in leading if one.vector is not None else ():
            is_earlier = other.space_number < one.space_number
            if is_earlier and other.vector @ one.vector >= _SAME_MATTER:  # type: ignore[operator]
                add(other)
        ordered[id(one)] = one.hit

    for each in by_score:
        add(each)
    return list(ordered.values())
