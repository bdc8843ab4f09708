"""When two claims say the same thing."""

from collections.abc import Hashable

import regex

from rehear_streams.language import lexicon
from rehear_streams.language.words import stem, words
from rehear_streams.memories import Saying

_SILENT = lexicon.ARTICLES | lexicon.PRESENT_COPULAS | lexicon.EMPHASIS
_NEEDS_CONTEXT = lexicon.THIRD_PERSON | lexicon.POINTERS
# "-5", "1.5", "<3" and "$4" differ from their bare digits, and a symbol can be the whole point.
_FIGURE = regex.compile(r"[-+]?\d+(?:[.,:/]\d+)*%?|[\p{Sm}\p{Sc}\p{So}]")
_LONGEST_REORDERED = 8


def gist(saying: Saying) -> Hashable:
    """Equal for claims that differ only in case, articles, emphasis or which half comes first."""
    origin, claim = saying
    said = words(claim.text)
    own = not lexicon.FIRST_SINGULAR.isdisjoint(said)
    skeleton = tuple(
        "we" if word in lexicon.FIRST_PLURAL else _lemma(word)
        for word in said
        if word not in _SILENT and word not in lexicon.FIRST_SINGULAR
    )
    # "I prefer tea" is "Tea is my preference", but "Ann pays Bo" is no rotation of "Bo pays Ann".
    if own and len(skeleton) <= _LONGEST_REORDERED and "me" not in said:
        skeleton = min((skeleton[i:] + skeleton[:i] for i in range(len(skeleton))), default=())
    return (
        skeleton,
        tuple(_FIGURE.findall(claim.text)),
        own,
        "me" in said,
        claim.subject,
        claim.trust,
        # "I ran today" on another day, or "She left" in another talk, is another fact.
        None if lexicon.RELATIVE_TIME.isdisjoint(said) else origin.at.date(),
        None if _NEEDS_CONTEXT.isdisjoint(said) else origin.session,
    )


def _lemma(word: str) -> str:
    """The past tense stays apart: "I lived in Oslo" does not restate "I live in Oslo"."""
    return word if word.endswith("ed") else stem(word)
