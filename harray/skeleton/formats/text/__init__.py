"""Poses in tables, JSON and lines of numbers."""
