"""A node's outputs, from when Quoin makes them until the client frees them.

Large ones go into Ray's object store, which can spill. Fetching an object from another node's store costs several times
as much as a call does, so small ones stay in the actor, and travel as the result of a call.
"""

import asyncio
from collections.abc import Iterable
from pickle import PickleBuffer
from typing import TypeAlias

import ray

SMALL_BYTES = 1 << 20
MOST_SMALL_BYTES_HELD = 64 << 20

# The call that made a parcel, and its place among that call's outputs. A restarted actor never reuses one.
Key: TypeAlias = tuple[int, int]
# Ray copies a PickleBuffer into its store once, and it is read there in place.
Contents: TypeAlias = "bytes | ray.ObjectRef[PickleBuffer]"


class ParcelLostError(Exception):
    """The node that made a parcel has been restarted since."""


class Parcels:
    def __init__(self) -> None:
        self._contents: dict[Key, Contents] = {}
        self._small_bytes = 0

    async def keep(self, call: int, buffers: list[bytearray]) -> None:
        """Keeps all of them or none."""
        try:
            for place, buffer in enumerate(buffers):
                if len(buffer) <= SMALL_BYTES and self._small_bytes + len(buffer) <= MOST_SMALL_BYTES_HELD:
                    self._contents[call, place] = bytes(buffer)
                    self._small_bytes += len(buffer)
                else:
                    # A full store blocks while it spills.
                    self._contents[call, place] = await asyncio.to_thread(ray.put, PickleBuffer(buffer))
        except Exception:
            self.free((call, place) for place in range(len(buffers)))
            raise

    def find(self, keys: list[Key]) -> list[Contents] | None:
        return [self._contents[key] for key in keys] if all(key in self._contents for key in keys) else None

    def free(self, keys: Iterable[Key]) -> None:
        for key in keys:
            contents = self._contents.pop(key, None)
            if isinstance(contents, bytes):
                self._small_bytes -= len(contents)


async def read(found: list[Contents] | None) -> list[memoryview]:
    if found is None:
        raise ParcelLostError
    # Awaiting a reference only starts its transfer then, so all are started first.
    transfers = [contents if isinstance(contents, bytes) else asyncio.ensure_future(contents) for contents in found]
    await asyncio.gather(*(transfer for transfer in transfers if not isinstance(transfer, bytes)))
    return [memoryview(transfer if isinstance(transfer, bytes) else transfer.result()) for transfer in transfers]
