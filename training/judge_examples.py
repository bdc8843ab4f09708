"""The judge's training pairs, mined from whole histories with the search that `match` uses.

In use, nearly all of a claim's neighbours stand beside it. A judge that has only seen chosen pairs
ends most facts that are still true.
"""

import random
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from rehear_streams.domain.candidates import QUOTE_MARK, Claim
from rehear_streams.domain.events import Anchor, TurnRecorded
from rehear_streams.domain.judgements import Judgement, Pair, Wording
from rehear_streams.domain.tags import Tags
from rehear_streams.models.onnx_judge import LABELS, pair_ids
from rehear_streams.models.vocabulary import Vocabulary
from rehear_streams.ports import Embedder
from rehear_streams.stages.claim_index import REACHES, ClaimIndex, IndexedClaim, claims_of
from rehear_streams.stages.extract import extract
from rehear_streams.text.sentences import sentences
from training.corpus import ABOUT_OF_WHO, Fact, History, Turn
from training.log_entries import log_entries

_NEAREST_SHARE, _FARTHER_SHARE = 0.8, 0.33
"""Of the pairs that stand, what an epoch takes: of a claim's nearest, and of the rest."""
_RETYPED_SHARE = _RAGGED_SHARE = 0.2
_STRAY_SHARE = 0.4
"""Of the sentences in which nothing lasts, how many pose as claims, as a tagger's mistakes do."""
_SHORTEST_STRAY = 20
_WIDELY_SEARCHED = 0.3
"""The share of claims that end nothing and yet get the search of one that sounds like a change."""


class Mined(NamedTuple):
    pair: Pair
    label: str
    is_nearest: bool


class Example(NamedTuple):
    ids: list[int]
    label: int


def examples(mined: Sequence[Mined], vocabulary: Vocabulary, seed: int) -> list[Example]:
    """One epoch: every ending and restatement, and a fresh sample of the pairs that stand."""
    chance = random.Random(seed)
    return [
        Example(pair_ids(vocabulary, _varied(pair, label, chance)), LABELS.index(label))
        for pair, label, is_nearest in mined
        if label != "stands" or chance.random() < (_NEAREST_SHARE if is_nearest else _FARTHER_SHARE)
    ]


def _varied(pair: Pair, label: str, chance: random.Random) -> Pair:
    earlier, later = pair
    if label == "restates" and chance.random() < 0.25:
        return Pair(later._replace(before="", after=""), earlier)
    if chance.random() < _RETYPED_SHARE:
        return Pair(_retyped(earlier), _retyped(later))
    if chance.random() < _RAGGED_SHARE:
        return Pair(earlier, _ragged(later, chance))
    return pair


def _ragged(said: Wording, chance: random.Random) -> Wording:
    """With a word too many or too few at its end, as a tagger may cut it."""
    if chance.random() < 0.5 and (word := re.match(r"\W*\w+", said.after)):
        return said._replace(text=said.text + word[0], after=said.after[word.end() :])
    head, _, last = said.text.rpartition(" ")
    return said._replace(text=head, after=f" {last}{said.after}") if head.count(" ") > 2 else said


def _retyped(said: Wording) -> Wording:
    """A tidy sentence as chat has it, and the reverse, so that neither hints at the label."""
    if said.text.endswith("."):
        return said._replace(text=said.text[:-1].lower())
    return said._replace(text=f"{said.text[0].upper()}{said.text[1:]}.")


def mine(history: History, embedder: Embedder) -> Iterator[Mined]:
    index, tagger = ClaimIndex(), _Labels(history)
    said: dict[Anchor, tuple[IndexedClaim, Fact]] = {}
    ended: set[str] = set()
    for logged, turn in zip(log_entries(history), history.turns, strict=True):
        extracted = extract(logged, tagger, embedder, generation=1)
        facts = {fact.start: fact for fact in turn.facts}
        claims = []
        for claim in claims_of(extracted):
            if claim.anchor.start in facts:
                claims.append((claim, facts[claim.anchor.start]))
                continue
            for other in index.neighbours(claim)[:1]:
                if said[other.anchor][1].id not in ended:
                    yield Mined(_pair(other, claim), "stands", is_nearest=True)
        judgements = []
        for claim, fact in claims:
            near = [other.anchor for other in index.neighbours(claim)]
            related = [anchor for anchor, (_, old) in said.items() if _label(old, fact) != "stands"]
            for anchor in dict.fromkeys(near + related):
                other, old = said[anchor]
                label = _label(old, fact)
                if label == "ends":
                    start, end = claim.anchor.start, claim.anchor.end
                    judgements.append(
                        Judgement(start=start, end=end, other=anchor, ends=1, restates=0)
                    )
                # The corpus does not say how a claim bears on a fact that had already ended.
                if old.id not in ended and not turn.doubtful:
                    yield Mined(_pair(other, claim), label, is_nearest=near[:1] == [anchor])
        labelled = tuple(claim for claim in extracted.claims if claim.start in facts)
        index.add(
            extracted.model_copy(update={"claims": labelled, "judgements": tuple(judgements)})
        )
        said |= {claim.anchor: (claim, fact) for claim, fact in claims}
        ended.update(name for fact in turn.facts for name in fact.ends)


def chosen_pairs(path: Path) -> Iterator[Mined]:
    """A file whose lines read `label | earlier claim | later claim`."""
    for line in path.read_text(encoding="utf-8").splitlines():
        label, earlier, later = line.split(" | ")
        yield Mined(Pair(Wording(earlier), Wording(later)), label, is_nearest=True)


def _pair(earlier: IndexedClaim, later: IndexedClaim) -> Pair:
    return Pair(earlier.wording._replace(before="", after=""), later.wording)


def _label(old: Fact, new: Fact) -> str:
    return "ends" if old.id in new.ends else "restates" if old.id == new.id else "stands"


class _Labels:
    """A tagger that answers with the corpus's own labels, and some stray sentences."""

    name = "labels"

    def __init__(self, history: History) -> None:
        self._turns, self._chance = history.turns, random.Random(history.name)

    def tag(self, turn: TurnRecorded, _before: Sequence[TurnRecorded], /) -> Tags:
        labelled = self._turns[int(turn.origin.id)]
        claims = [self._claim(labelled, fact) for fact in labelled.facts]
        return Tags([*claims, *self._strays(labelled)])

    def steering(self, _text: str, /) -> float:
        return 0

    def _strays(self, turn: Turn) -> Iterator[Claim]:
        """Only from a turn that ends nothing, so that none of them does."""
        if turn.role != "user" or turn.doubtful or turn.regions or any(f.ends for f in turn.facts):
            return
        for start, end in sentences(turn.text):
            text = turn.text[start:end]
            is_free = all(fact.end <= start or fact.start >= end for fact in turn.facts)
            tells = len(text) >= _SHORTEST_STRAY and text.endswith((".", "!"))
            if is_free and tells and self._chance.random() < _STRAY_SHARE:
                change = REACHES[1].change
                yield Claim(start=start, end=end, text=text, trust="user", score=1, change=change)

    def _claim(self, turn: Turn, fact: Fact) -> Claim:
        end = fact.end + turn.text.startswith((".", "!"), fact.end)
        text = turn.text[fact.start : end]
        if fact.about and fact.about.casefold() not in text.casefold():
            text = f"{fact.about}{QUOTE_MARK}{text}"
        widely = fact.ends or self._chance.random() < _WIDELY_SEARCHED
        return Claim(
            start=fact.start,
            end=end,
            text=text,
            trust="user" if turn.role == "user" else "assistant",
            about=ABOUT_OF_WHO[fact.who],
            score=1,
            change=REACHES[0 if widely else 1].change,
            forgets=fact.kind == "forget",
        )
