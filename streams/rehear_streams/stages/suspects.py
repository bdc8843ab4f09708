"""The stretches of a turn's outside text that may be planted."""

from collections.abc import Sequence

from rehear_streams.derived import Span, Suspect
from rehear_streams.language.planting import suspicion
from rehear_streams.models.embedder import Embedder


def suspects_in(text: str, spans: Sequence[Span], _embedder: Embedder) -> list[Suspect]:
    """The most suspect first."""
    found = [
        Suspect(start=span.start, end=span.end, trust="tool", score=seen.score, reason=seen.reason)
        for span in spans
        if span.trust == "tool" and (seen := suspicion(text[span.start : span.end]))
    ]
    return sorted(found, key=lambda suspect: -suspect.score)
