"""The actor on each node. It gathers a call's inputs from the actors that made them, and passes the call to Quoin."""

import asyncio
import socket
from functools import cached_property
from typing import Any, TypeAlias, TypedDict

import ray
from ray.exceptions import ObjectStoreFullError, OutOfDiskError, RayError

from frames import Failure
from parcels import Contents, Key, ParcelLostError, Parcels, read
from quoin_process import QuoinProcess
from settings import Program, SetupError

# Ray's annotations do not reach a handle's methods.
Handle: TypeAlias = "ray.actor.ActorHandle[Any]"

STORE_FULL = ObjectStoreFullError, OutOfDiskError
NO_ROOM = Failure(
    code="OUT_OF_MEMORY",
    message="Ray's object store is full, and so is the disk that it spills to. Exchange fewer rows, or add room.",
)


class Answer(TypedDict, total=False):
    """Errors are values, since Ray would take a raised one for a fault of its own."""

    reply: bytes
    sizes: list[int]
    failure: Failure
    parcel_lost: bool
    cannot_start: str


def actor_name(node: int) -> str:
    """Each client has a namespace of its own."""
    return f"quoin-node-{node}"


class QuoinNode:
    def __init__(self, node: int, program: Program) -> None:
        self._node = node
        self._program = program
        self._parcels = Parcels()
        self._peers: dict[int, Handle] = {}

    async def check(self) -> str | None:
        """Waits for Quoin to start, and says what is wrong if it cannot."""
        try:
            await self._quoin
        except SetupError as error:
            return f"Node {self._node}, on {socket.gethostname()}, cannot start: {error}"
        return None

    async def call(self, call: int, request: bytes, inputs: list[tuple[int, Key]], freed: list[Key]) -> Answer:
        self._parcels.free(freed)
        if problem := await self.check():
            return Answer(cannot_start=problem)
        quoin = await self._quoin
        try:
            answer = await quoin.ask(call, [request, *await self._gather(inputs)])
            header, buffers = await answer
            if "failure" in header:
                return Answer(failure=header["failure"])
            reply, *outputs = buffers
            await self._parcels.keep(call, outputs)
        except STORE_FULL:
            return Answer(failure=NO_ROOM)
        except (ParcelLostError, RayError, OSError):
            # Ray has many names for the death of another node, or of this one's raylet.
            return Answer(parcel_lost=True)
        return Answer(reply=bytes(reply), sizes=[len(output) for output in outputs])

    async def find(self, keys: list[Key]) -> list[Contents] | None:
        return self._parcels.find(keys)

    async def free(self, keys: list[Key]) -> None:
        self._parcels.free(keys)

    async def signal(self, message: bytes) -> None:
        await (await self._quoin).signal(message)

    @cached_property
    def _quoin(self) -> asyncio.Task[QuoinProcess]:
        """Starts with the first call, since Ray runs `__init__` outside the event loop."""
        return asyncio.create_task(self._start_quoin())

    async def _start_quoin(self) -> QuoinProcess:
        quoin = QuoinProcess(self._program)
        await quoin.greet()
        return quoin

    async def _gather(self, inputs: list[tuple[int, Key]]) -> list[memoryview]:
        """Asks each node once, and all at the same time."""
        keys_by_node: dict[int, list[Key]] = {}
        for node, key in inputs:
            keys_by_node.setdefault(node, []).append(key)
        parts = await asyncio.gather(*(self._read_from(node, keys) for node, keys in keys_by_node.items()))
        buffers_by_node = dict(zip(keys_by_node, map(iter, parts), strict=True))
        return [next(buffers_by_node[node]) for node, _ in inputs]

    async def _read_from(self, node: int, keys: list[Key]) -> list[memoryview]:
        if node == self._node:
            return await read(self._parcels.find(keys))
        if node not in self._peers:
            self._peers[node] = await asyncio.to_thread(ray.get_actor, actor_name(node))
        return await read(await self._peers[node].find.remote(keys))
