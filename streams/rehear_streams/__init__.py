"""The log and the stages that derive memory from it. Internal: use `rehear`."""
