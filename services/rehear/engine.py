"""The engine answers calls. The Python API, the command line, HTTP and MCP are doors to it."""

from importlib import import_module

from rehear import calls
from rehear.generations import Generations
from rehear.operations.work import Work
from rehear.runtime import Runtime
from rehear.served import ServedBriefs
from rehear_streams.locks import Deadline
from rehear_streams.logs.sqlite import SqliteLog


class Engine:
    def __init__(
        self, log: SqliteLog, runtime: Runtime, generations: Generations, timeout: float
    ) -> None:
        self._log, self._runtime, self._generations = log, runtime, generations
        self._timeout = timeout
        self._served = ServedBriefs(log)
        self._level_at: object = None

    def run(self, call: calls.Call[calls.Result], timeout: float | None = None) -> calls.Result:
        """`timeout` is how long this call may wait for earlier writes."""
        # Imported by name, so that a process loads only what its own calls need.
        operation = getattr(import_module(f"rehear.operations.{call.home}"), call.name)
        work = self._work(self._timeout if timeout is None else timeout)
        result: calls.Result = operation(work, call)
        return result

    def close(self) -> None:
        self._served.flush()
        self._generations.close()
        self._runtime.close()
        self._log.close()

    def warm(self) -> None:
        """Load the model and open the stores, so that the first brief does not."""
        work = self._work(None)
        work.finish_erasures()
        work.generation.embedder.embed("warm")
        work.generation.project(work.deadline)

    def ready(self) -> bool:
        return self._runtime.ready() and not self._log.revisions.unpurged()

    def unprojected(self) -> int:
        """How many decisions the recall table lacks."""
        return self._generations.live().recall.lag()

    def keep_up(self, seconds: float) -> None:
        """A service's background step: work on what is pending, and cost little if nothing is."""
        log, work = self._log, self._work(seconds)
        generations = tuple(self._generations.register.all())
        mark = log.end(), log.last("decisions"), log.last("briefs"), work.generation, generations
        if mark == self._level_at:
            return
        try:
            work.settle_all()
        finally:
            work.generation.project(Deadline(seconds))
        self._generations.clear_dropped()
        # Another instance may promote one at any moment, and reads must not then wait for it.
        for generation in self._generations.all():
            if self._generations.register.is_built(generation.number):
                generation.recall.catch_up(Deadline(seconds))
        self._level_at = mark

    def _work(self, seconds: float | None) -> Work:
        live, deadline = self._generations.live(), Deadline(seconds)
        return Work(self._log, self._runtime, self._generations, self._served, live, deadline)
