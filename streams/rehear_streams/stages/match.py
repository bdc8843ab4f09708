"""Match: a judge compares each new claim with the nearest claims of the space's earlier records.

It compares with claims and not with memories, so its output holds under any policy.
"""

from collections.abc import Iterator

from rehear_streams.domain.candidates import Extracted
from rehear_streams.domain.judgements import Judgement, Pair
from rehear_streams.ports import Judge
from rehear_streams.stages.claim_index import ClaimIndex, EarlierClaim, IndexedClaim, claims_of


def match(index: ClaimIndex, extracted: Extracted, judge: Judge) -> Extracted:
    """The record with its judgements. The index is advanced past it."""
    questions = list(questions_about(index, extracted))
    pairs = list(dict.fromkeys(pair for _, _, pair in questions))
    verdicts = dict(zip(pairs, judge.judge(pairs), strict=True)) if pairs else {}
    judgements = tuple(
        Judgement(
            start=claim.anchor.start,
            end=claim.anchor.end,
            other=other.anchor,
            **verdicts[pair]._asdict(),
        )
        for claim, other, pair in questions
    )
    matched = extracted.model_copy(update={"judge": judge.name, "judgements": judgements})
    index.add(matched)
    return matched


def questions_about(
    index: ClaimIndex, extracted: Extracted
) -> Iterator[tuple[IndexedClaim, EarlierClaim, Pair]]:
    """Each of the record's claims with each earlier one that is worth judging beside it."""
    for claim in claims_of(extracted):
        for other in index.neighbours(claim):
            earlier, later = other.wording, claim.wording
            if other.settled_at > claim.at:
                earlier, later = later, earlier
            yield claim, other, Pair(earlier._replace(before="", after=""), later)
