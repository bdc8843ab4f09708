"""The default extractor: claims in the speaker's own words, found without a model."""

from rehear_streams.stages.capture.make_believe import imagined

__all__ = ["imagined"]
