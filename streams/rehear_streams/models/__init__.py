"""The models that the stages are handed."""
