"""Coding assistants: adding Rehear to their settings, and the hooks that Claude Code runs."""
