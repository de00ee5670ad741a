"""Judging teams by their results: strengths, the sequential test, and the search of settings."""
