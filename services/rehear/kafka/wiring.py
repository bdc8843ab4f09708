"""Where the parts are put together on Kafka."""

from contextlib import ExitStack, closing

from rehear.engine import Engine
from rehear.kafka.mirrors import mirror_folder
from rehear.kafka.runtime import KafkaRuntime
from rehear.settings import Settings
from rehear.stores import Stores
from rehear.wiring import policy_of
from rehear_streams import diagnostics
from rehear_streams.derived import FIRST_GENERATION
from rehear_streams.kafka.broker import Broker
from rehear_streams.kafka.following import FollowingLog
from rehear_streams.kafka.settings import KafkaSettings
from rehear_streams.kafka.topics import prepare
from rehear_streams.models.choice import models_for

__all__ = ["KafkaSettings", "on_kafka"]


def on_kafka(settings: Settings, kafka: KafkaSettings) -> Engine:
    """An engine with projections of its own. It runs no stage but admit; workers do."""
    diagnostics.set_level(settings.log_level)
    policy = policy_of(settings)
    with ExitStack() as opening:
        broker = opening.enter_context(closing(Broker(kafka)))
        layout = prepare(broker)
        folder = opening.enter_context(mirror_folder(settings.data, layout.id, "service"))
        log = opening.enter_context(closing(FollowingLog(folder.log, broker, layout)))
        stores = Stores(folder, log, FIRST_GENERATION, settings.cache_mb << 20)
        embedder = models_for(policy, settings.model).embedder
        runtime = KafkaRuntime(log, FIRST_GENERATION, opening.pop_all())
    return Engine(log, runtime, stores, embedder, policy, settings.timeout)
