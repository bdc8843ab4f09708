"""Each generation's models, stages and projections, opened only when first needed."""

import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from functools import cached_property
from typing import TYPE_CHECKING

from rehear.folder import Folder
from rehear.settings import Settings
from rehear_streams.diagnostics import logger
from rehear_streams.errors import InvalidInputError
from rehear_streams.locks import Deadline
from rehear_streams.logs.register import Register, Rules
from rehear_streams.logs.sqlite import SqliteLog
from rehear_streams.policy import Policy

if TYPE_CHECKING:
    from rehear_projections.audit.projection import Audit
    from rehear_projections.recall.projection import Recall
    from rehear_streams.models.embedder import Embedder
    from rehear_streams.pipeline import Pipeline
    from rehear_streams.stages.extract import Models


class Generation:
    """Importing LanceDB takes seconds, which a process that only records must not pay."""

    def __init__(
        self, number: int, rules: Rules, log: SqliteLog, folder: Folder, settings: Settings
    ) -> None:
        self.number, self.rules, self.policy = number, rules, rules.policy
        self._log, self._folder, self._settings = log, folder, settings

    @cached_property
    def models(self) -> "Models":
        from rehear_streams.models.choice import models_for

        known = self._log.embedder(self.number)
        name = self.rules.model or self._settings.model or (known.name if known else None)
        return models_for(self.policy, name)

    @cached_property
    def embedder(self) -> "Embedder":
        """Loaded, and checked to be the model that made this generation's vectors."""
        self._log.insist_on(self.models.embedder.id, self.number)
        return self.models.embedder

    @cached_property
    def pipeline(self) -> "Pipeline":
        from rehear_streams.pipeline import Pipeline

        lock = self._folder.lock(f"stages-{self.number}")
        return Pipeline(self._log, lock, self.models, self.policy, self.number)

    @cached_property
    def recall(self) -> "Recall":
        from rehear_projections.recall.projection import Recall

        folder = self._folder.projection("recall", self.number)
        lock = self._folder.lock(f"recall-{self.number}")
        return Recall(folder, lock, self._log, self.number, self._settings.cache_mb << 20)

    @cached_property
    def audit(self) -> "Audit":
        from rehear_projections.audit.projection import Audit

        folder = self._folder.projection("audit", self.number)
        return Audit(folder, self._folder.lock(f"audit-{self.number}"), self._log, self.number)

    def project(self, deadline: Deadline) -> None:
        """DuckDB does its part outside the GIL, so the two run side by side."""
        recall, audit = self.recall, self.audit
        with ThreadPoolExecutor(1, "rehear-audit") as beside:
            auditing = beside.submit(audit.catch_up, deadline)
            recall.catch_up(deadline)
            auditing.result()

    def close(self) -> None:
        if "pipeline" in self.__dict__:
            self.pipeline.close()


class Generations:
    def __init__(self, log: SqliteLog, folder: Folder, settings: Settings) -> None:
        self.register = Register(log)
        self._log, self._folder, self._settings = log, folder, settings
        self._opened: dict[int, Generation] = {}
        self._opening = threading.Lock()
        self.purging = folder.lock("erasure")

    def __getitem__(self, number: int) -> Generation:
        rules = self.register.rules(number)
        with self._opening:
            if number not in self._opened:
                opened = Generation(number, rules, self._log, self._folder, self._settings)
                self._opened[number] = opened
            return self._opened[number]

    def live(self) -> Generation:
        return self[self.register.live()]

    def all(self) -> list[Generation]:
        return [self[number] for number in self.register.all()]

    def start_under(self, policy: Policy | None) -> None:
        """A log without history takes the given policy. Later, only a replay changes it."""
        register = self.register
        if not register.all():
            register.found(rules_for(policy or Policy()))
        if policy is None or policy == self.live().policy:
            return
        if not self._log.end():
            number = register.add(rules_for(policy))
            register.mark_built(number)
            register.promote(number)
        elif any(rules.policy == policy for rules in register.all().values()):
            logger.warning("the given policy is not the live one", live=self.live().number)
        else:
            raise InvalidInputError(
                "policy: this memory's history was decided under another one. To change it, run "
                "`rehear replay --policy FILE` and then `rehear promote`"
            )

    def clear_dropped(self) -> None:
        """Remove the projections of generations that were dropped, here or by another instance."""
        on_disk = self._folder.projected_generations()
        kept = self.register.all()
        for number in set(on_disk) - set(kept):
            with self._opening:
                if dropped := self._opened.pop(number, None):
                    dropped.close()
            with (
                self._folder.lock(f"recall-{number}").held(),
                self._folder.lock(f"audit-{number}").held(),
            ):
                if on_disk[number].exists():
                    shutil.rmtree(on_disk[number])

    def close(self) -> None:
        for generation in self._opened.values():
            generation.close()


def rules_for(policy: Policy, model: str | None = None) -> Rules:
    from rehear_streams.models.choice import models_for

    extractor = models_for(policy, model).extractor.name
    return Rules(policy=policy, extractor=extractor, model=model, created_at=datetime.now(UTC))
