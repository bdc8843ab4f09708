"""What writes and `status` give back."""

from rehear_streams.failure import Failure
from rehear_streams.fields import Frozen


class Receipt(Frozen):
    """The log holds these turns durably."""

    ids: list[str]
    token: str
    """Any client's read that is given this as `after=` sees the turns."""
    duplicates: list[str]
    """Those of the ids that were already recorded with the same text."""
    conflicts: list[str]
    """Those that were already recorded with different text, which stands."""


class SpaceStatus(Frozen):
    turns: int
    pending: int
    """Recorded, and not yet through both stages."""
    conflicts: int
    """Ids that were sent again with different text."""
    memories: dict[str, int]
    """By status."""


class Status(SpaceStatus):
    """The totals, and each space's share of them."""

    decisions: dict[str, int]
    """By outcome."""
    lag: dict[str, int]
    """The records that `extract`, `decide`, `recall` and `audit` each have waiting."""
    failures: list[Failure]
    spaces: dict[str, SpaceStatus]
