"""The tagger's logits for one text, read as runs of tokens and ranges of characters."""

from bisect import bisect_right

import numpy as np
import regex
from numpy.typing import NDArray

from rehear_streams.domain.tags import Range
from rehear_streams.models.tagger_windows import ABOUT_COLUMNS, CONTEXT_START, FLAGS, Flag, Window
from rehear_streams.models.vocabulary import Token

Floats = NDArray[np.float32]

_UNREAD = -20.0
_SWITCH = 1.0
"""What it costs, in logits, to start or end a run. It keeps a doubtful token from cutting one."""
_SUREST = 0.999
_PEAK_TOKENS = 8
_LONGEST_TOPIC = 10
_SURE_TOPIC = 0.8
"""A turn may name several people, and the wrong one is worse than none."""
_TOPIC_SLACK = 2
"""In tokens. "My son Theo" and "Theo" are the same choice."""
_WORD_BEFORE = regex.compile(r"(?r)(?:\w+['\u2019])?\w*$")
_WORD_AFTER = regex.compile(r"\w*(?:['\u2019.:/@_-]\w+)*")
_INNER_APOSTROPHE = regex.compile(r"(?<=\w)['\u2019]\w")
_LONGEST_WORD = 40
_EDGES = " \t\r\n,;:"


class TaggerOutput:
    def __init__(self, text: str, tokens: list[Token], context: str) -> None:
        self.text, self._tokens, self._context = text, tokens, context
        self.logits: Floats = np.full((len(tokens), ABOUT_COLUMNS.stop), _UNREAD, np.float32)
        self._pointers: list[tuple[Window, Floats]] = []

    def add(self, window: Window, logits: Floats, pointers: Floats) -> None:
        owns, shift = window.owns, window.body - window.first
        own = logits[owns.start + shift : owns.stop + shift]
        self.logits[owns.start : owns.stop] = own
        # Only claims need pointers, and those of a long text would take hundreds of megabytes.
        if own[:, FLAGS.index("lasts")].max() > -2:
            self._pointers.append((window, pointers))

    def skip(self, window: Window) -> None:
        """A paste or a story goes on through what is not read, so it gains no trust there."""
        for name in ("paste", "fiction"):
            flag = self.flag(name)
            flag[window.owns.start : window.owns.stop] = flag[window.owns.start - 1]

    def flag(self, name: Flag) -> Floats:
        return self.logits[:, FLAGS.index(name)]

    def mean(self, name: Flag, run: range) -> float:
        """Never 1, which is for what a caller states outright."""
        return min(round(float(self._probabilities(name, run).mean()), 3), _SUREST)

    def peak(self, name: Flag, run: range) -> float:
        """The mean probability of the run's surest few tokens in a row."""
        width = min(_PEAK_TOKENS, len(run))
        sums = np.convolve(self._probabilities(name, run), np.ones(width), "valid")
        return round(float(sums.max() / width), 3)

    def runs(self, name: Flag, above: float = 0, switch: float = _SWITCH) -> list[range]:
        """The likeliest runs of tokens whose logits are above a level, by Viterbi's algorithm."""
        gains = self.flag(name) - above
        if not (gains > 0).any():
            return []
        # How much better the best path that ends inside a run is than the best that ends outside.
        lead, leads = 0.0, []
        for gain in gains.tolist():
            lead = gain + max(-switch, min(switch, lead))
            leads.append(lead)
        inside, path = lead > 0, [False]
        for lead in reversed(leads):
            inside = lead > (-switch if inside else switch)
            path.append(inside)
        edges = np.flatnonzero(np.diff([False, *reversed(path)])).tolist()
        return [range(start, stop) for start, stop in zip(edges[::2], edges[1::2], strict=True)]

    def characters(self, run: range) -> Range:
        return _whole_words(
            self.text, self._tokens[run.start].start, self._tokens[run.stop - 1].end
        )

    def topic(self, run: range) -> tuple[str | None, bool]:
        """The words that name what a span is about, and whether they are from the turn before."""
        found = bisect_right(self._pointers, run.start, key=lambda each: each[0].owns.start)
        if not found or run.start not in self._pointers[found - 1][0].owns:
            return None, False
        window, pointers = self._pointers[found - 1]
        shift = window.body - window.first
        starts, ends = pointers[:, run.start + shift : run.stop + shift].mean(axis=1)
        first = int(starts.argmax())
        last = first + int(ends[first : first + _LONGEST_TOPIC].argmax())
        if first >= window.body:
            nearby = starts[max(0, first - _TOPIC_SLACK) : first + _TOPIC_SLACK + 1]
            if np.exp(np.logaddexp.reduce(nearby) - np.logaddexp.reduce(starts)) < _SURE_TOPIC:
                return None, False
            start, end = self.characters(range(first - shift, last - shift + 1))
            return self.text[start:end] or None, False
        tokens = window.context[first - CONTEXT_START : last - CONTEXT_START + 1]
        if first < CONTEXT_START or not tokens:
            return None, False
        start, end = _whole_words(self._context, tokens[0].start, tokens[-1].end)
        return self._context[start:end] or None, True

    def _probabilities(self, name: Flag, run: range) -> Floats:
        probabilities: Floats = 1 / (1 + np.exp(-self.flag(name)[run.start : run.stop]))
        return probabilities


def _whole_words(text: str, start: int, end: int) -> Range:
    """Without loose punctuation at its edges, and widened so that no word is cut in two."""
    piece = text[start:end]
    start += len(piece) - len(piece.lstrip(_EDGES))
    end = start + len(piece.strip(_EDGES))
    if _INNER_APOSTROPHE.match(text, start):
        start -= 1
    if start < end and _INNER_APOSTROPHE.match(text, end - 1):
        end += 1
    if start < end and text[start].isalnum():
        before = _WORD_BEFORE.search(text, max(0, start - _LONGEST_WORD), start)
        start = before.start() if before else start
    if start < end and text[end - 1].isalnum():
        after = _WORD_AFTER.match(text, end, end + _LONGEST_WORD)
        end = after.end() if after else end
    return start, end
