"""The default extractor: claims in the speaker's own words, found without a model."""
