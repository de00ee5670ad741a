"""The errors that harray raises on purpose. Each message names the cause and the remedy."""


class HarrayError(Exception):
    """Work that could not be finished. The command line exits with status 1."""


class InputError(HarrayError, ValueError):
    """A wrong argument or an unusable input. The command line exits with status 2."""
