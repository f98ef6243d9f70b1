"""What the client tells the bridge when it starts it."""

from __future__ import annotations

from typing import TypedDict


class Program(TypedDict):
    """The client's own Node and Quoin. A node runs the same files if it has them."""

    node: str
    script: str
    argument: str
    version: str


class Settings(TypedDict):
    folder: str
    program: Program
    # A running cluster has an address, and a local one a number of nodes.
    address: str | None
    nodes: int


class SetupError(Exception):
    """Something that the user must mend. The message says how."""
