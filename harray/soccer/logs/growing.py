"""The logs of the matches that a campaign is playing on this machine."""

import contextlib
import json
import os
import tempfile
from pathlib import Path

SCRATCH_PREFIX = "harray-match-"
_NOTICE = "playing.json"


def announce(log: Path, campaign: str, match: str) -> None:
    """The notice lies beside the log, and so ends with the match."""
    log.with_name(_NOTICE).write_text(json.dumps([campaign, match, log.name]))


def growing_logs(campaign: str) -> dict[str, Path]:
    """By the match's name, for a campaign and for those in its subfolders."""
    logs = {}
    for notice in Path(tempfile.gettempdir()).glob(f"{SCRATCH_PREFIX}*/{_NOTICE}"):
        with contextlib.suppress(OSError, ValueError):  # it has just begun, or just ended
            folder, match, log = json.loads(notice.read_text())
            if notice.stat().st_uid == os.getuid() and f"{folder}/".startswith(f"{campaign}/"):
                logs[match] = notice.with_name(log)
    return logs
