"""The default extractor: each sentence that a user asserts is a claim, in the user's words."""

from collections.abc import Sequence
from itertools import islice

from rehear_streams.derived import Claim
from rehear_streams.events import TurnRecorded
from rehear_streams.language import lexicon
from rehear_streams.language.sentences import sentences
from rehear_streams.language.words import is_unspaced, words

MAX_SENTENCES = 64
"""Past this a turn is a document, and the rest of it is kept as passages."""

_QUESTION_MARKS = ("?", "\N{FULLWIDTH QUESTION MARK}", "\N{ARABIC QUESTION MARK}")
_FIRST_PERSON = lexicon.FIRST_SINGULAR | lexicon.FIRST_PLURAL
_EMPTY_WORDS = lexicon.FUNCTION_WORDS | lexicon.PLEASANTRIES


class SentenceExtractor:
    name = "sentences/1"

    def claims(self, turn: TurnRecorded, before: Sequence[TurnRecorded]) -> list[Claim]:  # noqa: ARG002
        if turn.origin.role != "user":
            return []
        claims = []
        for start, end in islice(sentences(turn.text), MAX_SENTENCES):
            text = turn.text[start:end]
            said = words(text)
            if text.rstrip("!\"')").endswith(_QUESTION_MARKS) or _EMPTY_WORDS.issuperset(said):
                continue
            personal = not (_FIRST_PERSON | lexicon.SECOND_PERSON).isdisjoint(said)
            claims.append(
                Claim(
                    start=start,
                    end=end,
                    text=text,
                    trust="user",
                    subject=turn.origin.speaker if personal else None,
                    score=_score(said),
                )
            )
        return claims


def _score(said: list[str]) -> float:
    """Higher for a sentence that says something of its own, about the speaker most of all."""
    content = [word for word in said if word not in _EMPTY_WORDS]
    if said[0] in lexicon.REQUEST_OPENERS:
        return 0.2
    if not _FIRST_PERSON.isdisjoint(said):
        return 0.9
    if said[0] in lexicon.POINTERS | lexicon.PLEASANTRIES | lexicon.SECOND_PERSON:
        return 0.3
    return 0.6 if len(content) > 1 or is_unspaced(content[0]) else 0.3
