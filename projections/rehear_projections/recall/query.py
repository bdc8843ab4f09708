"""What a query asks: of whom, about when, in which words, and for what sort of answer."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import datetime
from enum import Flag, auto

from rehear_projections.recall.needs import Needs
from rehear_projections.recall.periods import Period, period
from rehear_streams.domain.vectors import Vector
from rehear_streams.text.words import terms


class Cue(Flag):
    LOOKUP = auto()
    """It asks for one fact. Anything else is a request, on which much may bear."""
    TIME = auto()
    AMOUNT = auto()
    NAME = auto()
    REPLY = auto()
    """It asks what the assistant said."""
    TALK = auto()
    """It asks about the conversation itself, so an old question may be the answer."""
    FICTION = auto()
    """It asks about something made up."""
    PERSONAL = auto()
    """It is about the asker or a speaker."""
    PAST = auto()
    """It asks how things were, so what was superseded may be the answer."""
    OPEN = auto()
    """It asks for a list or a judgement, which no single row need hold."""
    CHECK = auto()
    """It asks whether something is so, or to be reminded of it."""
    EVENT = auto()
    """It asks what happened, so all that was said of it may be the answer, true or not today."""


_ABOUT_THE_PAST = Cue.LOOKUP | Cue.REPLY | Cue.PAST | Cue.CHECK
_ABOUT_SOMEONE = Cue.PERSONAL | Cue.REPLY | Cue.TALK | Cue.PAST | Cue.CHECK | Cue.OPEN


_CUES = {
    Cue.LOOKUP: (
        r"^(?!.*\b(?:should|shall|would|might|recommend|suggest"
        r"|are some|(?:can|could)(?: \w+)? (?:i|we|you|me|us))\b)"
        r"(?:\w+ )?(?:what|which|who|whose|when|where|how (?!(?:do|to)\b))"
    ),
    Cue.TIME: (
        r"\b(?:when|how long|(?:what|which) (?:year|month|week|day|date|time)"
        r"|how many (?:days|weeks|months|years))\b"
    ),
    Cue.AMOUNT: r"\b(?:how (?:many|much|long|old|often|far)|total|average|percent\w*)\b",
    Cue.NAME: r"\b(?:where|who|which|names?|called|titles?|city|cities|country|countries)\b",
    Cue.REPLY: (
        r"\b(?:you(?: had|'d)? (?:\w{2,}[^e\W]ed|said|told|gave|wrote|made|came up)|did you"
        r"|(?:our|previous|last|earlier) (?:chat|conversation|discussion)|the assistant)\b"
    ),
    Cue.TALK: r"\b(?:ask(?:ed|ing)?|questions?|discuss\w*|talk(?:ed|ing)?|wonder\w*|mention\w*)\b",
    Cue.FICTION: (
        r"\b(?:stor(?:y|ies)|novels?|tales?|poems?|songs?|lyrics|(?:screen|role-? ?)play\w*"
        r"|scripts?|scenes?|plot|characters?|villain|hero|campaign|fiction\w*|pretend\w*|imagin\w+|mock"
        r"|dream\w*|wish\w*|jokes?|riddles?|puzzles?|examples?|dummy|translat\w+|hypothetical)\b"
    ),
    Cue.CHECK: (
        r"(?:^|[.!?] )(?:did|do|have|had|was|were|am) (?:i|we)\b"
        r"|\b(?:remind me (?:wh|how|of)|you remember)"
    ),
    Cue.EVENT: r"\b(?:did|was|were|had|(?:what|which|how|where|who) (?:\w+ ){0,4}ha(?:s|ve))\b",
    Cue.PERSONAL: r"\b(?:i|im|ive|my|mine|we|weve|our)\b",
    Cue.PAST: (
        r"\b(?:previous(?:ly)?|former(?:ly)?|original(?:ly)?|earlier|initially|at first|history"
        r"|(?:i|we|you|they|he|she) used? to|(?<!how )old"
        r"|(?:was|were|did|had)\b.{0,200}\b(?:before|prior))\b"
    ),
    Cue.OPEN: (
        r"\b(?:probably|likely)\b|^(?:what|how|where|who) ha(?:s|ve)\b"
        r"|^(?:what|which) (?:\w+ ){0,2}\w+[^s\W]s (?:of|have|has|do|did|are|were)\b"
    ),
}
_PATTERNS = {cue: re.compile(pattern, re.DOTALL) for cue, pattern in _CUES.items()}
_THE_USER = re.compile(
    r"(?i)\b(?:(?:the|this) (?:user|customer)(?:(['\u2019]s)|\b(?![-\w]))|user(['\u2019]s))"
)
_FOR_A_LIVING = re.compile(r"(?i)\bfor a living\b")
"""An idiom whose one content word would match wherever somebody lives."""
_WITH_I = {"does": "do", "is": "am", "has": "have"}
_THIRD_PERSON_VERB = re.compile(r"\b(?:does|is|has)(?= I\b)")
_AS_FIRST_PERSON = {"he": "I", "she": "I", "his": "my", "her": "my", "him": "me"}
_TIDIED = (
    (re.compile(r"\b(?:I (I|my)|you (your?))\b"), r"\1\2"),
    (re.compile(r"\bI and your\b"), "our"),
    (re.compile(r"\bI and you\b"), "we"),
)
"""A full name is one person, and two people are "we"."""
_NAME = re.compile(r"(?<=\w )[A-Z][a-z]+")
_IDENTIFIER = re.compile(r"\b(?=\w{8})[A-Za-z0-9]*[a-z][A-Z][A-Za-z0-9]*\b")
_WORD = re.compile(r"(\w+)(['\u2019]s\b)?")


@dataclass(frozen=True)
class Query:
    text: str
    """In the first person, as the turns that answer it were said."""
    vector: Vector
    terms: list[str]
    speakers: frozenset[str]
    """Those whom it names."""
    period: Period | None
    cues: Cue
    embed: Callable[[str], Vector]
    needs: Needs | None = None
    """The network for this embedding model, if there is one."""

    @property
    def identifiers(self) -> list[str]:
        """The terms of its camel-case names, such as `parseHeader`."""
        return terms(" ".join(_IDENTIFIER.findall(self.text)))

    @property
    def names(self) -> list[str]:
        """The terms of its capitalised words, other than those that open a sentence."""
        return terms(" ".join(_NAME.findall(self.text)))

    @property
    def is_request(self) -> bool:
        return not (self.cues & _ABOUT_THE_PAST or self.speakers)

    @property
    def looks_back(self) -> bool:
        return bool(Cue.PAST in self.cues or (Cue.EVENT in self.cues and not self.is_request))

    @property
    def may_be_general(self) -> bool:
        """A question that names nobody may be about the world, and need no memory."""
        return not (self.cues & _ABOUT_SOMEONE or self.speakers or self.period)


def read_query(
    text: str,
    speakers: Collection[str],
    now: datetime,
    embed: Callable[[str], Vector],
    needs: Needs | None = None,
) -> Query:
    """A speaker's name mostly occurs where others greet them, so it selects turns, not words."""
    own, named = _in_first_person(text, speakers)
    when = period(own, now)
    undated = f"{own[: when.span[0]]} {own[when.span[1] :]}" if when else own
    lowered, cues = own.strip().casefold(), Cue(0)
    for cue, pattern in _PATTERNS.items():
        if pattern.search(lowered):
            cues |= cue
    wanted = list(dict.fromkeys(terms(undated) or terms(own)))
    return Query(own, embed(own), wanted, named, when, cues, embed, needs)


def _in_first_person(text: str, speakers: Collection[str]) -> tuple[str, frozenset[str]]:
    lowered = text.casefold()
    bearers: dict[str, list[str]] = {}
    for speaker in speakers:
        for part, _ in _WORD.findall(speaker.casefold()):
            if len(part) > 1 and part in lowered:
                bearers.setdefault(part, []).append(speaker)
    named: dict[str, None] = {}

    def pronoun(word: re.Match[str]) -> str:
        # In small letters, "mark" and "support" are words, unless that is how the name is spelled.
        called = bearers.get(word[1].casefold(), [])
        meant = [name for name in called if not word[1].islower() or name == word[1]]
        if not meant or not terms(word[1]):
            return _AS_FIRST_PERSON.get(word[0], word[0]) if named else word[0]
        named.update(dict.fromkeys([n for n in meant if n.casefold() in lowered] or meant))
        if next(iter(named)) in meant:
            return "my" if word[2] else "I"
        return "your" if word[2] else "you"

    own = _WORD.sub(pronoun, text) if bearers else text
    for spoken, plain in _TIDIED if named else ():
        own = spoken.sub(plain, own)
    own = _THE_USER.sub(lambda user: "my" if user[1] or user[2] else "I", own)
    own = _THIRD_PERSON_VERB.sub(lambda verb: _WITH_I[verb[0]], own)
    return _FOR_A_LIVING.sub("as a profession", own), frozenset(named)
