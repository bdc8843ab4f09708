"""Fetches model files, and loads a model when it is first used."""

import hashlib
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, Generic, TypeVar

from rehear_streams.diagnostics import logger
from rehear_streams.domain.errors import ModelError
from rehear_streams.forking import around_each_fork

WEIGHTS = Path(__file__).with_name("weights")
"""The layers that `make train` fine-tunes."""

_T = TypeVar("_T")


class Lazy(Generic[_T]):
    """Loads on the first `get`, so that recording needs no model. A failed load is tried again."""

    def __init__(self, load: Callable[[], _T], what: str, hint: str) -> None:
        self._load, self._what, self._hint = load, what, hint
        self._loading = threading.Lock()
        self._loaded: _T | None = None
        around_each_fork(self, lambda own: own._loading)

    def get(self) -> _T:
        with self._loading:
            if self._loaded is None:
                try:
                    self._loaded = self._load()
                except Exception as error:
                    cause = str(error).partition("\n")[0][:200].rstrip(".") or type(error).__name__
                    raise ModelError(f"cannot load {self._what}: {cause}. {self._hint}") from error
            return self._loaded


def from_hub(model: str, revision: str | None, *names: str) -> Path:
    """The first of these files that the model has. A download shows a progress bar."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import RemoteEntryNotFoundError

    for name in names:
        if isinstance(cached := try_to_load_from_cache(model, name, revision=revision), str):
            return Path(cached)
        # Anything else but None says that the hub is known not to have it.
        if cached is None:
            logger.info("downloading a model file", model=model, file=name)
            with suppress(RemoteEntryNotFoundError):
                return Path(hf_hub_download(model, name, revision=revision))
    raise FileNotFoundError(f"the hub has no {' or '.join(names)} for it")


def onnx_session(weights: Path) -> Any:
    """Give it one text a run: a quantised model's output depends on what shares its batch."""
    # ONNX Runtime reports usage to its makers unless told not to before it is imported.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    # Texts differ in length, so a plan of one run's memory seldom fits the next.
    options.enable_mem_pattern = options.enable_cpu_mem_arena = False
    return onnxruntime.InferenceSession(str(weights), options, providers=["CPUExecutionProvider"])


@cache
def packaged_session(weights: Path) -> Lazy[Any]:
    """One for the process, however many memories and generations it has open."""
    return Lazy(lambda: onnx_session(weights), str(weights), "Install Rehear again.")


def fingerprint(weights: Path) -> str:
    with weights.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]
