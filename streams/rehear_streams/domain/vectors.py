"""Embedding vectors, and the 16-bit form in which records store them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float32]
STORED_FLOAT = np.dtype("<f2")


def pack(vector: Vector) -> bytes:
    return vector.astype(STORED_FLOAT).tobytes()


def unpack(packed: bytes) -> Vector:
    return np.frombuffer(packed, STORED_FLOAT).astype(np.float32)


class LabelledVectors(NamedTuple):
    """A row of each for every vector."""

    vectors: Vector
    labels: NDArray[np.int32]


def padded(vectors: Vector) -> Vector:
    """To a multiple of eight dimensions, which LanceDB's index needs."""
    return np.pad(vectors, [(0, 0)] * (vectors.ndim - 1) + [(0, -vectors.shape[-1] % 8)])
