"""Long-term memory for AI agents, kept as an event log. What this module exports is public."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rehear.api.checks import Evaluation
    from rehear.api.errors import AccessError, RateLimitError, UnreachableError
    from rehear.api.reports import Erasure, Generation, Receipt, Retraction, Status
    from rehear.async_client import AsyncRehear
    from rehear.client import Rehear
    from rehear_projections.feed.results import Change, Changes
    from rehear_projections.results import Brief, Context, Item, Memory, Replay, ServedBrief, Why
    from rehear_streams.domain.errors import (
        BehindError,
        ConflictError,
        InvalidInputError,
        ModelError,
        NotFoundError,
        RehearError,
        StoreError,
    )
    from rehear_streams.domain.events import Turn
    from rehear_streams.policy import Policy

__all__ = [
    "AccessError",
    "AsyncRehear",
    "BehindError",
    "Brief",
    "Change",
    "Changes",
    "ConflictError",
    "Context",
    "Erasure",
    "Evaluation",
    "Generation",
    "InvalidInputError",
    "Item",
    "Memory",
    "ModelError",
    "NotFoundError",
    "Policy",
    "RateLimitError",
    "Receipt",
    "Rehear",
    "RehearError",
    "Replay",
    "Retraction",
    "ServedBrief",
    "Status",
    "StoreError",
    "Turn",
    "UnreachableError",
    "Why",
]

_MODULES = (
    "rehear_streams.domain.errors",
    "rehear_streams.domain.events",
    "rehear_streams.policy",
    "rehear_projections.results",
    "rehear_projections.feed.results",
    "rehear.api.reports",
    "rehear.api.checks",
    "rehear.client",
    "rehear.api.errors",
    "rehear.async_client",
)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Import lazily: a hook runs before each prompt, and must not wait for these modules."""
        for module in map(import_module, _MODULES if name in __all__ else ()):
            # A module may also import another thing of that name, as `results` does `Status`.
            if getattr(vars(module).get(name), "__module__", None) == module.__name__:
                return globals().setdefault(name, getattr(module, name))
        raise AttributeError(f"module 'rehear' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
