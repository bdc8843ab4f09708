"""The `[recall]` and `[half_life_days]` tables. They shape briefs and change no decision."""

from pydantic import Field

from rehear_streams.domain.fields import Frozen


class RecallRules(Frozen):
    found_at: float = Field(default=0.21, ge=0, le=2)
    """How closely some turn must bear on a query for anything to count as known."""
    recency_weight: float = Field(default=0.04, ge=0, le=10)
    """What freshness adds to a score, in which a close match is worth about 1."""
    importance_weight: float = Field(default=0.06, ge=0, le=10)
    """What a memory's importance adds. A pinned memory has full importance."""
    faded_below: float = Field(default=0.1, ge=0, le=1)
    """A memory less fresh than this no longer opens a session; a query still finds it."""
    core_share: float = Field(default=0.35, ge=0, le=1)
    """The most of a brief's budget that its core may take."""
    critical_at: float = Field(default=0.5, gt=0)
    """The probability of being harmful to miss from which a memory is in the core."""
    needed_at: float = Field(default=0.1, gt=0)
    """The probability that a request needs a memory from which its brief shows it."""


class HalfLives(Frozen):
    """The days in which freshness halves, from when a thing was last said. `inf` never fades."""

    model_config = Frozen.model_config | {"ser_json_inf_nan": "strings"}

    fact: float = Field(default=365, gt=0)
    preference: float = Field(default=730, gt=0)
    instruction: float = Field(default=float("inf"), gt=0)
    convention: float = Field(default=float("inf"), gt=0)
    decision: float = Field(default=180, gt=0)
    dead_end: float = Field(default=90, gt=0)
    task: float = Field(default=30, gt=0)
    passage: float = Field(default=90, gt=0)
