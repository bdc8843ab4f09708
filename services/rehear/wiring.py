"""Where the parts are put together."""

from rehear.engine import Engine
from rehear.folder import Folder
from rehear.runtime import EmbeddedRuntime
from rehear.settings import Settings
from rehear.stores import Stores
from rehear_streams import diagnostics
from rehear_streams.derived import FIRST_GENERATION
from rehear_streams.logs.sqlite import SqliteLog
from rehear_streams.models.choice import models_for
from rehear_streams.pipeline import Pipeline
from rehear_streams.policy import Policy


def policy_of(settings: Settings) -> Policy:
    return Policy.load(settings.policy) if settings.policy else Policy()


def embedded(settings: Settings, policy: Policy | None = None) -> Engine:
    diagnostics.set_level(settings.log_level)
    policy = policy or policy_of(settings)
    folder = Folder(settings.data)
    log = SqliteLog(folder.log)
    models = models_for(policy, settings.model)
    pipeline = Pipeline(log, folder.lock("stages"), models, policy, FIRST_GENERATION)
    return Engine(
        log,
        EmbeddedRuntime(log, pipeline, FIRST_GENERATION),
        Stores(folder, log, FIRST_GENERATION, settings.cache_mb << 20),
        models.embedder,
        policy,
        settings.timeout,
    )
