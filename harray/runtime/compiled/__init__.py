"""Compiling with Numba, and scanning text in compiled code."""
