"""What a model may do with a space, and the words that it gets back.

No call here approves or erases, at any trust. Below the user's trust, a model changes only what
an assistant alone has said.
"""

import shlex
from typing import Literal, NamedTuple

from rehear import calls
from rehear.assistants.personal import Personal, Run, section, wording
from rehear.assistants.projects import PERSONAL
from rehear.http.errors import AccessError
from rehear_projections.recall.briefs import four_bytes_each
from rehear_projections.recall.hits import as_text
from rehear_projections.results import Item, Memory, Step
from rehear_streams.errors import InvalidInputError, NotFoundError
from rehear_streams.events import Statement, Turn
from rehear_streams.language.briefing import FENCE_END, NOTHING_KNOWN, Section

Trust = Literal["assistant", "user"]

SOURCE = "mcp"
_READABLE = ("active", "superseded", "expired")
_PERSONAL_SHARE = 4
_QUOTED_CHARACTERS = 1000
_STEPS_SHOWN = 20


class _Story(NamedTuple):
    memory: Memory
    steps: list[Step]
    replaced: list[str]


class Desk:
    """With `personal`, the space is a project's, and what follows the user is at hand too."""

    def __init__(
        self, run: Run, space: str, trust: Trust, personal: Personal | None = None
    ) -> None:
        self._run, self._space, self._trust, self._personal = run, space, trust, personal

    def brief(self, query: str, budget: int) -> str:
        asked = query if query.strip() else None
        user = ""
        if self._personal:
            known = self._personal.memories(self._space)
            bearing = self._personal.bearing_on(asked, known) if asked else []
            if user := section(bearing + known, budget // _PERSONAL_SHARE)[0]:
                user += "\n\n"
        left = int(budget - four_bytes_each(user))
        return user + self._run(calls.BriefCall(space=self._space, query=asked, budget=left)).text

    def search(self, query: str, limit: int) -> str:
        items = self._run(calls.SearchCall(space=self._space, query=query, limit=limit))
        lines = [_line(item) for item in items if item.trust != "tool"]
        if self._personal:
            found = self._personal.bearing_on(query, self._personal.memories(self._space))
            lines += (
                f"- {m.valid_from.date()} user (personal) [{m.id}]: {_short(wording(m))}"
                for m in found[:limit]
            )
        if outside := [_line(item) for item in items if item.trust == "tool"]:
            lines += [Section.UNVERIFIED, *outside, FENCE_END]
        return "\n".join(lines) or NOTHING_KNOWN

    def remember(self, text: str, key: str, personal: bool = False) -> str:
        if personal and self._trust != "user":
            raise AccessError(
                "only the user adds to what follows them into every project. Leave out "
                f"`personal`, or ask them to run `rehear remember TEXT --space {PERSONAL}`"
            )
        space = PERSONAL if personal else self._space
        if key and self._trust != "user":
            held = self._run(calls.FactCall(space=space, key=key))
            if held and held.text != text:
                self._check_is_own(self._why(held.id), "correct")
        return self._outcome(self._state(space, text, key or None))

    def correct(self, memory_id: str, text: str) -> str:
        why = self._why(memory_id)
        wrong = why.memory
        if self._trust == "user":
            call = calls.CorrectCall(space=wrong.space, memory_id=wrong.id, text=text)
            return f"Corrected: {self._run(call).id} replaces {wrong.id}."
        self._check_is_own(why, "correct")
        if wrong.status != "active":
            raise InvalidInputError(f"memory_id: it is {wrong.status}; `search` for what holds now")
        # `CorrectCall` speaks as the user, so the new words are stated at the model's own trust.
        right = self._state(wrong.space, text, wrong.key)
        if right.id == wrong.id or right.status != "active":
            return f"Nothing was corrected. {self._outcome(right)}"
        if self._why(wrong.id).memory.status == "active":
            try:
                self._run(calls.ForgetCall(space=wrong.space, memory_id=wrong.id))
            except AccessError as error:
                left = _refusal(wrong, "forget", str(error))
                raise AccessError(f"{right.id} is remembered, but {left}") from error
        return f"Corrected: {right.id} replaces {wrong.id}."

    def forget(self, memory_id: str) -> str:
        why = self._why(memory_id)
        if self._trust != "user":
            self._check_is_own(why, "forget")
        try:
            self._run(calls.ForgetCall(space=why.memory.space, memory_id=memory_id))
        except AccessError as error:
            raise _refusal(why.memory, "forget", str(error)) from error
        return (
            f"Forgot {memory_id}: no brief will hold it. The log keeps its words, which only the "
            "user can destroy, with `rehear erase`."
        )

    def why(self, memory_id: str) -> str:
        why = self._why(memory_id)
        memory = why.memory
        lines = [f"{memory.id} ({memory.status} {memory.kind}): {_short(wording(memory))}"]
        if (earlier := len(why.steps) - _STEPS_SHOWN) > 0:
            lines.append(f"({earlier} earlier steps are left out)")
        # Words that replaced it may be forgotten since, and another project's may tell of it.
        quotable = memory.id if memory.space == self._space else ""
        lines += (_step(s, quoted=s.memory_id == quotable) for s in why.steps[-_STEPS_SHOWN:])
        lines += (f"It replaced {replaced}." for replaced in why.replaced)
        if memory.superseded_by:
            lines.append(f"It was replaced by {memory.superseded_by}.")
        return "\n".join(lines)

    def _state(self, space: str, text: str, key: str | None) -> Memory:
        turn = Turn(space=space, text=text, role=self._trust, source=SOURCE)
        return self._run(calls.RememberCall(turn=turn, statement=Statement(key=key)))

    def _outcome(self, memory: Memory) -> str:
        if memory.status != "active":
            return f"It is recorded as {memory.id}, but is {memory.status}: no brief will hold it."
        if memory.trust != self._trust:
            return f"The {memory.trust} has said so already, in {memory.id}."
        return f"Remembered as {memory.id}, with the {memory.trust}'s trust."

    def _why(self, memory_id: str) -> _Story:
        """Every tool that takes an id gets its memory here, and so never one that is withheld."""
        why = self._run(calls.WhyCall(space=self._space_of(memory_id), memory_id=memory_id))
        # The call also answers for a turn's id, with words that may be in quarantine.
        if not (memory := why.memory):
            raise NotFoundError("memory_id: that is a turn's id; `search` gives a memory's")
        if memory.status not in _READABLE or memory.trust == "tool":
            state = "outside text" if memory.status in _READABLE else memory.status
            raise AccessError(
                f"{memory.id} is {state}, so a model can neither read nor change it. The user "
                f"can review it with `{_command('why', memory)}`"
            )
        return _Story(memory, why.steps, why.replaced)

    def _space_of(self, memory_id: str) -> str:
        personal = self._personal.memories(self._space) if self._personal else []
        return next((m.space for m in personal if m.id == memory_id), self._space)

    def _check_is_own(self, why: _Story, verb: str) -> None:
        """A memory that the user has repeated, pinned or approved is theirs too."""
        theirs = any(s.role == "user" and s.memory_id == why.memory.id for s in why.steps)
        if why.memory.trust != "assistant" or theirs:
            reason = "it is the user's word, and you write with an assistant's trust"
            raise _refusal(why.memory, verb, reason)


def _refusal(memory: Memory, verb: str, reason: str) -> AccessError:
    return AccessError(
        f"you cannot {verb} {memory.id}: {reason}. Tell the user, who can run "
        f"`{_command(verb, memory)}`, or give this server their trust"
    )


def _command(verb: str, memory: Memory) -> str:
    text = ["TEXT"] if verb == "correct" else []
    return shlex.join(["rehear", verb, memory.id, *text, "--space", memory.space])


def _line(item: Item) -> str:
    who = "outside text" if item.trust == "tool" else _who(item.role, item.speaker)
    marks = " (outdated)" * item.outdated + (f" [{item.memory_id}]" if item.memory_id else "")
    return f"- {item.at.date()} {who}{marks}: {_short(item.text)}"


def _step(step: Step, *, quoted: bool) -> str:
    quote = f' "{_short(as_text(step.quote, "user"))}"' if step.quote and quoted else ""
    return (
        f"- {step.at.date()} {_who(step.role, step.speaker)}{quote}: {step.outcome}; {step.reason}"
    )


def _who(role: str, speaker: str | None) -> str:
    return f"{role} {as_text(speaker)}" if speaker else role


def _short(text: str) -> str:
    return text if len(text) <= _QUOTED_CHARACTERS else text[:_QUOTED_CHARACTERS] + "…"
