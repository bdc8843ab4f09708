"""A folder's projections, each imported and opened only when first needed."""

import threading
from typing import TYPE_CHECKING

from rehear.folder import Folder
from rehear_streams.logs.sqlite import SqliteLog

if TYPE_CHECKING:
    from rehear_projections.audit.projection import Audit
    from rehear_projections.recall.projection import Recall


class Stores:
    """Importing LanceDB takes seconds, which a process that only records must not pay."""

    def __init__(self, folder: Folder, log: SqliteLog, generation: int, cache_bytes: int) -> None:
        self._folder, self._log, self._cache_bytes = folder, log, cache_bytes
        self.generation = generation
        self._opening = threading.Lock()
        self._recall: Recall | None = None
        self._audit: Audit | None = None

    @property
    def recall(self) -> "Recall":
        with self._opening:
            if self._recall is None:
                from rehear_projections.recall.projection import Recall

                self._recall = Recall(
                    self._folder.projection("recall", self.generation),
                    self._folder.lock("recall"),
                    self._log,
                    self.generation,
                    self._cache_bytes,
                )
            return self._recall

    @property
    def audit(self) -> "Audit":
        with self._opening:
            if self._audit is None:
                from rehear_projections.audit.projection import Audit

                self._audit = Audit(
                    self._folder.projection("audit", self.generation),
                    self._folder.lock("audit"),
                    self._log,
                    self.generation,
                )
            return self._audit
