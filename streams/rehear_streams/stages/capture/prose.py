"""The sentences that a speaker wrote as prose, without their code, logs and quotations."""

from collections.abc import Iterator
from itertools import islice

import regex

from rehear_streams.language.sentences import sentences
from rehear_streams.stages.capture.clauses import Sentence

MAX_CHARACTERS = 1 << 16
MAX_SENTENCES = 128
"""Past either of these a turn is a document, and the rest of it is kept as passages."""

_WRAPPED_LINE = 60
_LINE = regex.compile(r"[^\n]+")
_FENCE = regex.compile(r"(?s)(```|~~~).*?(?:\1|\Z)")
_MARKER = regex.compile(r"[\s>]*+(?P<item>(?:[-*•+]|\d{1,2}[.)]|\[[ x]\])\s++)*+")
_QUOTED = regex.compile(
    r"""
      `(?P<inner>[^`\n]{1,300}+)`
    | (?<!\w)["\u201c](?P<inner>[^"\u201c\u201d\n]{1,600}+)["\u201d]
    | (?<![^\s(])['\u2018](?P<inner>\w(?:[^'\u2018\u2019\n]|['\u2019](?=\w)){1,300}+)['\u2019]
    """,
    regex.VERBOSE,
)
# "Let It Be was released in 1970" opens with a title, whatever its words would otherwise do.
_TITLE_AS_SUBJECT = regex.compile(
    r"""
    (?! I\b | (?:My|Our|Your|The|If|When|Maybe|Hopefully|Is|Why|What)\b\S*+\ \S++\ \p{Ll} )
    \p{Lu}[\w'\u2019]*+
    (?: \ (?:(?:a|an|the|of|in|on|to|for|and|with)\ ){0,2} \p{Lu}[\w'\u2019]*+ ){1,8}
    (?<!\bI) (?=\ (?:is|was|has|\p{Ll}++(?<=s)\ the)\ \p{Ll})
    """,
    regex.VERBOSE,
)
_MACHINE_LINE = regex.compile(
    r"""
      ^(?:\ {4}|\t)(?!\s*+(?:[-*•+]|\d+[.)])\s)                       # indented code
    | ^\s*+(?: \$\ | >>>\ | \#!? | // | [{}|<] | \[["{\d] | @@ | [-=+_*]{3} | "[^"]{1,80}": )
    | ^\W{0,2}(?: \d{4}-\d\d-\d\d[T\ ]\d\d:\d\d | (?:\w{3}\ +\d+\ )?\d\d:\d\d:\d\d )
    | ^\[\d | ^\d{1,3}(?:\.\d{1,3}){3}\ -
    | ^\W{0,2}(?: ERROR|WARN(?:ING)?|INFO|DEBUG|TRACE|FATAL|FAILED|PASSED|npm\ (?:ERR|WARN) )\b
    | ^(?: Traceback\ \( | Caused\ by: | [\w.]{0,80}(?:Error|Exception)\b: | (?:error|fatal)[:\[] )
    | ^\s*+(?: at\ \S+\ ?\( | File\ " | \S+\.\w+:\d+: )
    | ^\s*+(?: (?:def|class|func|fn|function)\ \w+[(:] | (?:const|let|var)\ \w+\ ?= )
    | ^\s*+(?: import\ [\w.]+$ | from\ [\w.]+\ import\b | [\w.\[\]]++(?:\ ?[+:]?=\ ?\S+$|\(\S) )
    | ^\s*+(?: SELECT|INSERT|UPDATE|DELETE|CREATE|ALTER )\ .*\b(?:FROM|INTO|SET|TABLE)\b
    | (?: \{ | [)\]]; )\s*+$
    """,
    regex.VERBOSE,
)


def prose(text: str) -> list[Sentence]:
    return list(islice(_sentences(text), MAX_SENTENCES))


def _sentences(text: str) -> Iterator[Sentence]:
    text = _FENCE.sub(lambda block: "\n" * len(block[0]), text[:MAX_CHARACTERS])
    for start, end, is_item in _paragraphs(text):
        own = _QUOTED.sub(_blanked, text[start:end])
        for first, last in sentences(own):
            said = own[first:last]
            if title := _TITLE_AS_SUBJECT.match(said):
                said = "Q " + "Q".ljust(title.end() - 2, "x") + said[title.end() :]
            yield Sentence(start + first, start + last, said, is_item=is_item, opens_line=not first)


def _paragraphs(text: str) -> list[tuple[int, int, bool]]:
    found: list[tuple[int, int, bool]] = []
    wraps_at = None
    for line in _LINE.finditer(text):
        marker = _MARKER.match(line[0])
        if not marker or _MACHINE_LINE.search(line[0]):
            continue
        if line.start() == wraps_at and line[0][0].islower():
            found[-1] = found[-1][0], line.end(), found[-1][2]
        else:
            found.append((line.start() + marker.end(), line.end(), bool(marker["item"])))
        wraps_at = line.end() + 1 if len(line[0]) >= _WRAPPED_LINE else None
    return found


def _blanked(quoted: regex.Match[str]) -> str:
    """As long as the quotation and shaped like a name. Its full stop still ends a sentence."""
    inner = quoted["inner"]
    stop = inner[-1] if inner[-1] in ".!" else "x"
    return f'"{("Q" + "x" * len(inner))[: len(inner) - 1]}{stop}"'
