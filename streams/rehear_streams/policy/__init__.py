"""Every threshold and switch, read from one TOML file. See docs/reference/policy.md."""

import hashlib
from functools import cached_property
from typing import Any

from pydantic import Field

from rehear_streams.domain.fields import Frozen
from rehear_streams.policy.capture import Capture
from rehear_streams.policy.extractor import Extractor
from rehear_streams.policy.recall import HalfLives, RecallRules
from rehear_streams.policy.reconcile import Reconcile
from rehear_streams.policy.redact import Redact
from rehear_streams.policy.retention import Retention
from rehear_streams.policy.trust import TrustRules

_SINCE_FORMAT_2 = {
    "extractor": {"judge"},
    "reconcile": {"restate_at", "doubt_at"},
    "recall": {"core_share", "critical_at", "needed_at"},
}


class Policy(Frozen):
    """What to keep, what replaces what, whom to trust and what fades."""

    capture: Capture = Field(default_factory=Capture)
    extractor: Extractor = Field(default_factory=Extractor)
    reconcile: Reconcile = Field(default_factory=Reconcile)
    redact: Redact = Field(default_factory=Redact)
    trust: TrustRules = Field(default_factory=TrustRules)
    recall: RecallRules = Field(default_factory=RecallRules)
    half_life_days: HalfLives = Field(default_factory=HalfLives)
    retention: Retention = Field(default_factory=Retention)

    @cached_property
    def id(self) -> str:
        # A key that format 1 lacked counts only once it is changed, so stored ids stay valid.
        changed = self.model_dump(exclude_defaults=True)
        usual: dict[str, Any] = {
            table: keys - set(changed.get(table, ())) for table, keys in _SINCE_FORMAT_2.items()
        }
        if "retention" not in changed:
            usual["retention"] = True
        content = self.model_dump_json(exclude=usual)
        return "p_" + hashlib.blake2b(content.encode(), digest_size=6).hexdigest()
