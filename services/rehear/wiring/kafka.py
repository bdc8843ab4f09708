"""Builds the service, the worker and the admin commands on Kafka."""

import os
import shutil
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from rehear.engine import Engine
from rehear.runtime.folder import Folder
from rehear.runtime.kafka.erasure import ErasureTracker
from rehear.runtime.kafka.generations import ServedGenerations, SharedGenerations
from rehear.runtime.kafka.migration import Migrated, migrate
from rehear.runtime.kafka.mirrors import instance_name, mirror_folder
from rehear.runtime.kafka.runtime import KafkaRuntime
from rehear.settings import Settings
from rehear_streams import diagnostics
from rehear_streams.domain.errors import NotFoundError, StoreError
from rehear_streams.policy import Policy
from rehear_streams.ports import Log
from rehear_streams.runtime.embedded.log import SqliteLog
from rehear_streams.runtime.kafka import instances
from rehear_streams.runtime.kafka.broker import Broker
from rehear_streams.runtime.kafka.dead_letters import DeadLetters
from rehear_streams.runtime.kafka.following_log import FollowingLog
from rehear_streams.runtime.kafka.instances import Reporter
from rehear_streams.runtime.kafka.log import KafkaLog
from rehear_streams.runtime.kafka.maintenance import Maintenance
from rehear_streams.runtime.kafka.periodic_task import PeriodicTask
from rehear_streams.runtime.kafka.settings import KafkaSettings
from rehear_streams.runtime.kafka.topics import existing, prepare

_CLEANUP_SECONDS = 0.5


def on_kafka(settings: Settings, kafka: KafkaSettings) -> Engine:
    """An engine with projections of its own. It runs no stage but admit; workers do."""
    diagnostics.set_level(settings.log_level)
    with ExitStack() as opening:
        broker = opening.enter_context(closing(Broker(kafka)))
        layout = prepare(broker)
        folder = opening.enter_context(mirror_folder(settings.data, layout.id, "service"))
        log = FollowingLog(folder.log, broker, layout)
        erasing = follow(log, folder, opening)
        generations = ServedGenerations(log, folder, settings)
        generations.start_under(given_policy(settings))
        runtime = KafkaRuntime(log, erasing, opening.pop_all())
    return Engine(log, runtime, generations, settings.timeout)


def follow(log: FollowingLog, folder: Folder, resources: ExitStack) -> ErasureTracker:
    """Put a service's mirror on the receipts, and only then let it read from Kafka."""
    resources.enter_context(closing(log))
    erasing = ErasureTracker(log, folder.path)
    log.start()
    resources.enter_context(closing(PeriodicTask("erasing", erasing.run_cleanup, _CLEANUP_SECONDS)))
    return erasing


def run_worker(
    settings: Settings,
    kafka: KafkaSettings,
    stages: Collection[str],
    joined: Callable[[], None],
) -> None:
    # Importing Faust takes a second, which a service need not pay.
    from rehear_streams.runtime.kafka.worker import FaustCrashedError

    try:
        _work(settings, kafka, stages, joined)
    except FaustCrashedError as crash:
        # A crashed app leaves threads in the consumer group, and only an exec ends them.
        diagnostics.logger.warning("restarting the worker", cause=type(crash.__cause__).__name__)
        sys.stdout.flush()
        os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])


def _work(
    settings: Settings, kafka: KafkaSettings, stages: Collection[str], joined: Callable[[], None]
) -> None:
    from rehear_streams.runtime.kafka.worker import wait_for_kafka, work

    diagnostics.set_level(settings.log_level)
    wait_for_kafka(kafka)
    with _log(settings, kafka, "worker") as (log, folder):
        generations = SharedGenerations(log, folder, settings)
        generations.start_under(given_policy(settings))
        if "extract" in stages:
            # A worker without the right model must not take partitions from one that has it.
            generations.live().embedder.embed("warm")
        with closing(generations):
            maintenance = Maintenance(log, generations.live, instance_name(folder.path))
            work(maintenance, folder.path, stages, joined)


def migrate_folder(
    settings: Settings, kafka: KafkaSettings, copy_keys: Callable[[Log, Log], None]
) -> Migrated:
    if not (settings.data.expanduser() / "log.sqlite").exists():
        raise StoreError(f"{settings.data} holds no embedded log; name its folder with --data")
    with (
        closing(SqliteLog(Folder(settings.data).log)) as source,
        _log(settings, kafka, "migration") as (target, folder),
    ):
        instance = instance_name(folder.path)
        Reporter(target, instance).hold(range(target.layout.partitions))
        target.reach(target.broker.ends(target.layout.partitions_of("events")))
        # Keys go first, so that no service answers for these spaces without one.
        copy_keys(source, target)
        migrated = migrate(source, target)
        # No process would ever clear this mirror, so every later erasure would wait for it.
        target.close()
        shutil.rmtree(folder.path)
        instances.forget(target.broker, instance)
        return migrated


@contextmanager
def log_for_notes(kafka: KafkaSettings, *, create: bool) -> Iterator[Log]:
    """The log with a temporary mirror, into which only notes may be read."""
    with closing(Broker(kafka)) as broker, TemporaryDirectory() as folder:
        layout = prepare(broker) if create else existing(broker)
        with closing(KafkaLog(Path(folder) / "log.sqlite", broker, layout)) as log:
            yield log


@contextmanager
def dead_letters_of(kafka: KafkaSettings) -> Iterator[DeadLetters]:
    with closing(Broker(kafka)) as broker:
        yield DeadLetters(broker, existing(broker))


def retire_instance(kafka: KafkaSettings, instance: str) -> None:
    with closing(Broker(kafka)) as broker:
        existing(broker)
        if instance not in [report.instance for report in instances.reports(broker)]:
            raise NotFoundError("instance: there is none by that name; copy it from a receipt")
        instances.forget(broker, instance)


def given_policy(settings: Settings) -> Policy | None:
    return Policy.load(settings.policy) if settings.policy else None


@contextmanager
def _log(settings: Settings, kafka: KafkaSettings, role: str) -> Iterator[tuple[KafkaLog, Folder]]:
    with closing(Broker(kafka)) as broker:
        layout = prepare(broker)
        with (
            mirror_folder(settings.data, layout.id, role) as folder,
            closing(KafkaLog(folder.log, broker, layout)) as log,
        ):
            yield log, folder
