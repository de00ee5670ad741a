"""Skeleton action recognition and RoboCup 2D situation evaluation, on Ray."""

from harray.errors import HarrayError, InputError
from harray.report.text import summary
from harray.runtime.session import connect

__all__ = ["HarrayError", "InputError", "connect", "summary"]
__version__ = "0.3.0"
