"""Skeleton action recognition and RoboCup 2D situation evaluation, on Ray."""

__version__ = "0.1.0"
