"""Messages on a socket, as frames.ts writes them: a length, a JSON header that lists sizes, and those buffers."""

from __future__ import annotations

import asyncio
import json
import socket
from collections.abc import Mapping, Sequence
from typing import TypedDict

LENGTH_BYTES = 4


class Failure(TypedDict):
    """A QuoinError as data."""

    code: str
    message: str


class Header(TypedDict, total=False):
    kind: str
    id: int
    node: int
    parcels: list[int]
    sizes: list[int]
    failure: Failure
    version: str


class Link:
    """One end of a socket. Buffers go to and from the kernel with no copy in between."""

    def __init__(self, connection: socket.socket) -> None:
        connection.setblocking(False)
        self._connection = connection
        self._sending = asyncio.Lock()

    async def send(self, header: Mapping[str, object], buffers: Sequence[bytes | memoryview] = ()) -> None:
        text = json.dumps({**header, "sizes": [len(buffer) for buffer in buffers]}).encode()
        async with self._sending:
            for part in (len(text).to_bytes(LENGTH_BYTES, "little") + text, *buffers):
                await asyncio.get_running_loop().sock_sendall(self._connection, part)

    async def receive(self) -> tuple[Header, list[bytearray]]:
        """Raises ConnectionError when the other end has gone."""
        length = int.from_bytes(await self._read(LENGTH_BYTES), "little")
        header: Header = json.loads(await self._read(length))
        return header, [await self._read(size) for size in header["sizes"]]

    async def _read(self, size: int) -> bytearray:
        buffer = bytearray(size)
        rest = memoryview(buffer)
        while rest:
            count = await asyncio.get_running_loop().sock_recv_into(self._connection, rest)
            if count == 0:
                raise ConnectionResetError
            rest = rest[count:]
        return buffer
