"""Opens DuckDB with extension downloads and access to Python variables turned off."""

from pathlib import Path

import duckdb

_SETTINGS: dict[str, str | bool | int | float | list[str]] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    # The file has few rows, and at the usual size would be mostly empty blocks.
    "default_block_size": 16384,
    "python_enable_replacements": False,
}


def connect(path: Path | None = None) -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(str(path or ":memory:"), config=_SETTINGS)
    connection.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
    return connection
