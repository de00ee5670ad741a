"""What each node of the cluster can see and do."""

from __future__ import annotations

import secrets
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from harray.errors import HarrayError, InputError
from harray.runtime.storage import Location

Answer = TypeVar("Answer")

NODE_ID_LABEL = "ray.io/node-id"


@dataclass(frozen=True)
class Node:
    id: str
    address: str
    cpus: int
    gpus: int


def live_nodes() -> list[Node]:
    import ray

    return [
        Node(
            node["NodeID"],
            node["NodeManagerAddress"],
            int(node["Resources"].get("CPU", 0)),
            int(node["Resources"].get("GPU", 0)),
        )
        for node in ray.nodes()
        if node["Alive"]
    ]


def this_node_id() -> str:
    import ray

    return ray.get_runtime_context().get_node_id()


def total_cpus() -> int:
    return max(1, sum(node.cpus for node in live_nodes()))


def widest_node() -> int:
    """The most CPUs that one task can have."""
    return max(1, *(node.cpus for node in live_nodes()))


def gpu_share() -> float:
    """What a training trial asks for. The networks are small, so four share a GPU."""
    return 0.25 if any(node.gpus for node in live_nodes()) else 0


def _answer(question: Callable[[], Answer]) -> Answer | HarrayError:
    try:
        return question()
    except (HarrayError, OSError) as error:
        return InputError(str(error))


def ask_nodes(question: Callable[[], Answer]) -> dict[Node, Answer | HarrayError]:
    """Call `question` once on every live node. A node's refusal is returned as its answer."""
    import ray
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    nodes, here = live_nodes(), this_node_id()
    task = ray.remote(num_cpus=0)(_answer)
    pending = {
        node: task.options(
            scheduling_strategy=NodeAffinitySchedulingStrategy(node.id, soft=False)
        ).remote(question)
        for node in nodes
        if node.id != here
    }
    answers = {node: _answer(question) for node in nodes if node.id == here}
    for node, reference in pending.items():
        try:
            answers[node] = ray.get(reference)
        except ray.exceptions.RayError as error:
            if node in live_nodes():
                answers[node] = InputError(str(error).strip().splitlines()[-1])
    return answers


def _describe(location: Location) -> tuple[bool, int | None]:
    return location.exists(), location.info().size


def nodes_blind_to(file: Location) -> list[Node]:
    """The nodes that do not see `file` as this process does."""
    answers = ask_nodes(partial(_describe, file))
    expected = _describe(file)
    return [node for node, answer in answers.items() if answer != expected]


def nodes_outside(folder: Location) -> list[Node]:
    """The nodes that do not see what this process writes into `folder`."""
    if len(live_nodes()) == 1:
        return []
    probe = folder / f".{secrets.token_hex(8)}.probe"
    probe.write_bytes(b"probe")
    try:
        return nodes_blind_to(probe)
    finally:
        probe.delete()


def require_shared(output: Location | None, *inputs: Location) -> None:
    """Refuse unless every node sees the folder `output` and the files `inputs`."""
    for location in (*inputs, *filter(None, [output])):
        blind = nodes_outside(location) if location is output else nodes_blind_to(location)
        if blind:
            addresses = ", ".join(sorted({node.address for node in blind}))
            raise InputError(
                f"{location} cannot be seen from node {addresses}; use an s3:// location "
                "that every node has credentials for, or a folder that every node mounts"
            )
