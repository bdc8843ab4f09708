"""A space that is too large to load: its state stays on disk, and LanceDB's indexes search it."""
