"""Long-term memory for AI agents, kept as an event log. What this module exports is public."""

from rehear.async_client import AsyncRehear
from rehear.client import Rehear
from rehear.http.errors import AccessError, UnreachableError
from rehear.reports import Receipt, SpaceStatus, Status
from rehear_projections.results import Brief, Item, Memory, Step, Why
from rehear_streams.errors import (
    BehindError,
    InvalidInputError,
    ModelError,
    NotFoundError,
    RehearError,
    StoreError,
)
from rehear_streams.events import Turn
from rehear_streams.policy import Policy

__all__ = [
    "AccessError",
    "AsyncRehear",
    "BehindError",
    "Brief",
    "InvalidInputError",
    "Item",
    "Memory",
    "ModelError",
    "NotFoundError",
    "Policy",
    "Receipt",
    "Rehear",
    "RehearError",
    "SpaceStatus",
    "Status",
    "Step",
    "StoreError",
    "Turn",
    "UnreachableError",
    "Why",
]
