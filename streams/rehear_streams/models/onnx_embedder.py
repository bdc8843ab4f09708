"""A sentence-transformers model in ONNX form, run on the CPU."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from rehear_streams.domain.candidates import EmbedderId
from rehear_streams.domain.errors import ModelError
from rehear_streams.domain.vectors import Vector
from rehear_streams.models.loading import Lazy, fingerprint, from_hub, onnx_session

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
_DEFAULT_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_TOKENIZER = "tokenizer.json"
_MAX_TOKENS = 256
_MAX_CHARACTERS = 16 * _MAX_TOKENS
_LOCAL_FOLDER_HINT = (
    f"To work offline, put {_TOKENIZER} and {_WEIGHTS[0]} from huggingface.co/{DEFAULT_MODEL} in "
    "a local folder, and point at it with REHEAR_MODEL=/that/folder, --model or Rehear(model=...)."
)


class OnnxEmbedder:
    def __init__(self, model: str = DEFAULT_MODEL) -> None:
        self._name = model
        self._model = Lazy(
            lambda: _load(model),
            f"the embedding model {model}",
            _LOCAL_FOLDER_HINT,
        )

    @property
    def id(self) -> EmbedderId:
        return self._model.get().id

    def embed(self, text: str) -> Vector:
        model = self._model.get()
        try:
            return model.embed(text)
        except Exception as error:
            raise ModelError(f"the model {self._name} failed: {type(error).__name__}") from error


def model_files(model: str) -> tuple[Path, Path]:
    """The weights and the tokenizer of a local folder, or else of a hub name."""
    folder = Path(model).expanduser()
    if not (folder.exists() or folder.is_absolute() or model.startswith(".")):
        revision = _DEFAULT_REVISION if model == DEFAULT_MODEL else None
        return from_hub(model, revision, *_WEIGHTS), from_hub(model, revision, _TOKENIZER)
    weights = [folder / name for name in _WEIGHTS if (folder / name).is_file()]
    if not weights or not (folder / _TOKENIZER).is_file():
        raise FileNotFoundError(f"the folder must hold {_TOKENIZER} and {_WEIGHTS[0]}")
    return weights[0], folder / _TOKENIZER


def _load(name: str) -> "_Model":
    files = model_files(name)
    return _shared(name, *files, tuple(map(fingerprint, files)))


@lru_cache(maxsize=2)
def _shared(name: str, weights: Path, tokenizer: Path, fingerprints: tuple[str, ...]) -> "_Model":
    """Memories that are open in one process share a model, unless its files have changed."""
    return _Model(name, weights, tokenizer, fingerprints[0])


class _Model:
    def __init__(self, name: str, weights: Path, tokenizer_file: Path, digest: str) -> None:
        from tokenizers import Tokenizer, Truncation

        tokenizer = Tokenizer.from_file(str(tokenizer_file))
        tokenizer.padding = None
        tokenizer.truncation = Truncation(max_length=_MAX_TOKENS)
        self._tokenizer = tokenizer.compile()
        self._session = onnx_session(weights)
        self._inputs = [wanted.name for wanted in self._session.get_inputs()]
        self.id = EmbedderId(name=name, fingerprint=digest, dimensions=len(self.embed("a")))

    def embed(self, text: str) -> Vector:
        # One text per call: a quantised model's vectors depend on what shares their batch.
        ids = np.array([self._tokenizer.encode(text[:_MAX_CHARACTERS]).ids], dtype=np.int64)
        feed = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        tokens = self._session.run(None, {name: feed[name] for name in self._inputs})[0][0]
        # Row by row, since NumPy lets go of the GIL for more, and then waits to have it back.
        total = sum(tokens[1:], tokens[0])
        unit: Vector = total / np.sqrt((total * total).sum())
        return unit
