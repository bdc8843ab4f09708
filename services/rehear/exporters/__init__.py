"""Memory as files."""
