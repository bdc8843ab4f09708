"""Each generation's models, stages and projections, opened only when first needed."""

import shutil
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from functools import cached_property
from typing import TYPE_CHECKING

from rehear.runtime.folder import Folder
from rehear.settings import Settings
from rehear_streams.deadline import Deadline
from rehear_streams.diagnostics import logger
from rehear_streams.domain.errors import InvalidInputError
from rehear_streams.policy import Policy
from rehear_streams.ports import Log
from rehear_streams.runtime.generation_registry import GenerationRegistry, Rules, require_embedder

if TYPE_CHECKING:
    from rehear_projections.audit.projection import Audit
    from rehear_projections.feed.reader import Feed
    from rehear_projections.recall.projection import Recall
    from rehear_streams.ports import Embedder, Models
    from rehear_streams.runtime.pipeline import Pipeline


class Generation:
    """One generation's parts, built lazily: a process that only records skips slow imports."""

    def __init__(
        self, number: int, rules: Rules, log: Log, folder: Folder, settings: Settings
    ) -> None:
        self.number, self.rules, self.policy = number, rules, rules.policy
        self._log, self._folder, self._settings = log, folder, settings

    @cached_property
    def models(self) -> "Models":
        from rehear_streams.models.factory import models_for

        known = self._log.store.embedder(self.number)
        name = self.rules.model or self._settings.model or (known.name if known else None)
        return models_for(self.policy, name)

    @cached_property
    def embedder(self) -> "Embedder":
        """The embedder, checked to be the model that made this generation's vectors."""
        require_embedder(self._log, self.models.embedder.id, self.number)
        return self.models.embedder

    @cached_property
    def pipeline(self) -> "Pipeline":
        from rehear_streams.runtime.pipeline import Pipeline

        lock = self._folder.lock(f"stages-{self.number}")
        return Pipeline(self._log, lock, self.models, self.policy, self.number)

    @cached_property
    def recall(self) -> "Recall":
        from rehear_projections.recall.projection import Recall

        folder = self._folder.projection("recall", self.number)
        lock = self._folder.lock(f"recall-{self.number}")
        return Recall(folder, lock, self._log.store, self.number, self._settings.cache_mb << 20)

    @cached_property
    def audit(self) -> "Audit":
        from rehear_projections.audit.projection import Audit

        folder = self._folder.projection("audit", self.number)
        return Audit(
            folder, self._folder.lock(f"audit-{self.number}"), self._log.store, self.number
        )

    def beside(self, number: int, rules: Rules) -> "Generation":
        """Another generation of the same log, opened for the caller alone, who closes it."""
        return Generation(number, rules, self._log, self._folder, self._settings)

    def project(self, deadline: Deadline) -> None:
        """Catch up both projections in parallel, which works because DuckDB releases the GIL."""
        recall, audit = self.recall, self.audit
        with ThreadPoolExecutor(1, "rehear-audit") as beside:
            auditing = beside.submit(audit.catch_up, deadline)
            recall.catch_up(deadline)
            auditing.result()

    def close(self) -> None:
        if "pipeline" in self.__dict__:
            self.pipeline.close()


class Generations:
    def __init__(self, log: Log, folder: Folder, settings: Settings) -> None:
        self.registry = GenerationRegistry(log)
        self._log, self._folder, self._settings = log, folder, settings
        self._opened: dict[int, Generation] = {}
        self._opening = threading.Lock()
        self.purging = folder.lock("erasure")

    def __getitem__(self, number: int) -> Generation:
        rules = self.registry.rules(number)
        with self._opening:
            if number not in self._opened:
                opened = Generation(number, rules, self._log, self._folder, self._settings)
                self._opened[number] = opened
            return self._opened[number]

    @cached_property
    def feed(self) -> "Feed":
        from rehear_projections.feed.reader import Feed

        return Feed(self._log.store, self.registry.all)

    def live(self) -> Generation:
        return self[self.registry.live()]

    def all(self) -> list[Generation]:
        return [self[number] for number in self.registry.all()]

    def run_on_workers(self, _number: int, _progress: Callable[[], None], /) -> bool:
        """Have workers decide the events so far. False if there are none, and the caller must."""
        return False

    def by_partition(self, _counts: Mapping[str, int], /) -> dict[int, int]:
        """Counts for spaces, added up for each partition. An embedded log has no partitions."""
        return {}

    def start_under(self, policy: Policy | None) -> None:
        """A log without history takes the given policy. Later, only a replay changes it."""
        registry = self.registry
        if policy:
            warn_of_ignored_keys(policy)
        if not registry.all():
            registry.found(rules_for(policy or Policy()))
        if policy is None or policy == self.live().policy:
            return
        if not self._log.store.end():
            number = registry.add(rules_for(policy))
            registry.mark_built(number)
            registry.promote(number)
        elif any(rules.policy == policy for rules in registry.all().values()):
            logger.warning("the given policy is not the live one", live=self.live().number)
        else:
            raise InvalidInputError(
                "policy: this memory's history was decided under another one. To change it, run "
                "`rehear replay --policy FILE` and then `rehear promote`"
            )

    def clear_dropped(self) -> None:
        """Remove the projections of generations that were dropped, here or by another instance."""
        on_disk = self._folder.projected_generations()
        kept = self.registry.all()
        for number in set(on_disk) - set(kept):
            with self._opening:
                if dropped := self._opened.pop(number, None):
                    dropped.close()
            with (
                self._folder.lock(f"recall-{number}").held_with_parts(),
                self._folder.lock(f"audit-{number}").held(),
            ):
                if on_disk[number].exists():
                    shutil.rmtree(on_disk[number])

    def close(self) -> None:
        for generation in self._opened.values():
            generation.close()


def rules_for(policy: Policy, model: str | None = None) -> Rules:
    from rehear_streams.models.factory import models_for

    extractor = models_for(policy, model).name
    return Rules(policy=policy, extractor=extractor, model=model, created_at=datetime.now(UTC))


def warn_of_ignored_keys(policy: Policy) -> None:
    if keys := policy.reconcile.ignored_keys():
        logger.warning("these keys of [reconcile] have no effect; remove them", keys=keys)
