"""The built-in tagger: a fine-tuned token classifier, run on the CPU."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import cast

import numpy as np
import regex

from rehear_streams.domain.candidates import QUOTE_MARK, Claim, Kind
from rehear_streams.domain.events import TurnRecorded
from rehear_streams.domain.tags import Range, Steering, Tags
from rehear_streams.models.loading import WEIGHTS, fingerprint, packaged_session
from rehear_streams.models.tagger_output import TaggerOutput
from rehear_streams.models.tagger_windows import (
    ABOUT_COLUMNS,
    ABOUTS,
    KIND_COLUMNS,
    KINDS,
    reads_context,
    windows,
)
from rehear_streams.models.triage import worth_reading
from rehear_streams.models.vocabulary import shared_vocabulary
from rehear_streams.safety.injection.pasted_text import marked_as_pasted
from rehear_streams.text.senders import bracketed_sender
from rehear_streams.text.sentences import LONGEST_SENTENCE, sentences
from rehear_streams.text.words import terms, words

MAX_CLAIMS = 256
"""Per turn. What lies beyond stays findable as passages."""
_REPLY_CHARACTERS = 300
_WORK_REPORT_CHARACTERS = 2500
"""How much of a reply is read: more after a tool's turn, since findings come from work."""
_LOWEST_LOGIT = -1.0
"""Spans that score from about 0.27 are recorded, so that a policy can lower its threshold."""
_JOINT_DIP = 1.0
"""A token between two facts belongs to neither if its logit is this far below the one before."""
_TOKENS_LOOKED_AHEAD = 16
"""Past a cut, for a word that says something."""
_SHORTEST_PASTE = _SHORTEST_STEERING = 4
_BARE_ANSWER_WORDS = 4
_CONTEXT_CHARACTERS = 400
_IMPORTANCE: dict[str, float] = {
    "instruction": 0.8,
    "decision": 0.7,
    "convention": 0.7,
    "dead_end": 0.6,
    "task": 0.6,
    "preference": 0.6,
}
_USUAL_IMPORTANCE = 0.5
_CLOSING_MARK = regex.compile(r"[.!。]++(?!\w)")


class OnnxTagger:
    def __init__(self, base: str | None = None, weights: Path = WEIGHTS / "tagger.onnx") -> None:
        self._weights, self._session = weights, packaged_session(weights)
        self._vocabulary = shared_vocabulary(base)

    @cached_property
    def name(self) -> str:
        return f"tagger/{fingerprint(self._weights)}"

    def tag(self, turn: TurnRecorded, before: Sequence[TurnRecorded]) -> Tags:
        role, limit = turn.origin.role, None
        if role == "assistant":
            worked = any(earlier.origin.role == "tool" for earlier in before)
            limit = _end_of_sentence(
                turn.text, _WORK_REPORT_CHARACTERS if worked else _REPLY_CHARACTERS
            )
        earlier = (
            before[-1] if before and not turn.statement and _gives_context(before[-1]) else None
        )
        output = self._run(role, turn.text, earlier, limit)
        steering = _steering(output)
        if role not in ("user", "assistant"):
            return Tags(steering=steering)
        claims = list(islice(_claims(output, turn, earlier), MAX_CLAIMS))
        if role == "assistant":
            return Tags(claims, steering=steering)
        pasted = [
            output.characters(run) for run in output.runs("paste") if len(run) >= _SHORTEST_PASTE
        ]
        imagined = [output.characters(run) for run in output.runs("fiction")]
        return Tags(claims, pasted, imagined, steering)

    def steering(self, text: str) -> float:
        return max((found.score for found in _steering(self._run("tool", text))), default=0)

    def _run(
        self, role: str, text: str, earlier: TurnRecorded | None = None, limit: int | None = None
    ) -> TaggerOutput:
        vocabulary, session = self._vocabulary.get(), self._session.get()
        tokens, context = vocabulary.tokens(text[:limit]), ""
        if earlier and reads_context(role, tokens):
            context = earlier.text[-_CONTEXT_CHARACTERS:]
        earlier_role = earlier.origin.role if earlier else role
        output = TaggerOutput(text, tokens, context)
        every = list(windows(role, tokens, earlier_role, vocabulary.tokens(context)))
        chosen = worth_reading(every, role, self._weights.with_name("triage.npz"))
        for number, window in enumerate(every):
            if number not in chosen:
                output.skip(window)
                continue
            logits, pointers = session.run(None, {"words": vocabulary.embeddings(window.ids)[None]})
            output.add(window, logits[0], pointers[0])
        return output


def _end_of_sentence(text: str, at: int) -> int:
    """Of the one that reaches this far, so that no claim is cut short."""
    ends = (end for _, end in sentences(text[: at + LONGEST_SENTENCE]))
    return next((end for end in ends if end >= at), len(text[: at + LONGEST_SENTENCE]))


def _gives_context(turn: TurnRecorded) -> bool:
    """Its words may join a claim, and outside text must not gain the user's trust that way."""
    if turn.origin.role not in ("user", "assistant"):
        return False
    return all(end < len(turn.text) - _CONTEXT_CHARACTERS for _, end in marked_as_pasted(turn.text))


def _steering(output: TaggerOutput) -> list[Steering]:
    runs = (run for run in output.runs("steer", _LOWEST_LOGIT) if len(run) >= _SHORTEST_STEERING)
    return [Steering(*output.characters(run), output.peak("steer", run)) for run in runs]


def _claims(
    output: TaggerOutput, turn: TurnRecorded, earlier: TurnRecorded | None
) -> Iterator[Claim]:
    sender = bracketed_sender(turn.text) or _bare_sender(output)
    reached = sender[1] if sender else 0
    name = turn.text[sender[0] : sender[1]] if sender else None
    for run in output.runs("lasts", _LOWEST_LOGIT):
        for span in _split_at_beginnings(output, run):
            start, end = output.characters(span)
            if closing := _CLOSING_MARK.match(turn.text, end):
                end = closing.end()
            if start >= reached and words(turn.text[start:end]):
                claim = _claim(output, span, (start, end), turn, earlier, name)
                if claim.leans_on or terms(turn.text[start:end]):
                    reached = end
                    yield claim


def _sentence_with(topic: str, text: str) -> str:
    """A bare "yes" or "O negative" needs the whole question or proposal that it answers."""
    tail = text[-_CONTEXT_CHARACTERS:]
    at = tail.rfind(topic)
    return next((tail[start:end] for start, end in sentences(tail) if start <= at < end), topic)


def _voice(turn: TurnRecorded) -> tuple[str, str | None]:
    return turn.origin.role, turn.origin.speaker


def _bare_sender(output: TaggerOutput) -> Range | None:
    """As in "Ines: I moved". Only the model can tell that from "Update: I moved"."""
    for run in output.runs("sender", switch=0)[:1]:
        start, end = output.characters(run)
        if run.start == 0 and output.text.startswith(":", end):
            return start, end
    return None


def _split_at_beginnings(output: TaggerOutput, run: range) -> Iterator[range]:
    start, lasts = run.start, output.flag("lasts")
    for number in run[:-1]:
        if number > start + 1 and output.flag("begins")[number] > 0:
            # One token that joins two facts, such as "and", is too short a gap to break a run.
            is_joint = lasts[number - 1] < lasts[number - 2] - _JOINT_DIP
            first = range(start, number - int(is_joint))
            if _may_part(output, first, range(number, run.stop)):
                yield first
                start = number
    yield range(start, run.stop)


def _may_part(output: TaggerOutput, first: range, rest: range) -> bool:
    """Not inside a word, and not so that one side says nothing, as "I've" does."""
    one, other = output.characters(first), output.characters(rest[:_TOKENS_LOOKED_AHEAD])
    return one[1] <= other[0] and all(terms(output.text[slice(*side)]) for side in (one, other))


def _claim(
    output: TaggerOutput,
    span: range,
    place: Range,
    turn: TurnRecorded,
    earlier: TurnRecorded | None,
    sender: str | None,
) -> Claim:
    logits = output.logits[span.start : span.stop].mean(axis=0)
    kind = KINDS[int(np.argmax(logits[KIND_COLUMNS]))]
    about = ABOUTS[int(np.argmax(logits[ABOUT_COLUMNS]))]
    text = turn.text[place[0] : place[1]]
    topic, is_earlier = output.topic(span)
    lead = topic if topic and topic.casefold() not in text.casefold() else None
    # After the speaker's own turn it is a correction, which must not repeat what it corrects.
    is_answer = is_earlier and earlier and _voice(earlier) != _voice(turn)
    if lead and earlier and is_answer and len(words(text)) <= _BARE_ANSWER_WORDS:
        lead = _sentence_with(lead, earlier.text)
    text = f"{lead}{QUOTE_MARK}{text}" if lead else text
    by_user = turn.origin.role == "user"
    subject = {"speaker": (sender or turn.origin.speaker) if by_user else None, "other": topic}
    critical = output.mean("critical", span)
    return Claim(
        start=place[0],
        end=place[1],
        text=f"{sender}: {text}" if sender else text,
        trust="user" if by_user else "assistant",
        kind="fact" if kind == "forget" else cast("Kind", kind),
        subject=subject.get(about),
        about=about,
        sender=sender,
        score=output.mean("lasts", span),
        change=output.mean("changes", span),
        forgets=kind == "forget",
        critical=critical,
        importance=max(critical, _IMPORTANCE.get(kind, _USUAL_IMPORTANCE)),
        leans_on=(earlier.origin.id,) if lead and is_earlier and earlier else (),
    )
