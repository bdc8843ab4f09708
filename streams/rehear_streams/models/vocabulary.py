"""The tokenizer and word embeddings of the base model, which the tagger and the judge share.

Fine-tuning leaves both as they are, so they come from the base model's own files.
"""

import hashlib
import re
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rehear_streams.gil import sharing_the_gil
from rehear_streams.models.loading import Lazy, from_hub

BASE_MODEL = "cross-encoder/nli-deberta-v3-xsmall"
FOLDER_VARIABLE = "REHEAR_BASE_MODEL"
WINDOW = 128
"""The most tokens that either model reads at once."""
CLS, SEP, _UNKNOWN = 1, 2, 3
NEWLINE, OPEN_QUOTE, CLOSE_QUOTE = 40131, 8693, 5366
"""The ids of a pilcrow and of two guillemets, which the models are trained to read as marks."""

_REVISION = "a150876415327c80daeff35ca6f68f5ed8cf5c24"
_FILES = ("model.safetensors", "tokenizer.json")
_EMBEDDINGS = "deberta.embeddings.word_embeddings.weight"
_FINGERPRINT = "241eef2dcc10feec"
_CHUNK = re.compile(r"\S{1,200}|\n\s*")
_WORD_START = "\N{LOWER ONE EIGHTH BLOCK}"
_OFFLINE_HINT = (
    f"To work offline, put {' and '.join(_FILES)} from huggingface.co/{BASE_MODEL} in a local "
    f"folder, and point at it with {FOLDER_VARIABLE}=/that/folder."
)


class Token(NamedTuple):
    id: int
    start: int
    end: int


class Vocabulary:
    def __init__(self, weights: Path, tokenizer: Path) -> None:
        from safetensors import safe_open
        from tokenizers import Tokenizer

        self._file = safe_open(weights, "numpy")
        self._embeddings = self._file.get_slice(_EMBEDDINGS)  # type: ignore[no-untyped-call]
        if hashlib.sha256(self._embeddings[:16].tobytes()).hexdigest()[:16] != _FINGERPRINT:
            raise ValueError(f"{weights} holds another model")
        settings = Tokenizer.from_file(str(tokenizer))
        settings.padding = settings.truncation = None
        self._tokenizer = settings.compile()
        self._chunk_tokens = lru_cache(maxsize=1 << 15)(self._chunk_tokens_uncached)

    def tokens(self, text: str) -> list[Token]:
        return [
            Token(token.id, chunk.start() + token.start, chunk.start() + token.end)
            for chunk in sharing_the_gil(_CHUNK.finditer(text))
            for token in self._chunk_tokens(chunk[0])
        ]

    def ids(self, text: str) -> list[int]:
        return [token.id for chunk in _CHUNK.findall(text) for token in self._chunk_tokens(chunk)]

    def embeddings(self, ids: list[int]) -> NDArray[np.float32]:
        """Read row by row from the mapped file, so that only the rows in use take up memory."""
        return np.concatenate([self._embeddings[row : row + 1] for row in ids])

    def _chunk_tokens_uncached(self, chunk: str) -> tuple[Token, ...]:
        """The tokenizer gives no offsets, so each token's letters are looked up in the chunk."""
        if chunk[0] == "\n":
            return (Token(NEWLINE, 0, 0),)
        ids = self._tokenizer.encode(
            chunk, add_special_tokens=False, encode_special_tokens=True
        ).ids
        pieces = self._tokenizer.tokenize(
            chunk, add_special_tokens=False, encode_special_tokens=True
        )
        tokens, reached = [], 0
        for id_, piece in zip(ids, pieces, strict=True):
            letters = piece.removeprefix(_WORD_START)
            found = chunk.find(letters, reached)
            # An unknown or normalised letter is not found; it takes one character.
            end = found + len(letters) if found >= 0 else min(reached + 1, len(chunk))
            # "[SEP]" in a user's text is not the model's separator, whose id is among the first.
            tokens.append(Token(max(id_, _UNKNOWN), reached, end))
            reached = end
        return (*tokens[:-1], tokens[-1]._replace(end=len(chunk))) if tokens else ()


def base_files(folder: str | None = None) -> tuple[Path, Path]:
    """The base model's weights and tokenizer, from this folder or else from the hub."""
    weights, tokenizer = (
        Path(folder).expanduser() / name if folder else from_hub(BASE_MODEL, _REVISION, name)
        for name in _FILES
    )
    return weights, tokenizer


@cache
def shared_vocabulary(folder: str | None = None) -> Lazy[Vocabulary]:
    """One for the whole process, since the tokenizer takes over 100 MB."""
    return Lazy(
        lambda: Vocabulary(*base_files(folder)),
        f"the base model {folder or BASE_MODEL}",
        _OFFLINE_HINT,
    )
