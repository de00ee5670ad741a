"""The options that rcssserver is started with."""

import re
from collections.abc import Mapping

from harray.errors import InputError

Options = Mapping[str, object]

# The rules of play are the server's own, less extra time and the shoot-out.
DEFAULTS = {
    "server::synch_mode": "true",
    "server::nr_extra_halfs": "0",
    "server::penalty_shoot_outs": "false",
    "server::text_logging": "false",
    # The runner decides how long a team may take. The server would kick off without it.
    "server::connect_wait": "1000000",
    "server::game_over_wait": "5",
    # While the teams think, the server polls. Its default of 1 microsecond takes their CPU.
    "server::synch_micro_sleep": "300",
}
LOG_NAME = "match"
FIXED = {
    "server::auto_mode": "true",
    "server::game_logging": "true",
    "server::game_log_fixed": "true",
    "server::game_log_fixed_name": LOG_NAME,
    "server::game_log_compression": "0",
}
PORTS = ("server::port", "server::coach_port", "server::olcoach_port")
_RESERVED = {
    *FIXED,
    *PORTS,
    *(f"server::fixed_teamname_{side}" for side in "lr"),
    *(f"server::team_{side}_start" for side in "lr"),
    "server::game_log_dir",
}
_TEXT_LOG_VERSIONS = ("4", "5", "6", "-1")


def checked(options: Options | None) -> dict[str, str]:
    """The user's options under their full names, with their values as the server spells them."""
    result = {}
    for key, value in (options or {}).items():
        name = key if "::" in key else f"server::{key}"
        if not re.fullmatch(r"\w+::\w+", name) or value == "":
            raise InputError(f"cannot read the server option {key!r}; write it as NAME=VALUE")
        if name in _RESERVED:
            raise InputError(f"harray sets {name} for each match; leave it out")
        result[name] = str(value).lower() if isinstance(value, bool) else str(value)
    if result.get("server::game_log_version", "6") not in _TEXT_LOG_VERSIONS:
        raise InputError("server::game_log_version must be 4, 5, 6 or -1 (JSON)")
    _require_an_end(result)
    return result


def _require_an_end(options: Mapping[str, str]) -> None:
    def is_on(name: str) -> bool:
        return options.get(f"server::{name}", "").lower() in ("on", "true", "1")

    if is_on("coach") and not is_on("coach_w_referee"):
        raise InputError(
            "coach=true removes the referee, so no match would end; use coach_w_referee=true"
        )
    if is_on("keepaway"):
        raise InputError("keepaway=true is no match, and never ends; leave it out")
    if re.fullmatch(r"0+|-\d+", options.get("server::half_time", "")):
        raise InputError("no match would end with that half_time; give one above zero")


def number(options: Mapping[str, str], name: str, default: int) -> int:
    value = options.get(f"server::{name}", "")
    return int(value) if value.isdigit() else default


def regular_cycles(options: Mapping[str, str]) -> int:
    return number(options, "half_time", 300) * 10 * number(options, "nr_normal_halfs", 2)
