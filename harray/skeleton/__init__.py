"""Skeleton action recognition with key poses, a temporal pyramid and a linear classifier."""

import lazy_loader

# The names are listed in __init__.pyi. Each is imported on first use, so light commands start fast.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
