"""Audit: DuckDB, the SQL views and `why`."""
