"""Each module here adds its verbs to the `rehear` command."""
