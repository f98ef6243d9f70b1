"""Turns the client's messages into calls of the actors, and keeps track of where each parcel is."""

import asyncio
import itertools
from collections.abc import Mapping, Sequence
from typing import NoReturn, cast

import ray
from ray.exceptions import RayActorError, RayError, RayTaskError

import actor
import frames
import parcels
import quoin_process
import settings
from actor import Answer, Handle, QuoinNode, actor_name
from frames import Header, Link
from parcels import Key
from settings import Program, SetupError

START_SECONDS = 120
MAX_CALLS = 100_000
# How long freed parcels wait for a call to carry the news, before they get one of their own.
FREE_SECONDS = 0.1

Reply = tuple[Mapping[str, object], Sequence[bytes | memoryview]]


class Node:
    def __init__(self, number: int, program: Program, placement: Mapping[str, object]) -> None:
        self.number = number
        # Calls are not retried here: only the client knows what a restarted node must be told first.
        options = {"name": actor_name(number), "num_cpus": 0, "max_restarts": -1, "max_concurrency": MAX_CALLS}
        self.actor = cast(Handle, ray.remote(QuoinNode).options(**options, **placement).remote(number, program))
        self._ready: asyncio.Task[None] | None = None
        self._freed: list[Key] = []

    async def ready(self) -> None:
        self._ready = self._ready or asyncio.create_task(self._wait_for_start())
        await self._ready

    async def call(self, call: int, request: bytes, inputs: list[tuple[int, Key]]) -> Answer:
        await self.ready()
        freed, self._freed = self._freed, []
        try:
            answer: Answer = await self.actor.call.remote(call, request, inputs, freed)
        except RayActorError:
            self._ready = None
            raise
        return answer

    def free(self, key: Key) -> None:
        if not self._freed:
            asyncio.get_running_loop().call_later(FREE_SECONDS, self._send_freed)
        self._freed.append(key)

    def _send_freed(self) -> None:
        if self._freed:
            self.actor.free.remote(self._freed)
            self._freed = []

    async def _wait_for_start(self) -> None:
        try:
            problem = await asyncio.wait_for(self.actor.check.options(max_task_retries=-1).remote(), START_SECONDS)
        except asyncio.TimeoutError:
            problem = f"Ray has not started node {self.number} within {START_SECONDS} s. `ray status` may say why."
        except RayActorError as error:
            problem = f"Ray cannot start node {self.number}: {error}"
        if problem is not None:
            raise SetupError(problem)


class Parcel:
    """It has a holder in the client and in each call that reads it, and is freed when the last lets go."""

    def __init__(self, node: Node, key: Key) -> None:
        self.node = node
        self.key = key
        self.holders = 1

    def let_go(self) -> None:
        self.holders -= 1
        if self.holders == 0:
            self.node.free(self.key)


class Relay:
    def __init__(self, client: Link, program: Program, placements: Sequence[Mapping[str, object]]) -> None:
        # Other machines are sent this code, and so need none of these files.
        for module in (actor, frames, parcels, quoin_process, settings):
            ray.cloudpickle.register_pickle_by_value(module)
        self._client = client
        self._nodes = [Node(number, program, placement) for number, placement in enumerate(placements)]
        self._parcels: dict[int, Parcel] = {}
        self._parcel_ids = itertools.count()
        self._tasks: set[asyncio.Task[None]] = set()

    async def serve(self) -> NoReturn:
        await asyncio.gather(*(node.ready() for node in self._nodes))
        await self._client.send({"kind": "ready", "nodes": len(self._nodes)})
        while True:
            self._take(*await self._client.receive())

    def _take(self, header: Header, buffers: list[bytearray]) -> None:
        if header["kind"] == "free":
            for parcel_id in header["parcels"]:
                if parcel_id in self._parcels:
                    self._parcels.pop(parcel_id).let_go()
        elif header["kind"] == "signal":
            self._nodes[header["node"]].actor.signal.remote(bytes(buffers[0]))
        else:
            # They are held at once, since the next message may free them.
            inputs = [self._parcels[parcel_id] for parcel_id in header["parcels"] if parcel_id in self._parcels]
            for parcel in inputs:
                parcel.holders += 1
            task = asyncio.create_task(self._answer(header, bytes(buffers[0]), inputs))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

    async def _answer(self, header: Header, request: bytes, inputs: list[Parcel]) -> None:
        node = self._nodes[header["node"]]
        reply: Reply
        try:
            if len(inputs) < len(header["parcels"]):
                raise LookupError("a parcel was used after it was freed")
            reply = await self._call(node, header["id"], request, inputs)
        except SetupError as error:
            reply = {"kind": "ended", "message": str(error)}, []
        except Exception as error:
            if isinstance(error, RayError) and not isinstance(error, RayTaskError):
                reply = {"kind": "lost", "message": f"Node {node.number} was lost."}, []
            else:
                reply = {"kind": "bug", "message": f"in Ray's bridge, {error!r}"}, []
        for parcel in inputs:
            parcel.let_go()
        await self._client.send({**reply[0], "id": header["id"]}, reply[1])

    async def _call(self, node: Node, call: int, request: bytes, inputs: list[Parcel]) -> Reply:
        answer = await node.call(call, request, [(parcel.node.number, parcel.key) for parcel in inputs])
        if "cannot_start" in answer:
            raise SetupError(answer["cannot_start"])
        if "parcel_lost" in answer:
            return {"kind": "lost", "message": "A node was lost, with rows that it had made."}, []
        if "failure" in answer:
            return {"kind": "failure", "failure": answer["failure"]}, []
        outputs = []
        for place, size in enumerate(answer["sizes"]):
            parcel_id = next(self._parcel_ids)
            self._parcels[parcel_id] = Parcel(node, (call, place))
            outputs.append({"parcel": {"id": parcel_id}, "bytes": size})
        return {"kind": "answer", "outputs": outputs}, [answer["reply"]]
