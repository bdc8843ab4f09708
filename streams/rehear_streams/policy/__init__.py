"""Every threshold and switch, read from one TOML file. docs/policy.md describes each."""

import hashlib
import tomllib
from functools import cached_property
from pathlib import Path
from typing import Self

from pydantic import Field

from rehear_streams.errors import InvalidInputError
from rehear_streams.fields import Frozen
from rehear_streams.policy.capture import Capture
from rehear_streams.policy.extractor import Extractor
from rehear_streams.policy.recall import HalfLives, RecallRules
from rehear_streams.policy.reconcile import Reconcile
from rehear_streams.policy.redact import Redact
from rehear_streams.policy.trust import TrustRules


class Policy(Frozen):
    """What to keep, what replaces what, whom to trust and what fades."""

    capture: Capture = Field(default_factory=Capture)
    extractor: Extractor = Field(default_factory=Extractor)
    reconcile: Reconcile = Field(default_factory=Reconcile)
    redact: Redact = Field(default_factory=Redact)
    trust: TrustRules = Field(default_factory=TrustRules)
    recall: RecallRules = Field(default_factory=RecallRules)
    half_life_days: HalfLives = Field(default_factory=HalfLives)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read a TOML file. What it leaves out keeps its default; an unknown key is an error."""
        try:
            return cls.parse(tomllib.loads(Path(path).read_text(encoding="utf-8-sig")))
        except UnicodeDecodeError:
            raise InvalidInputError(f"policy {path}: save the file as UTF-8") from None
        except (OSError, tomllib.TOMLDecodeError, InvalidInputError, RecursionError) as error:
            raise InvalidInputError(f"policy {path}: {error}") from None

    @cached_property
    def id(self) -> str:
        return "p_" + hashlib.blake2b(self.model_dump_json().encode(), digest_size=6).hexdigest()
