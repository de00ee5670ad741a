"""Poses in NumPy's files and in pickles."""
