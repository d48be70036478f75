"""How many workers to start, what each reserves, and noticing when no node can ever hold one."""

import math
import time
from dataclasses import dataclass

import ray
from ray.autoscaler.v2.sdk import get_cluster_status
from ray.util import placement_group, remove_placement_group

from footfall.errors import SetupError
from footfall.workers.job import Job

WORKER_BYTES = 3 * 2**30
FEW_CLIPS_EACH = 10
LIGHT_WORKERS_PER_GPU = 4  # most of their time goes on the processor, so one cannot keep a GPU busy


@dataclass(frozen=True)
class Layout:
    workers: int
    cpus: float
    gpus: float
    accelerator_type: str | None
    threads: int

    @property
    def needs(self) -> dict[str, float]:
        """By Ray's names for resources."""
        kind = {f"accelerator_type:{self.accelerator_type}": 0.001} if self.accelerator_type else {}
        return {name: amount for name, amount in ({"CPU": self.cpus, "GPU": self.gpus} | kind).items() if amount}

    def room_on(self, node: dict[str, float]) -> int:
        return min(math.floor(node.get(name, 0) / amount + 1e-9) for name, amount in self.needs.items())


def live_nodes() -> list[dict[str, float]]:
    return [node["Resources"] for node in ray.nodes() if node["Alive"]]


def lay_out(job: Job, clips: int) -> Layout:
    asked, nodes = job.placement, live_nodes()
    gpus = asked.gpus_per_worker
    if gpus is None:
        dense = job.settings.back_ends.geometry_model != "corners"  # it sizes its work to a whole GPU
        share = 1 if dense else 1 / LIGHT_WORKERS_PER_GPU
        gpus = share if asked.accelerator_type or any("GPU" in node for node in nodes) else 0
    one = Layout(1, asked.cpus_per_worker, gpus, asked.accelerator_type, 1)
    room = sum(min(one.room_on(node), max(1, int(node.get("memory", 0) // WORKER_BYTES))) for node in nodes)
    workers = max(1, min(asked.workers or room, clips))
    if asked.address:
        return Layout(workers, one.cpus, gpus, one.accelerator_type, math.ceil(one.cpus))
    # On its own machine a job has all the cores. With twice its share of threads, a worker can use those of one that
    # has run out of clips. Until then they get in each other's way, which in a long job costs more.
    spare = 2 if clips < FEW_CLIPS_EACH * workers else 1
    cores = int(nodes[0]["CPU"])
    cpus = min(one.cpus, math.floor(1000 * cores / workers) / 1000) if workers > cores else one.cpus
    return Layout(workers, cpus, gpus, one.accelerator_type, max(1, min(cores, spare * (cores // workers))))


class NodeWatch:
    """Ray lets an actor wait for ever. This gives up once no node can hold one and the autoscaler is starting none."""

    def __init__(self, layout: Layout, job: Job) -> None:
        self._layout, self._wait_s = layout, job.placement.node_wait_s if job.placement.address else 0.0
        self._hopeful_at = time.monotonic()

    def check(self) -> None:
        nodes = live_nodes()
        if any(map(self._layout.room_on, nodes)) or (self._wait_s and _nodes_are_coming()):
            self._hopeful_at = time.monotonic()
        elif time.monotonic() - self._hopeful_at >= self._wait_s:
            needs = self._layout.needs
            most = {name: max(node.get(name, 0) for node in nodes) for name in needs}
            missing = [f"{name} (the most on one is {most[name]:g})" for name in needs if most[name] < needs[name]]
            wanted = ", ".join(name if ":" in name else f"{amount:g} {name}" for name, amount in needs.items())
            raise SetupError(
                f"A worker needs {wanted}. No node has enough {' or '.join(missing) or 'of them all together'}, "
                f"and none is being started."
            )


def await_room(count: int, what: str, needs: dict[str, float], wait_s: float) -> None:
    """Return once this many actors fit. Asking for their room sets an autoscaler going."""
    room, hopeful_at = placement_group([needs] * count), time.monotonic()
    try:
        while not room.wait(1):
            if wait_s and _nodes_are_coming():
                hopeful_at = time.monotonic()
            elif time.monotonic() - hopeful_at >= wait_s:
                each, free = (
                    " and ".join(f"{amount:g} {name}" for name, amount in needs.items()),
                    ray.available_resources(),
                )
                there = " and ".join(f"{free.get(name, 0):g} {name}" for name in needs)
                raise SetupError(
                    f"{count} {what} need {each} each. Only {there} are free, and no node is being started."
                )
    finally:
        remove_placement_group(room)


def _nodes_are_coming() -> bool:
    """A launch that failed counts: the autoscaler tries again, and spot capacity comes back."""
    status = get_cluster_status(ray.get_runtime_context().gcs_address)
    return bool(status.pending_launches or status.pending_nodes or status.failed_launches)
