"""What the stages and recall need of an embedding model."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from rehear_streams.derived import EmbedderId

Vector = NDArray[np.float32]
STORED_FLOAT = np.dtype("<f2")


class Embedder(Protocol):
    @property
    def id(self) -> EmbedderId: ...

    def embed(self, text: str) -> Vector:
        """A unit vector that depends on this text alone. Called from several threads at once."""
        ...


def pack(vector: Vector) -> bytes:
    return vector.astype(STORED_FLOAT).tobytes()


def unpack(packed: bytes) -> Vector:
    return np.frombuffer(packed, STORED_FLOAT).astype(np.float32)
