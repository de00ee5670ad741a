"""Skeleton action recognition and RoboCup 2D situation evaluation, on Ray."""

import lazy_loader

# The names are listed in __init__.pyi. Each is imported on first use, so light commands start fast.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__version__ = "0.3.0"
