"""The commands that play matches, on Ray."""
