"""A user's sentences read together: reasons, outcomes, pronouns and lists."""

from collections.abc import Sequence

import regex

from rehear_streams.language.words import stem
from rehear_streams.stages.capture import cues
from rehear_streams.stages.capture.acts import ASKING, Act, parts_of
from rehear_streams.stages.capture.clauses import Clause, Sentence, content
from rehear_streams.stages.capture.findings import QUOTE_MARK, Finding
from rehear_streams.stages.capture.sentence import findings_in

_PERSON = regex.compile(
    r"\b(?i:my|our) (?:(?i:new|old|best|little|big|older|younger|eldest|youngest) )?"
    r"[\w-]++(?:(?: is)?(?: called| named)? \p{Lu}\p{Ll}++)?"
)
_EXPLICIT_REASON = cues.phrases(r"because|otherwise|that way|the reason|reason|that is because")
_TASK_HEADING = cues.phrases(
    r"todo|to do|tasks|action items|next steps|outstanding|still (open|need to)|remind me"
)
_RULE_HEADING = cues.phrases(
    r"rules?|conventions?|guidelines|polic(y|ies)|preferences|always|from now on|going forward"
)


def user_findings(text: str, sentences: Sequence[Sentence]) -> list[Finding]:
    found: list[Finding] = []
    heading: Sentence | None = None
    for number, sentence in enumerate(sentences):
        here = findings_in(sentence)
        previous = sentences[number - 1] if number else None
        if sentence.is_item and heading:
            here = _listed(text, heading, sentence, here)
        elif sentence.own.endswith(":"):
            heading = sentence
            here = [finding for finding in here if len(content(sentence.core)) > 3]
        elif previous and not sentence.opens_line:
            if joined := _continued(found, previous, sentence, here):
                found = [finding for finding in found if finding.end <= joined.start]
                here = [joined]
            else:
                here = [_with_antecedent(text, previous, sentence, finding) for finding in here]
        elif not sentence.is_item:
            heading = None
        found += here
    return found


def _continued(
    found: Sequence[Finding], previous: Sentence, sentence: Sentence, here: Sequence[Finding]
) -> Finding | None:
    """One claim over two sentences, where the second is the first one's reason or outcome."""
    last = found[-1] if found and found[-1].end == previous.end else None
    if not last or any(part.act in ASKING for part in parts_of(sentence)):
        return None
    longer = last._replace(end=sentence.end)
    is_outcome = cues.DEAD_END.search(sentence.said) and not cues.ATTEMPT.search(sentence.said)
    if is_outcome and (cues.ATTEMPT.search(previous.said) or len(content(sentence.core)) <= 1):
        return longer._replace(kind="dead_end", score=max(last.score, 0.75))
    if here and here[0].kind == "decision" and cues.CONSEQUENCE.match(sentence.said):
        return longer._replace(kind="decision", score=max(last.score, here[0].score))
    if last.start < previous.start or (
        not content(sentence.core) and not cues.WEIGHING.search(sentence.said)
    ):
        return None
    if _EXPLICIT_REASON.match(sentence.said):
        return longer
    is_new_matter = any(finding.kind in ("decision", "task", "instruction") for finding in here)
    is_choice = last.kind in ("decision", "dead_end")
    return longer if is_choice and not is_new_matter and _explains(sentence, previous) else None


def _explains(clause: Clause, choice: Clause) -> bool:
    shared = {stem(word) for word in content(clause.core)} & {
        stem(word) for word in content(choice.core)
    }
    changes_topic = clause.said.startswith(("also", "anyway", "btw", "by the way", "oh", "and "))
    return not changes_topic and bool(
        cues.REASON.search(clause.said) or cues.WEIGHING.search(clause.said) or shared
    )


def _with_antecedent(
    text: str, previous: Sentence, sentence: Sentence, finding: Finding
) -> Finding:
    """A "she" is kept with the "my niece" of the sentence before, if that names one person."""
    if finding.start != sentence.start or sentence.words[:1] not in (
        ["he"],
        ["she"],
        ["his"],
        ["her"],
    ):
        return finding
    people = list(_PERSON.finditer(previous.own))
    if len(people) != 1:
        return finding
    start, end = (previous.start + edge for edge in people[0].span())
    return finding._replace(lead=text[start:end] + QUOTE_MARK, score=finding.score + 0.1)


def _listed(text: str, heading: Sentence, item: Sentence, here: list[Finding]) -> list[Finding]:
    if not content(item.core) or "?" in item.own:
        return here
    headed = Finding(item.start, item.end, "fact", 0.75, text[heading.start : heading.end] + " ")
    acts = {part.act for part in parts_of(item)}
    if _TASK_HEADING.search(heading.said):
        return [headed._replace(kind="task")]
    if cues.COMPLETION.match(f"{heading.core} it"):
        return [headed]
    if _RULE_HEADING.search(heading.said) and Act.COMMAND in acts:
        return [headed._replace(kind="instruction", lead="")]
    if any(part.act in ASKING for part in parts_of(heading)) and not heading.core.startswith(
        "here"
    ):
        return [finding for finding in here if finding.score >= 0.8]
    is_own = not {"i", "my", "we", "our"}.isdisjoint(heading.words)
    return [headed] if is_own and acts == {Act.FRAGMENT} else here
