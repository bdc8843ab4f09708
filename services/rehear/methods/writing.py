"""The methods that record turns and give commands."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rehear.api import calls
from rehear.api.reports import Receipt
from rehear.methods.base import Methods, When
from rehear_projections.results import Context, Memory
from rehear_streams.domain.errors import InvalidInputError
from rehear_streams.domain.events import Statement, Turn


class WritingMethods(Methods):
    def record(self, space: str, text: str, **fields: Any) -> Receipt:
        """Keep one turn. `fields` are those of `Turn`."""
        return self._run(calls.RecordCall(turns=[Turn(space=space, text=text, **fields)]))

    def record_many(self, turns: Iterable[Turn | Mapping[str, Any]]) -> Receipt:
        """Keep many turns, in order. If one is invalid, none is recorded."""
        if isinstance(turns, str | bytes | Mapping | Turn) or not isinstance(turns, Iterable):
            raise InvalidInputError("turns: must be an iterable of dicts or Turns")
        return self._run(calls.RecordCall.parse({"turns": list(turns)}))

    def record_messages(
        self,
        space: str,
        messages: Iterable[object],
        *,
        session: str | None = None,
        speaker: str | None = None,
        at: When = None,
        zone: str | None = None,
        metadata: Mapping[str, Any] | None = None,
    ) -> Receipt:
        """Keep an OpenAI, Anthropic or LangChain message list, as dicts or as the SDK's objects.

        Sending a history again adds only its new messages. `speaker` names the user.
        """
        from rehear.transcripts.messages import turns_of

        turns = turns_of(
            space, messages, session, speaker=speaker, at=at, zone=zone, metadata=metadata
        )
        return self.record_many(turns)

    def context(
        self,
        space: str,
        messages: Iterable[object],
        *,
        session: str,
        budget: int = 4000,
        also: Sequence[str] = (),
        zone: str | None = None,
    ) -> Context:
        """Record a conversation, and give the messages to send to a model, in `budget` tokens.

        They are the system prompt with a brief, then the newest messages that fit. What no longer
        fits comes back through the brief when it bears on the last message.
        """
        from rehear.transcripts.messages import as_dicts

        return self._run(
            calls.ContextCall(
                space=space,
                messages=as_dicts(messages),
                session=session,
                budget=budget,
                also=also,
                zone=zone,
            )
        )

    def remember(
        self,
        space: str,
        text: str,
        *,
        key: str | None = None,
        pin: bool = False,
        expires: When = None,
        **fields: Any,
    ) -> Memory:
        """State a memory outright. A `key` holds one value: a newer one supersedes the last."""
        turn = Turn(space=space, text=text, **fields)
        statement = Statement(key=key, pinned=pin, expires=expires)
        return self._run(calls.RememberCall(turn=turn, statement=statement))

    def correct(self, space: str, memory_id: str, text: str) -> Memory:
        """Put `text` in a memory's place, and return the new memory."""
        return self._run(calls.CorrectCall(space=space, memory_id=memory_id, text=text))

    def forget(self, space: str, memory_id: str) -> Memory:
        """Keep a memory out of every brief. The log still holds its words."""
        return self._run(calls.ForgetCall(space=space, memory_id=memory_id))

    def approve(self, space: str, memory_id: str, *, expected: str | None = None) -> Memory:
        """Release quarantined text, or let one speaker's instruction bind all.

        With `expected`, the `state` from `why`, it is refused if the memory has changed since.
        """
        return self._run(calls.ApproveCall(space=space, memory_id=memory_id, expected=expected))

    def reject(self, space: str, memory_id: str, *, expected: str | None = None) -> Memory:
        """Keep quarantined text out, or take back its approval."""
        return self._run(calls.RejectCall(space=space, memory_id=memory_id, expected=expected))

    def pin(self, space: str, memory_id: str) -> Memory:
        """Make a memory open every session, and never fade."""
        return self._run(calls.PinCall(space=space, memory_id=memory_id))

    def unpin(self, space: str, memory_id: str) -> Memory:
        """Let a pinned memory fade like any other."""
        return self._run(calls.UnpinCall(space=space, memory_id=memory_id))

    def sync(self, timeout: float | None = None) -> None:
        """Return once all that was recorded before this call is projected."""
        self._run(calls.SyncCall(timeout=timeout))
