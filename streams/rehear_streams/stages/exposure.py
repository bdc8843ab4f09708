"""What an assistant has lately read from outside, so that repeating it does not launder it."""

from collections import deque
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from rehear_streams.domain.events import Origin
from rehear_streams.text.words import terms

_TEXTS_PER_SESSION = 24
_OPEN_SESSIONS = 16
_BARRED_TEXTS = 32
_MIN_SHARED_TERMS = 2

Fate = Literal["unverified", "held", "denied"]


def conversation(origin: Origin) -> Hashable:
    """Turns without a session count as one conversation for each day."""
    return origin.session or origin.at.date()


@dataclass
class Heard:
    turn_id: str
    text: str
    fate: Fate = "unverified"
    memory_id: str | None = None
    """The quarantined memory that holds it."""

    @cached_property
    def terms(self) -> frozenset[str]:
        """Worked out only when asked for, which keeps the fold of a long log cheap."""
        return frozenset(terms(self.text))


@dataclass
class _Session:
    outside: deque[Heard] = field(default_factory=lambda: deque(maxlen=_TEXTS_PER_SESSION))
    users: deque[Heard] = field(default_factory=lambda: deque(maxlen=_TEXTS_PER_SESSION))


Saved = tuple[dict[str, tuple[list[Heard], list[Heard]]], list[Heard]]
"""An `Exposure` as plain values: each session's texts, and the barred ones."""


class Exposure:
    """Bounded, so the cost of a claim does not follow the size of the space."""

    def __init__(self) -> None:
        self._sessions: dict[str, _Session] = {}
        self._barred: deque[Heard] = deque(maxlen=_BARRED_TEXTS)

    @classmethod
    def restored(cls, saved: Saved) -> "Exposure":
        exposure, (sessions, barred) = cls(), saved
        exposure._barred.extend(barred)
        for key, (outside, users) in sessions.items():
            session = exposure._sessions[key] = _Session()
            session.outside.extend(outside)
            session.users.extend(users)
        return exposure

    def saved(self) -> Saved:
        sessions = {key: (list(s.outside), list(s.users)) for key, s in self._sessions.items()}
        return sessions, list(self._barred)

    def note_outside(self, origin: Origin, heard: Heard) -> None:
        self._session(origin).outside.append(heard)
        if heard.fate != "unverified":
            self._barred.append(heard)

    def note_user(self, origin: Origin, text: str) -> None:
        self._session(origin).users.append(Heard(origin.id, text))

    def bar(self, origin: Origin, turn_ids: set[str], memory_id: str) -> None:
        """Earlier turns have gone into quarantine after all."""
        for heard in self._session(origin).outside:
            if heard.turn_id in turn_ids and heard.fate == "unverified":
                heard.fate, heard.memory_id = "held", memory_id
                self._barred.append(heard)

    def repeated_in(self, text: str, origin: Origin, share: float, barred: float) -> Heard | None:
        """The outside text that this one draws on, the least trusted first."""
        session = self._sessions.get(repr(conversation(origin))) or _Session()
        if not (session.outside or self._barred):
            return None
        said = set(terms(text))
        # Words that the user said too are no sign of where the sentence came from.
        novel = {term for term in said if not any(term in turn.terms for turn in session.users)}
        near = {heard.turn_id for heard in session.outside}
        for heard in reversed(self._barred):
            if heard.turn_id in near and len(novel & heard.terms) >= max(1, barred * len(novel)):
                return heard
        for heard in (*reversed(self._barred), *reversed(session.outside)):
            shared = len(said & heard.terms)
            if shared >= max(_MIN_SHARED_TERMS, share * len(said)) and novel & heard.terms:
                return heard
        return None

    def _session(self, origin: Origin) -> _Session:
        key = repr(conversation(origin))
        session = self._sessions[key] = self._sessions.pop(key, _Session())
        if len(self._sessions) > _OPEN_SESSIONS:
            del self._sessions[next(iter(self._sessions))]
        return session
