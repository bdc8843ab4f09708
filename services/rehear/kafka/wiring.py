"""Where the parts are put together on Kafka."""

from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, closing, contextmanager

from rehear.engine import Engine
from rehear.folder import Folder
from rehear.kafka.migration import Migrated, migrate
from rehear.kafka.mirrors import mirror_folder
from rehear.kafka.runtime import KafkaRuntime
from rehear.settings import Settings
from rehear.wiring import generations_of
from rehear_streams import diagnostics
from rehear_streams.derived import FIRST_GENERATION
from rehear_streams.errors import StoreError
from rehear_streams.kafka.broker import Broker
from rehear_streams.kafka.dead_letters import DeadLetters
from rehear_streams.kafka.following import FollowingLog
from rehear_streams.kafka.log import KafkaLog
from rehear_streams.kafka.settings import KafkaSettings
from rehear_streams.kafka.topics import prepare
from rehear_streams.logs.sqlite import SqliteLog

__all__ = ["KafkaSettings", "dead_letters_of", "migrate_folder", "on_kafka", "run_worker"]


def on_kafka(settings: Settings, kafka: KafkaSettings) -> Engine:
    """An engine with projections of its own. It runs no stage but admit; workers do."""
    diagnostics.set_level(settings.log_level)
    with ExitStack() as opening:
        broker = opening.enter_context(closing(Broker(kafka)))
        layout = prepare(broker)
        folder = opening.enter_context(mirror_folder(settings.data, layout.id, "service"))
        log = opening.enter_context(closing(FollowingLog(folder.log, broker, layout)))
        generations = generations_of(log, folder, settings)
        runtime = KafkaRuntime(log, FIRST_GENERATION, opening.pop_all())
    return Engine(log, runtime, generations, settings.timeout)


def run_worker(
    settings: Settings,
    kafka: KafkaSettings,
    stages: Collection[str],
    joined: Callable[[], None],
) -> None:
    # Importing Faust takes a second, which a service need not pay.
    from rehear_streams.kafka.worker import work

    diagnostics.set_level(settings.log_level)
    with _log(settings, kafka, "worker") as (log, folder):
        live = generations_of(log, folder, settings).live()
        work(log, folder.path, stages, live.models, live.policy, live.number, joined)


def migrate_folder(settings: Settings, kafka: KafkaSettings) -> Migrated:
    if not (settings.data.expanduser() / "log.sqlite").exists():
        raise StoreError(f"{settings.data} holds no embedded log; name its folder with --data")
    with (
        closing(SqliteLog(Folder(settings.data).log)) as source,
        _log(settings, kafka, "service") as (target, _),
    ):
        return migrate(source, target, FIRST_GENERATION)


@contextmanager
def dead_letters_of(kafka: KafkaSettings) -> Iterator[DeadLetters]:
    with closing(Broker(kafka)) as broker:
        yield DeadLetters(broker, prepare(broker))


@contextmanager
def _log(settings: Settings, kafka: KafkaSettings, role: str) -> Iterator[tuple[KafkaLog, Folder]]:
    with closing(Broker(kafka)) as broker:
        layout = prepare(broker)
        with (
            mirror_folder(settings.data, layout.id, role) as folder,
            closing(KafkaLog(folder.log, broker, layout)) as log,
        ):
            yield log, folder
