"""The web console: static files that hold no data, and call the same routes as any client."""
