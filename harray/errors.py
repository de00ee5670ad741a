"""The errors that harray raises on purpose. Each message names the cause and the remedy."""


class HarrayError(Exception):
    """Work that could not be finished. The command line exits with status 1."""


class InputError(HarrayError, ValueError):
    """A wrong argument or an unusable input. The command line exits with status 2."""


class Damaged(InputError):
    """A file that harray stored and that no longer reads as it was written."""

    def __init__(
        self, file: object, cause: str, remedy: str = "repeat the command that made it"
    ) -> None:
        super().__init__(str(file), cause, remedy)  # apart, so that a worker can send it

    def __str__(self) -> str:
        return "{} is damaged ({}); {}".format(*self.args)
