"""The `rehear` command. Nothing here imports a store or a model until a verb runs."""
