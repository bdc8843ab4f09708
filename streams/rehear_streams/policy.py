"""Every threshold that decide applies."""

import hashlib
from functools import cached_property

from pydantic import Field

from rehear_streams.fields import Frozen


class Capture(Frozen):
    min_score: float = Field(default=0.5, ge=0, le=1)
    """A claim that scores less stays a passage."""


class Policy(Frozen):
    capture: Capture = Field(default_factory=Capture)

    @cached_property
    def id(self) -> str:
        return "p_" + hashlib.blake2b(self.model_dump_json().encode(), digest_size=6).hexdigest()
