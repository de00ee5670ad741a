"""What each node of the cluster can see and do."""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from harray.errors import HarrayError, InputError
from harray.runtime.cluster.session import is_private
from harray.runtime.progress import say
from harray.runtime.revisions import revision
from harray.runtime.storage.locations import Location

NODE_ID_LABEL = "ray.io/node-id"
_CPUS_TO_COME = 256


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


def live_cpus() -> int:
    import ray

    return int(ray.cluster_resources().get("CPU", 0))


def this_node_id() -> str:
    import ray

    return ray.get_runtime_context().get_node_id()


def planned_cpus() -> int:
    """How many cores to cut work up for. Any Ray but a private one may grow while it works."""
    present = max(1, live_cpus())
    return present if is_private() else max(present, _CPUS_TO_COME)


def reserved_cpus() -> int:
    """The CPUs that this process holds as a Ray Tune trial, or in another placement group."""
    import ray

    if ray.util.get_current_placement_group() is None:
        return 0
    return max(1, int(ray.get_runtime_context().get_assigned_resources().get("CPU", 0)))


def await_worker() -> None:
    """Return once a node has a CPU. The task that waits for one makes an autoscaler start it."""
    import ray

    if not any(node.cpus for node in live_nodes()):
        say("waiting for a worker: no node of the cluster has a CPU yet")
        ray.get(ray.remote(num_cpus=1, max_retries=-1)(lambda: None).remote())


def widest_node() -> int:
    """The most CPUs that one task can have."""
    return max(1, *(node.cpus for node in live_nodes()))


def gpu_share() -> float:
    """What a training trial asks for. The networks are small, so four share a GPU."""
    return 0.25 if any(node.gpus and node.cpus for node in live_nodes()) else 0


def _answer[Answer](question: Callable[[], Answer]) -> Answer | HarrayError:
    try:
        return question()
    except (HarrayError, OSError) as error:
        return InputError(str(error))


def ask_nodes[Answer](
    question: Callable[[], Answer], nodes: Sequence[Node] | None = None
) -> dict[Node, Answer | HarrayError]:
    """Call `question` once on each of `nodes`, or of all. A refusal is returned as an answer."""
    import ray
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    nodes, here = live_nodes() if nodes is None else nodes, this_node_id()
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


def _size(file: Location) -> int | None:
    return found.size if (found := file.info()) else None


def _require_agreement[Answer](question: Callable[[], Answer], problem: str, remedy: str) -> None:
    expected = question()
    if others := {node.address for node, a in ask_nodes(question).items() if a != expected}:
        raise InputError(f"{problem} node {', '.join(sorted(others))}; {remedy}")


def _require_seen(file: Location, shown_as: Location) -> None:
    _require_agreement(
        partial(_size, file),
        f"{shown_as} cannot be seen from",
        "use an s3:// location that every node has credentials for, or a folder that every node "
        "mounts",
    )


def require_cluster(output: Location | None, *inputs: Location, code: str | None = None) -> None:
    """Wait for a worker. Refuse unless every node sees the folder `output` and the files `inputs`,
    and has this process's revision of the module `code`."""
    if reserved_cpus():
        raise InputError(
            "this needs Ray's CPUs, which Ray Tune's trials hold, so inside a trial it would wait "
            "for ever; call it from the driver"
        )
    await_worker()
    if len(live_nodes()) == 1:
        return
    if code:
        remedy = "install the driver's harray there"
        _require_agreement(partial(revision, code), "another version of harray is on", remedy)
    for file in inputs:
        _require_seen(file, file)
    if output is None:
        return
    probe = output / f".{secrets.token_hex(8)}.probe"
    probe.write_bytes(b"probe")
    try:
        _require_seen(probe, output)
    finally:
        probe.delete()
