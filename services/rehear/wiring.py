"""Where the parts are put together."""

from rehear.engine import Engine
from rehear.folder import Folder
from rehear.runtime import EmbeddedRuntime
from rehear.settings import Settings
from rehear.stores import Stores
from rehear_streams import diagnostics
from rehear_streams.derived import FIRST_GENERATION
from rehear_streams.logs.sqlite import SqliteLog
from rehear_streams.models.onnx import DEFAULT_MODEL, OnnxEmbedder
from rehear_streams.pipeline import Pipeline
from rehear_streams.policy import Policy
from rehear_streams.stages.extract import Models
from rehear_streams.stages.sentence_claims import SentenceExtractor


def models_of(settings: Settings) -> Models:
    return Models(SentenceExtractor(), OnnxEmbedder(settings.model or DEFAULT_MODEL))


def embedded(settings: Settings) -> Engine:
    diagnostics.set_level(settings.log_level)
    folder = Folder(settings.data)
    log = SqliteLog(folder.log)
    models = models_of(settings)
    pipeline = Pipeline(log, folder.lock("stages"), models, Policy(), FIRST_GENERATION)
    return Engine(
        log,
        EmbeddedRuntime(log, pipeline, FIRST_GENERATION),
        Stores(folder, log, FIRST_GENERATION, settings.cache_mb << 20),
        models.embedder,
        settings.timeout,
    )
