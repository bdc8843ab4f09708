"""The log's records as rows of the audit tables."""

import json
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from rehear_streams.logs.sqlite import Settled

Rows = dict[str, list[dict[str, Any]]]


def settled_rows(batch: Iterable[Settled]) -> Rows:
    """Rows by table. A row may have more fields than its table has columns."""
    rows: Rows = defaultdict(list)
    for checkpoint, extracted, decided in batch:
        place = {"space": decided.space, "position": decided.position, "seq": checkpoint.seq}
        event = extracted.event
        rows["events"].append(
            place
            | dict(event.origin)
            | {
                "retracted": any(d.outcome == "retracted" for d in decided.decisions),
                "repeat": extracted.repeat,
                "text": event.text,
                "type": event.type,
                "metadata": json.dumps(getattr(event, "metadata", {}), ensure_ascii=False),
                "extractor": extracted.extractor,
                "embedder": extracted.embedder.name,
                "policy": decided.policy,
                "generation": decided.generation,
            }
        )
        for number, decision in enumerate(decided.decisions):
            row = place | dict(decision) | {"number": number}
            if claim := decision.claim:
                row |= dict(claim) | {
                    "adopts": claim.adopts,
                    "span_start": claim.start,
                    "span_end": claim.end,
                }
            rows["decisions"].append(row)
            rows["changes"] += (
                place | dict(change) | {"number": number, "step": step, "by_memory": change.by}
                for step, change in enumerate(decision.changes)
            )
    return rows
