"""Whether anything stored bears on a query, which a ranking alone cannot say."""

import math
from functools import cached_property
from itertools import pairwise

import numpy as np

from rehear_projections.recall import answer_types
from rehear_projections.recall.column import Mask, Scores, best_of
from rehear_projections.recall.query import Cue
from rehear_projections.recall.shortlist import Shortlist
from rehear_streams.text import lexicon
from rehear_streams.text.words import stem, terms, words

_COVER_WEIGHT = 0.6
_UNEMBEDDED_COSINE, _IDENTIFIER_COSINE = 0.1, 0.35
"""For text without a vector, and for such text that holds an identifier of the query."""
_CHANCE_PER_LOG_TURN = 0.015
"""The more turns there are, the closer the best of them comes by chance."""
_MEMORY_ALLOWANCE = 0.05
_PREFERENCE_ALLOWANCE = 0.09
_WITNESSES = 24
_LONG_HISTORY = 100
"""From so many turns on, the parts of an answer may lie far apart."""
_PARAPHRASE = 0.6
"""A row this close says the query's own thing, whichever words it lacks."""
_GAP_SHARE = 0.3
_FRAME_SURCHARGE = 0.08
_TOPIC_SURCHARGE = 0.115
_CLEAR_MARGIN = 0.125
_MOST_DOUBTS = 3
"""Each costs a call to the model for up to `_WORDS_WEIGHED` single words."""
_WORDS_WEIGHED = 6
_FILLS_SLOT = 0.22
_RELATED = 0.15
_FAINT = 0.08
_AKIN = 0.3
_FEW_FAINT = 12
"""Among more faint memories than this, a resemblance is as likely to be chance."""
_RELATED_SHARE_OF_BEST = 0.3
_SURELY_RELATED = 0.3
_TELLING_TERMS = 2
_FICTION_HANDICAP = 0.15

_LIGHT_WORDS = frozenset(
    terms(
        "use get go make take know like enjoy want need remember tell say look put keep own "
        "now current currently usual usually new latest main first user "
        "before after between during through under multiple several different"
    )
)
# An answer gives the value and seldom names its sort: "Node 20" has no "version" in it.
_SORTS_OF_ANSWER = frozenset(
    terms(
        "name kind type sort thing way style rule convention command version day date time "
        "place reason detail status preference info information fact"
    )
)
_TELLING_VERBS = frozenset(terms("know own enjoy want"))
"""Light, yet whatever follows one is an answer to a question that uses it."""
_SELECTORS = frozenset(terms("favourite favorite preferred best worst"))
_STALLS = frozenset(
    terms(
        "hang hold wait moment second sec minute one let check look find idea remember think "
        "back ask confirm unsure dunno offhand"
    )
) | {stem(word) for word in lexicon.PLEASANTRIES}
_BEFORE_NO_THING = frozenset({"i", "we", "you", "he", "she", "they", "who", "been", "how"}) | (
    lexicon.PREPOSITIONS - {"of", "about"}
)
"""After these comes a verb, or a circumstance such as "on record"."""


class Evidence:
    def __init__(self, pool: Shortlist) -> None:
        self._pool, self._query, self._index = pool, pool.query, pool.index
        self._is_memory: Mask = pool.index.is_memory.values[pool.rows]
        self._embedded = pool.index.vectors.embedded(pool.rows)
        cosine = np.where(self._embedded, pool.cosine, _UNEMBEDDED_COSINE)
        for term in pool.query.identifiers:
            names_it = np.isin(pool.rows, pool.index.keywords.rows_with(term))
            cosine[names_it & ~self._embedded] = _IDENTIFIER_COSINE
        self._closeness: Scores = cosine + _COVER_WEIGHT * pool.turn_cover[pool.turn] ** 2
        self.credible = self._credible()
        self._closeness[~self.credible] = -1
        self._doubts = 0
        self._chance = _CHANCE_PER_LOG_TURN * math.log(pool.index.turn_count)
        self._bar = pool.view.policy.recall.found_at + self._chance

    def found(self) -> bool:
        if self._is_broad:
            return bool(self.wanted_anyway.any())
        margin = self._closeness - self._bars
        best = best_of(margin, _WITNESSES)
        best = best[np.argsort(-margin[best])]
        return any(self._answers(row) for row in best[margin[best] >= 0].tolist())

    @cached_property
    def margins(self) -> Scores:
        """How far each row is past the bar for `found`."""
        return self._closeness - self._bar

    @cached_property
    def related(self) -> Mask:
        """The turns that come near the best, and the replies to those that are close."""
        pool = self._pool
        closeness = pool.by_turn(self._closeness)
        near_best = _RELATED_SHARE_OF_BEST * float(closeness.max())
        near = closeness >= max(_RELATED + self._chance, min(near_best, _SURELY_RELATED))
        voice = np.append(self._index.turn_voice.values[pool.turns], -1)
        replies = (closeness >= self._bar)[pool.turn_before] & (voice != voice[pool.turn_before])
        # Where a memory answers, the rest of its turn is mostly the request that it came with.
        is_answered = (self._is_memory & (self.margins >= 0)).any()
        wanted = self._is_memory | (self.margins >= 0) | (not is_answered)
        related: Mask = (near[pool.turn] & wanted) | replies[pool.turn]
        return related | self._akin_to_best(
            self._is_memory & ~related & (self._closeness >= _FAINT)
        )

    @cached_property
    def wanted_anyway(self) -> Mask:
        """Preferences that touch a request; or any memory, if nothing in particular is asked."""
        if self._is_broad:
            about = self._pool.concerns_named if self._query.speakers else self._is_memory
            return (about | (self._pool.cover > 0)) & self.credible
        if Cue.LOOKUP in self._query.cues:
            return np.zeros(len(self._closeness), np.bool_)
        return self._pool.is_preference & (self._closeness >= self._bars)

    def _credible(self) -> Mask:
        """Make-believe answers nothing about real people, and yields to a memory as close."""
        cues, imagined = self._query.cues, self._index.is_imagined.values[self._pool.rows]
        if cues & (Cue.FICTION | Cue.REPLY | Cue.TALK) or not imagined.any():
            return np.ones_like(imagined)
        real = self._closeness[self._is_memory].max(initial=0) + _FICTION_HANDICAP
        credible: Mask = ~imagined | ((self._closeness > real) & (Cue.PERSONAL not in cues))
        return credible

    def _akin_to_best(self, faint: Mask) -> Mask:
        """A memory that resembles the best answer may be a second answer, in other words."""
        akin = np.zeros_like(faint)
        if not 0 < np.count_nonzero(faint) <= _FEW_FAINT:
            return akin
        vectors, rows = self._index.vectors, self._pool.rows
        best = int(self._closeness.argmax())
        if (vector := vectors.of(rows[best])) is not None:
            akin[faint] = vectors.cosines(vector, rows[faint])[0] >= _AKIN
        wording = set(terms(self._text(best)))
        for row in np.flatnonzero(faint & ~akin).tolist():
            akin[row] = len(wording.intersection(terms(self._text(row)))) >= _TELLING_TERMS
        return akin

    @cached_property
    def _is_broad(self) -> bool:
        """As in "What do you know about me?"."""
        asks = Cue.LOOKUP in self._query.cues or bool(self._query.speakers)
        return asks and _LIGHT_WORDS.issuperset(self._query.terms)

    @cached_property
    def _bars(self) -> Scores:
        allowance: Scores = _MEMORY_ALLOWANCE * self._is_memory
        if Cue.LOOKUP in self._query.cues:
            return self._bar - allowance
        return self._bar - np.where(self._pool.is_preference, _PREFERENCE_ALLOWANCE, allowance)

    def _answers(self, row: int) -> bool:
        cues = self._query.cues
        if Cue.LOOKUP not in cues or (Cue.OPEN in cues and self._index.turn_count >= _LONG_HISTORY):
            return True
        if self._only_asks(row):
            return False
        cosine = float(self._pool.cosine[row])
        if cosine >= _PARAPHRASE or not self._embedded[row] or self._query.period:
            return True
        said = [stem(word) for word in words(self._text(row))]
        if (set(self._query.terms) - _LIGHT_WORDS).isdisjoint(said):
            same_verb = not _TELLING_VERBS.intersection(self._query.terms).isdisjoint(said)
            return same_verb or self._gives_an_instance(row, cosine)
        if not self._gap:
            return True
        # Shared words raise the cosine whether or not the row says anything of the rest.
        reach = float(self._reach[row])
        if reach < _FILLS_SLOT and self._fills_slot_otherwise(said):
            return False
        return (cosine + reach) / 2 >= self._bar_of(row) + _FRAME_SURCHARGE

    def _gives_an_instance(self, row: int, cosine: float) -> bool:
        """A row that is only on the topic has no one word near the thing sought; an answer has."""
        if cosine >= self._bar_of(row) + _CLEAR_MARGIN:
            return True
        self._doubts += 1
        if self._doubts > _MOST_DOUBTS:
            return False
        embed, asked = self._query.embed, _content(self._query.text)
        sought = embed(" ".join([w for w in asked if stem(w) not in _SORTS_OF_ANSWER] or asked))
        longest = sorted(_content(self._text(row)), key=len)[-_WORDS_WEIGHED:]
        least = 2 * (self._bar_of(row) + _TOPIC_SURCHARGE) - cosine
        return any(embed(word) @ sought >= least for word in reversed(longest))

    def _bar_of(self, row: int) -> float:
        """For a second look, which chance helps less."""
        return float(self._bars[row]) - self._chance / 2

    @cached_property
    def _gap(self) -> list[str]:
        """The things that the query names and the space never does, if they are much of it."""
        unknown = self._pool.matches.absent - _LIGHT_WORDS - _SORTS_OF_ANSWER
        gap = [
            word
            for last, word in pairwise(["", *words(self._query.text)])
            if stem(word) in unknown and _names_a_thing(word, last)
        ]
        asked = set(self._query.terms) - _LIGHT_WORDS - _SORTS_OF_ANSWER
        return gap if len(gap) >= _GAP_SHARE * len(asked) else []

    @cached_property
    def _reach(self) -> Scores:
        """How near each row comes to the gap alone."""
        gap = self._query.embed(" ".join(self._gap))
        return self._index.vectors.cosines(gap, self._pool.rows)[0]

    def _fills_slot_otherwise(self, said: list[str]) -> bool:
        """As "phone number" does for "passport number", or "favourite tea" for "favourite pub"."""
        gap, asked = set(map(stem, self._gap)), set(self._query.terms)
        pairs = list(pairwise(map(stem, words(self._query.text))))
        heads = {head for word, head in pairs if word in gap and head in asked}
        selectors = {first for first, word in pairs if word in gap and first in _SELECTORS}
        return any(
            first in selectors or (second in heads and _is_other_thing(first, asked))
            for first, second in pairwise(said)
        )

    def _only_asks(self, row: int) -> bool:
        """A question tells nothing, unless it is answered or lets slip something of the asker."""
        pool = self._pool
        marks = int(self._index.traits.values[pool.rows[row]])
        if Cue.TALK in self._query.cues or self._is_memory[row]:
            return False
        own = np.flatnonzero(pool.turn == pool.turn[row])
        if not marks & answer_types.QUESTION:
            # A statement may be close only through the words of a question beside it.
            asks = pool.has(answer_types.QUESTION)[own] & (pool.cover[own] > 0)
            return bool(asks.any() and not pool.cover[row] and pool.cosine[row] < self._bar)
        if marks & answer_types.FIRST_PERSON and len(self._adds(row)) >= _TELLING_TERMS:
            return False
        reply = np.flatnonzero(pool.turn == pool.turn_after[pool.turn[row]])
        later = np.concatenate([own[own > row], reply[pool.voice[reply] != pool.voice[row]]])
        return not any(
            self._adds(r) for r in later[~pool.has(answer_types.QUESTION)[later]].tolist()
        )

    def _adds(self, row: int) -> set[str]:
        return set(terms(self._text(row))) - set(self._query.terms) - _STALLS - _LIGHT_WORDS

    def _text(self, row: int) -> str:
        return self._index.entries[int(self._pool.rows[row])].text


def _names_a_thing(word: str, last: str) -> bool:
    """ "Required" in "what is required?" does not, unlike "preferred" in "my preferred pub"."""
    participle = word.endswith("ed") and last in lexicon.COPULAS | lexicon.QUESTION_WORDS
    return not participle and last not in _BEFORE_NO_THING


def _is_other_thing(term: str, asked: set[str]) -> bool:
    return bool(terms(term)) and term not in asked and term not in _LIGHT_WORDS


def _content(text: str) -> list[str]:
    return [w for w in dict.fromkeys(words(text)) if not _LIGHT_WORDS.issuperset(terms(w))]
