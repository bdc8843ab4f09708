"""The service's background thread: it warms the engine, then processes turns as they come."""

import threading
from collections.abc import Callable

from rehear.engine import Engine
from rehear_streams.diagnostics import logger
from rehear_streams.domain.errors import BehindError, describe

_STEP_SECONDS = 2
_IDLE_PAUSE_SECONDS = 0.5
"""Reads do not wait for this thread, so it can let writes gather into fewer, larger batches."""
_BUSY_PAUSE_SECONDS = 0.05
_LONGEST_BACK_OFF_SECONDS = 10
_STOP_SECONDS = 15
_NEARLY_PROJECTED = 1000


class BackgroundProjector:
    def __init__(self, engine: Engine, then: Callable[[], object] = lambda: None) -> None:
        """`then` is called each time that the pending turns have been processed."""
        self._engine, self._then = engine, then
        self._warm = self._built = False
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="rehear-keeper", daemon=True)

    def __enter__(self) -> "BackgroundProjector":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._thread.join(_STOP_SECONDS)

    def stop(self) -> None:
        """Begin no further step."""
        self._stopping.set()

    def is_stopping(self) -> bool:
        return self._stopping.is_set()

    def waiting_for(self) -> str | None:
        """Why the service is not ready, or None when it is."""
        if not self._warm:
            return "loading the model and the stores"
        if not (self._built and self._engine.ready()):
            return "catching up with the log"
        return None

    def _run(self) -> None:
        pause = 0.0
        while not self._stopping.wait(pause):
            try:
                self._step()
                self._then()
                pause = _IDLE_PAUSE_SECONDS
            except BehindError:
                pause = _BUSY_PAUSE_SECONDS
            except Exception as error:
                pause = min(2 * max(pause, _IDLE_PAUSE_SECONDS), _LONGEST_BACK_OFF_SECONDS)
                # Only the type: the message of a stuck turn names it, and `status` has that.
                cause = type(error).__name__ if self._warm else describe(error)
                logger.warning("background work failed", error=cause, retry_in=pause)

    def _step(self) -> None:
        if not self._warm:
            self._engine.warm()
            self._warm = True
        has_the_log = self._built or self._engine.ready()
        try:
            self._engine.keep_up(_STEP_SECONDS)
        finally:
            # Ignore pending turns: a stuck one or a stopped worker must not block all reads.
            if has_the_log and not self._built:
                self._built = self._engine.unprojected() <= _NEARLY_PROJECTED
