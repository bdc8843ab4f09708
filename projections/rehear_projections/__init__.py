"""The stores that are built from the log, and can be built again. Internal: use `rehear`."""
