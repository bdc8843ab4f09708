"""A small trained network that says which memories a request needs, though they share no word.

It reads the vectors of the request and of each memory, so it fits one embedding model only.
"""

from functools import cache

import numpy as np

from rehear_projections.recall.column import Scores
from rehear_streams.domain.vectors import Vector
from rehear_streams.models.loading import WEIGHTS

COSINE_WEIGHT = 9.0
PRIOR = -5.0
"""Fixed terms of the logit. The network learns what the cosine alone gets wrong."""


class Needs:
    def __init__(self) -> None:
        with np.load(WEIGHTS / "needs.npz") as file:
            self.embedder = str(file["embedder"])
            self._weights = {k: v.astype(np.float32) for k, v in file.items() if k != "embedder"}

    def memory_features(self, vectors: Vector) -> Vector:
        """One row for each vector. They do not depend on the request, so an index keeps them."""
        return self._tower("fact", vectors)

    def probabilities(self, request: Vector, features: Vector, cosines: Scores) -> Scores:
        asking = self._tower("message", request)
        fit = features[:, :-1] @ asking[:-1] / np.sqrt(len(asking) - 1)
        logits = fit + COSINE_WEIGHT * cosines + asking[-1] + features[:, -1] + PRIOR
        probabilities: Scores = 1 / (1 + np.exp(-logits))
        return probabilities

    def _tower(self, name: str, vectors: Vector) -> Vector:
        def layer(which: str, inputs: Vector) -> Vector:
            weight, bias = (self._weights[f"{name}.{which}.{part}"] for part in ("weight", "bias"))
            outputs: Vector = inputs @ weight.T + bias
            return outputs

        scaled = vectors * np.float32(np.sqrt(vectors.shape[-1]))
        return layer("second", np.maximum(layer("first", scaled), 0))


@cache
def _loaded() -> Needs:
    return Needs()


def needs_for(embedder: str) -> Needs | None:
    """The network, if it was fitted to the embedding model with this fingerprint."""
    return _loaded() if _loaded().embedder == embedder else None
