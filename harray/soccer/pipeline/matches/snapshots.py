"""Freezing a team, wherever on the cluster its folder is."""

import os
from functools import partial

from harray.errors import HarrayError
from harray.runtime.cluster.nodes import ask_nodes, await_worker
from harray.runtime.cluster.session import is_private
from harray.soccer.playing.programs import Team
from harray.soccer.playing.snapshot import Snapshot


def take_snapshot(team: Team) -> Snapshot:
    """On this machine, or else on a node that has the folder."""
    if not os.path.isdir(team.folder) and not is_private():
        await_worker()
        holders = ask_nodes(partial(os.path.isdir, team.folder))
        for node in (node for node, has_it in holders.items() if has_it is True):
            for answer in ask_nodes(partial(Snapshot.take, team), [node]).values():
                if isinstance(answer, HarrayError):
                    raise answer
                return answer
    return Snapshot.take(team)
