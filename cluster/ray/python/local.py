"""A Ray of our own on this machine: a head that runs no Quoin, and a raylet for each node."""

import asyncio
from collections.abc import Mapping

import ray
from ray._common.utils import get_system_memory
from ray._private.node import Node
from ray._private.parameter import RayParams

LOOPBACK = "127.0.0.1"
STORES_SHARE_OF_MEMORY = 0.2
LEAST_STORE_BYTES = 100 << 20
MOST_STORE_BYTES = 2 << 30
WATCH_SECONDS = 0.2

SYSTEM_CONFIG = {
    # A dead raylet refuses a check at once. A slow one still has ten seconds for each.
    "health_check_initial_delay_ms": 0,
    "health_check_period_ms": 250,
    "health_check_failure_threshold": 4,
    "enable_metrics_collection": False,
    "task_events_report_interval_ms": 0,
    "enable_worker_prestart": False,
    "prestart_worker_first_driver": False,
    # Quoin keeps to its own memoryLimit.
    "memory_monitor_refresh_ms": 0,
    # A result up to this size comes back in the reply itself, which suits small parcels.
    "max_direct_call_object_size": 4 << 20,
    # Freed parcels would otherwise keep their room for a second.
    "free_objects_period_milliseconds": 50,
}


class NodeWithoutDashboard(Node):
    def start_api_server(self, *, include_dashboard: bool | None, raise_on_failure: bool) -> None:
        """Even with no dashboard, Ray would start this process, whose one job is then to gather usage statistics."""


class LocalRay:
    def __init__(self, folder: str, nodes: int) -> None:
        self._folder = folder
        share = int(get_system_memory() * STORES_SHARE_OF_MEMORY / (nodes + 1))
        self._store_bytes = max(LEAST_STORE_BYTES, min(share, MOST_STORE_BYTES))
        # The session's usual name is long, and a socket's path must be short.
        head = self._parameters({}, session_name="ray", no_monitor=True, _system_config=SYSTEM_CONFIG)
        self._head = NodeWithoutDashboard(head, head=True, shutdown_at_exit=False)
        # With one raylet running, this process can only attach to the head's.
        ray.init(address=self._head.gcs_address, _node_ip_address=LOOPBACK, log_to_driver=False)
        self._raylets = [self._start_raylet(number) for number in range(nodes)]

    def placements(self) -> list[Mapping[str, object]]:
        return [{"resources": resources_of(number)} for number in range(len(self._raylets))]

    async def watch(self) -> str:
        """Replaces each raylet that dies, and returns when the head does."""
        while not has_died(self._head):
            for number, raylet in enumerate(self._raylets):
                if has_died(raylet):
                    self._raylets[number] = self._start_raylet(number)
            await asyncio.sleep(WATCH_SECONDS)
        return "Ray's head has died."

    def _start_raylet(self, number: int) -> Node:
        parameters = self._parameters(resources_of(number), gcs_address=self._head.gcs_address)
        return Node(parameters, head=False, shutdown_at_exit=False)

    def _parameters(self, resources: Mapping[str, float], **own: object) -> RayParams:
        parameters = RayParams(
            node_ip_address=LOOPBACK,
            temp_dir=self._folder,
            num_cpus=0,
            num_gpus=0,
            # If Ray found what looks like a TPU, it would ask the cloud's metadata address about it.
            resources={"TPU": 0, **resources},
            object_store_memory=self._store_bytes,
            include_dashboard=False,
            # Zero lets the system choose, so that clusters never collide.
            node_manager_port=0,
            min_worker_port=0,
            max_worker_port=0,
        )
        parameters.update(include_log_monitor=False, **own)
        return parameters


def resources_of(number: int) -> dict[str, float]:
    """A resource that only one raylet has, which draws a node's actor to it."""
    return {f"quoin_node_{number}": 1}


def has_died(node: Node) -> bool:
    return bool(node.dead_processes())
