"""What the groups of methods share."""

from abc import ABC, abstractmethod
from datetime import datetime

from rehear.api import calls

When = datetime | str | None


class Methods(ABC):
    @abstractmethod
    def _run(self, call: calls.Call[calls.Result]) -> calls.Result: ...
