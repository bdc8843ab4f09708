"""Files as turns."""
