"""Where the parts are put together."""

from contextlib import ExitStack, closing

from rehear.engine import Engine
from rehear.folder import Folder
from rehear.generations import Generations
from rehear.runtime import EmbeddedRuntime
from rehear.settings import Settings
from rehear_streams import diagnostics
from rehear_streams.logs.sqlite import SqliteLog
from rehear_streams.policy import Policy


def generations_of(
    log: SqliteLog, folder: Folder, settings: Settings, policy: Policy | None = None
) -> Generations:
    generations = Generations(log, folder, settings)
    generations.start_under(policy or (Policy.load(settings.policy) if settings.policy else None))
    return generations


def embedded(settings: Settings, policy: Policy | None = None) -> Engine:
    diagnostics.set_level(settings.log_level)
    folder = Folder(settings.data)
    with ExitStack() as opening:
        log = opening.enter_context(closing(SqliteLog(folder.log)))
        generations = generations_of(log, folder, settings, policy)
        engine = Engine(log, EmbeddedRuntime(log), generations, settings.timeout)
        opening.pop_all()
    return engine
