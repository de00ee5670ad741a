"""The soccer steps, handed to Ray."""
