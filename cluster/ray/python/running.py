"""A Ray that somebody else started. Each of its nodes gets one actor."""

import asyncio
import socket
import sys
from collections.abc import Mapping

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from settings import SetupError

CONNECT_SECONDS = 10


class RunningRay:
    def __init__(self, address: str) -> None:
        host, _, port = address.rpartition(":")
        try:
            # Ray itself would go on trying for minutes.
            socket.create_connection((host.strip("[]"), int(port)), CONNECT_SECONDS).close()
        except OSError as error:
            raise SetupError(f"No Ray answers at {address} ({error}). Start one with `ray start --head`.") from None
        try:
            ray.init(address=address, log_to_driver=False)
        except Exception as error:
            # Ray hides the cause behind an empty ConnectionError.
            cause = (str(error) or str(error.__context__)).strip()
            raise SetupError(f"Cannot join the Ray at {address}. {advice_for(cause)} Ray says:\n{cause}") from None

    def placements(self) -> list[Mapping[str, object]]:
        nodes = sorted(node["NodeID"] for node in ray.nodes() if node["Alive"])
        # The affinity is soft, so that the actor of a machine that is lost comes back on another.
        # Ray ignores it for an actor that asks for no resource, so each asks for a byte.
        return [{"scheduling_strategy": NodeAffinitySchedulingStrategy(node, soft=True), "memory": 1} for node in nodes]

    async def watch(self) -> str:
        """Never returns: Ray ends this process when it loses the head."""
        return await asyncio.Future[str]()


def advice_for(cause: str) -> str:
    if "Version mismatch" in cause:
        # The cluster's versions come first.
        ray_version, python_version = (cause.split(f"{name}: ")[1].split()[0] for name in ("Ray", "Python"))
        install = f"`{sys.executable} -m pip install ray=={ray_version}`"
        return f"Use Python {python_version}, as the cluster does, and its Ray: {install}."
    if "authenticat" in cause.lower():
        return "Run `export RAY_AUTH_MODE=token RAY_AUTH_TOKEN=...` with the cluster's token."
    return "This machine must be one of its nodes: run `ray start --address=...` here."
