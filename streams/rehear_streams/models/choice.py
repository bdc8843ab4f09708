"""The models that a policy and the settings call for."""

from rehear_streams.models.onnx import DEFAULT_MODEL, OnnxEmbedder
from rehear_streams.policy import Policy
from rehear_streams.stages.capture.extractor import SentenceExtractor
from rehear_streams.stages.extract import Models


def models_for(policy: Policy, embedding_model: str | None) -> Models:  # noqa: ARG001
    return Models(SentenceExtractor(), OnnxEmbedder(embedding_model or DEFAULT_MODEL))
