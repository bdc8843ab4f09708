"""Each operation, written once, as a function of the `Work` in hand and its call."""
