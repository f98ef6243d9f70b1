"""A node's Quoin (serve-actor.ts). When it dies this process exits, so that Ray restarts both."""

import asyncio
import os
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from frames import Header, Link
from settings import Program, SetupError

INSTALL_QUOIN = "Run `npm pack` in the client's Quoin, and `npm install --global quoin-*.tgz` with that file there."
SOCKET_BUFFER_BYTES = 1 << 20

Frame = tuple[Header, list[bytearray]]


def find_command(program: Program) -> list[str]:
    """The client's files where this machine has them, and otherwise `node` and `quoin` on the PATH."""
    node = shutil.which(program["node"]) or shutil.which("node")
    if node is None:
        raise SetupError("it has no Node. Install Node 20.19 or later on the PATH that Ray was started with.")
    script = Path(program["script"])
    command = shutil.which("quoin")
    if command is not None and not script.exists():
        script = Path(command).resolve().parent.parent / script.parent.name / script.name
    if not script.exists():
        raise SetupError(f"it has no Quoin at {program['script']} or on its PATH. {INSTALL_QUOIN}")
    return [node, str(script), program["argument"]]


class QuoinProcess:
    def __init__(self, program: Program) -> None:
        self._version = program["version"]
        self._command = find_command(program)
        self._waiting: dict[int, asyncio.Future[Frame]] = {}
        # The log lasts as long as this process.
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        ours, theirs = socket.socketpair()
        for end in (ours, theirs):
            end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, SOCKET_BUFFER_BYTES)
        with theirs:
            self._child = subprocess.Popen(self._command, stdin=theirs.fileno(), stdout=self._log, stderr=self._log)
        self._link = Link(ours)

    async def greet(self) -> None:
        try:
            hello, _ = await self._link.receive()
        except ConnectionError:
            was_killed = self._child.wait() < 0
            if was_killed:
                os._exit(1)
            self._log.seek(0)
            printed = self._log.read().decode(errors="replace").strip()
            raise SetupError(
                f"`{' '.join(self._command[:2])}` failed. {INSTALL_QUOIN} It printed:\n{printed}"
            ) from None
        if hello["version"] != self._version:
            found = f"{hello['version']} at {self._command[1]}"
            raise SetupError(f"it has Quoin {found}, and the client has {self._version}. {INSTALL_QUOIN}")
        self._reading = asyncio.create_task(self._read_answers())

    async def ask(self, call: int, buffers: Sequence[bytes | memoryview]) -> asyncio.Future[Frame]:
        """Returns before the answer comes, so that the inputs need not be held while Quoin works."""
        answer = self._waiting[call] = asyncio.Future()
        await self._send({"kind": "call", "id": call}, buffers)
        return answer

    async def signal(self, message: bytes) -> None:
        await self._send({"kind": "signal"}, [message])

    async def _send(self, header: Header, buffers: Sequence[bytes | memoryview]) -> None:
        try:
            await self._link.send(header, buffers)
        except ConnectionError:
            os._exit(1)

    async def _read_answers(self) -> None:
        try:
            while True:
                self._hand_over(await self._link.receive())
        finally:
            os._exit(1)

    def _hand_over(self, answer: Frame) -> None:
        self._waiting.pop(answer[0]["id"]).set_result(answer)
