"""Sweeps and trainings as folders that resume."""
