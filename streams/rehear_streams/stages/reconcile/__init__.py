"""How a trusted claim stands to what the space already holds."""
