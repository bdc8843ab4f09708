"""The methods of `Rehear`, by job. Each turns its arguments into a call."""
