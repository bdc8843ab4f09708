"""The result types of writes, erasures, generations and `status`."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from rehear_streams.domain.failures import Failure
from rehear_streams.domain.fields import Frozen
from rehear_streams.policy import Policy


class Receipt(Frozen):
    """Confirms that the turns are durably in the log."""

    ids: list[str]
    token: str
    """Any client's read that is given this as `after=` sees the turns."""
    duplicates: list[str]
    """Those of the ids that were already recorded with the same text."""
    conflicts: list[str]
    """The ids that were already recorded with different text. The first text is kept."""


class Retraction(Frozen):
    turn_ids: list[str]
    brief_ids: list[str]
    """The served briefs that carried those turns."""


class StoreState(Frozen):
    store: str
    instance: str
    state: Literal["erased", "pending"]


class Erasure(Frozen):
    """The receipt of an erasure. It holds nothing from which the text could be guessed."""

    id: str
    space: str
    state: Literal["erased", "pending", "preview"]
    """`erased` once every store is erased. A dry run gives a `preview`, which has no id."""
    stores: list[StoreState]
    repeated_in: list[str] = Field(default_factory=list)
    """Other turns that say the same words, and that you may want to erase too."""
    turn_ids: list[str] = Field(default_factory=list)
    """The turns that are erased. Of a whole space, `verify` no longer knows them."""
    at: datetime | None = None
    removed: list[str] = Field(default_factory=list)
    """The memories that go. Only `erase` fills this list and the next two."""
    revived: list[str] = Field(default_factory=list)
    """The memories that hold again, because what ended them is erased."""
    unpinned: list[str] = Field(default_factory=list)
    """The memories that stay through another turn, and lose their pin."""


class Generation(Frozen):
    """The decisions and projections made under one policy."""

    number: int
    live: bool
    complete: bool
    """False until its replay has finished."""
    pending: int
    """The number of events that it has not decided yet."""
    created_at: datetime
    policy: Policy
    policy_id: str
    extractor: str
    model: str | None
    pending_by_partition: dict[int, int] = Field(default_factory=dict)
    """On Kafka, `pending` for each partition."""


class SpaceStatus(Frozen):
    turns: int
    pending: int
    """Recorded, and not yet through both stages."""
    conflicts: int
    """Ids that were sent again with different text."""
    memories: dict[str, int]
    """By status."""


class Status(SpaceStatus):
    """The totals over all spaces, and the figures for each space."""

    decisions: dict[str, int]
    """By outcome."""
    lag: dict[str, int]
    """The records that `extract`, `decide`, `recall` and `audit` each have waiting."""
    failures: list[Failure]
    spaces: dict[str, SpaceStatus]
