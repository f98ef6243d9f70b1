"""The process between a Quoin client and Ray. It speaks on descriptor 3, since Ray prints, and ends when that closes.

The client has set the environment, and given this process a group of its own, which holds all that it starts.
"""

from __future__ import annotations

import asyncio
import json
import os
import select
import shutil
import signal
import site
import socket
import sys
import threading
import traceback
from typing import NoReturn

# These two load on an old Python and without Ray, so that the user can be told.
from frames import Link
from settings import Settings, SetupError

CLIENT_DESCRIPTOR = 3
RAY_SERIES = (2, 54)


def move_home(folder: str) -> None:
    """Keeps Ray out of the user's home. Without this file, it would ask the cloud's metadata address where it runs."""
    os.environ.update(PYTHONUSERBASE=site.getuserbase(), HOME=folder)
    with open(os.path.join(folder, "ray_bootstrap_config.yaml"), "w") as config:
        config.write("{}")


def check_ray(*, allow_later: bool) -> None:
    """A local cluster uses Ray's private parts, and knows what this one series would send out."""
    series = ".".join(map(str, RAY_SERIES))
    advice = (
        f'Run `{sys.executable} -m pip install "ray=={series}.*"`, which needs Python 3.10 or later, '
        "or name another Python in the option python or in QUOIN_PYTHON."
    )
    try:
        import ray
    except ImportError as error:
        raise SetupError(f"A cluster needs Ray, which {sys.executable} cannot import ({error}). {advice}") from None
    found = tuple(int(part) for part in ray.__version__.split(".")[:2])
    if found < RAY_SERIES or (found > RAY_SERIES and not allow_later):
        raise SetupError(f"A cluster needs Ray {series}, and {sys.executable} has {ray.__version__}. {advice}")


async def serve(client: Link, settings: Settings) -> str:
    """Returns why the cluster was lost."""
    address = settings["address"]
    if address is None:
        move_home(settings["folder"])
    check_ray(allow_later=address is not None)
    from local import LocalRay
    from relay import Relay
    from running import RunningRay

    cluster = LocalRay(settings["folder"], settings["nodes"]) if address is None else RunningRay(address)
    relay = Relay(client, settings["program"], cluster.placements())
    tasks = asyncio.create_task(relay.serve()), asyncio.create_task(cluster.watch())
    done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    return done.pop().result()


def end(folder: str) -> NoReturn:
    """Nothing in Ray is worth saving, so it is not asked to stop. A hang-up ends all of the group but this process."""
    os.killpg(0, signal.SIGHUP)
    shutil.rmtree(folder, ignore_errors=True)
    os.killpg(0, signal.SIGKILL)
    raise SystemExit


def end_with_client(folder: str) -> None:
    """Runs on a thread of its own, since Ray can block the main one for long."""
    hang_up = select.poll()
    hang_up.register(CLIENT_DESCRIPTOR, select.POLLHUP)
    hang_up.poll()
    end(folder)


async def main(settings: Settings) -> None:
    signal.signal(signal.SIGHUP, lambda *_: None)
    os.set_inheritable(CLIENT_DESCRIPTOR, False)
    threading.Thread(target=end_with_client, args=[settings["folder"]], daemon=True).start()
    client = Link(socket.socket(fileno=CLIENT_DESCRIPTOR))
    try:
        try:
            reason = await serve(client, settings)
        except SetupError as error:
            reason = str(error)
        except Exception:
            reason = f"Ray failed.\n{traceback.format_exc()}"
        await client.send({"kind": "ended", "message": reason})
    finally:
        end(settings["folder"])


if __name__ == "__main__":
    asyncio.run(main(json.loads(sys.argv[1])))
