"""The change feed: how a space's memories have changed since a token."""
