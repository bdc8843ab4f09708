"""The `[reconcile]` table."""

from pydantic import Field

from rehear_streams.domain.fields import Frozen

RETIRED = (
    "paraphrase_similarity",
    "related_similarity",
    "close_similarity",
    "lookups",
    "postings",
    "rivals",
    "correction_minutes",
)
"""Keys that a policy of format 1 may hold. They are accepted, and change nothing."""


class Reconcile(Frozen):
    supersede: bool = True
    """When false, what would have been superseded stays and is linked as a conflict.

    A key still holds one value.
    """
    paraphrase_similarity: float = Field(default=0.85, ge=0, le=1)
    related_similarity: float = Field(default=0.3, ge=0, le=1)
    close_similarity: float = Field(default=0.5, ge=0, le=1)
    change_at: float = Field(default=0.8, ge=0)
    """The judge's probability from which a claim ends a memory. Above 1, none does."""
    conflict_at: float = Field(default=0.5, ge=0)
    """The probability from which, short of that, the two are linked as a possible conflict."""
    lookups: int = Field(default=12, ge=1, le=256)
    postings: int = Field(default=48, ge=1, le=4096)
    rivals: int = Field(default=24, ge=1, le=1024)
    correction_minutes: float = Field(default=30, ge=0)
    restate_at: float = Field(default=0.7, gt=0)
    """The probability from which a claim joins a memory. Above 1, only the same words do."""
    doubt_at: float = Field(default=0.05, gt=0)
    """The probability of a change from which a brief shows the older only with the later."""

    def ignored_keys(self) -> list[str]:
        """The retired keys that are not at their defaults."""
        return [key for key in RETIRED if key in self.model_dump(exclude_defaults=True)]
