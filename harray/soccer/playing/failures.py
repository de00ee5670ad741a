"""Why a match does not count."""

from harray.errors import HarrayError

SERVER_START, TEAM_START = "server did not start", "team did not start"
PORT_IN_USE = "port in use"


class MatchFailed(HarrayError):
    """A match that does not count: a `cause` to count by, and the programs' last `outputs`."""

    def __init__(self, cause: str, detail: str = "") -> None:
        super().__init__(f"{cause}: {detail}" if detail else cause)
        self.cause, self.detail = cause, detail
        self.outputs: dict[str, str] = {}
