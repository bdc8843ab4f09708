"""The core of a brief: what holds for every message, whatever it is about."""

from collections.abc import Iterator

import numpy as np

from rehear_projections.recall.hits import Hit, HitBuilder
from rehear_projections.recall.index import KINDS
from rehear_projections.recall.view import View
from rehear_projections.recall.visibility import State
from rehear_streams.text.brief_frame import Section

_INSTRUCTION = KINDS.index("instruction")


def core(view: View) -> Iterator[Hit]:
    """Pins, then what it would be harmful to miss, then standing instructions, newest first.

    Neither the query nor the clock sets the order, so the text stays the same for prompt caches.
    """
    index = view.index
    current = view.shown & (view.states == State.CURRENT) & index.is_memory.values
    critical = np.flatnonzero(current & (index.critical.values >= view.policy.recall.critical_at))
    sections = {
        Section.PINNED: [row for row in view.pinned if current[row]],
        Section.CRITICAL: critical[
            np.argsort(-index.critical.values[critical], kind="stable")
        ].tolist(),
        Section.INSTRUCTIONS: np.flatnonzero(current & (index.kind.values == _INSTRUCTION))[
            ::-1
        ].tolist(),
    }
    places: dict[str, tuple[int, Section]] = {}
    for section, rows in sections.items():
        for row in rows:
            memory = index.memories.by_id[index.entries[row].memory_id or ""]
            # An assistant's words do not bind every later reply, unless a person has pinned them.
            if section == Section.PINNED or memory.claim.trust == "user":
                places.setdefault(memory.id, (row, section))
    builder = HitBuilder(view)
    for row, _ in places.values():
        for hit in builder.memory(row):
            _, section = places.get(hit.quote.memory_id or "", (row, Section.SAID_SINCE))
            yield hit._replace(section=section, is_core=True)
