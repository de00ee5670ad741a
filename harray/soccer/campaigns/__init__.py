"""Many matches in one folder, and their results."""
