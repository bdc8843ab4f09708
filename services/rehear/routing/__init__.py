"""A group of services: which member holds a space, and how a call gets there."""
