"""Serve calls to the class `Game` of a script, under that game's own interpreter.

    python child_server.py SCRIPT OPTIONS_AS_JSON

Only the standard library of Python 3.8 may be used here. A message is a line of JSON followed by
as many raw bytes as its "bytes" says. Nothing is pickled, as the two sides' libraries differ.
"""

from __future__ import annotations

import json
import os
import runpy
import sys
from typing import IO, Any

_ERROR_LENGTH = 400


def send(pipe: IO[bytes], message: dict[str, Any], data: bytes = b"") -> None:
    pipe.write(json.dumps({**message, "bytes": len(data)}).encode() + b"\n")
    pipe.write(data)
    pipe.flush()


def receive(pipe: IO[bytes]) -> tuple[dict[str, Any], bytes] | None:
    """The next message, or None if the other side has gone."""
    line = pipe.readline()
    if not line.endswith(b"\n"):
        return None
    message = json.loads(line)
    size = message.pop("bytes")
    data = pipe.read(size)
    return (message, data) if len(data) == size else None


def serve(script: str, options: dict[str, Any]) -> None:
    # Games print and ask questions, so the pipes move to descriptors that they do not know of.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    game = None
    while request := receive(requests):
        call = request[0]
        try:
            game = game or runpy.run_path(script)["Game"](**options)
            value, data = getattr(game, call["method"])(**call["arguments"])
            send(replies, {"value": value}, data)
        except Exception as error:
            # A failed launch carries the game's whole output, whose end says what went wrong.
            text = " ".join(str(error).split())[-_ERROR_LENGTH:]
            send(replies, {"error": f"{type(error).__name__}: {text}"})


if __name__ == "__main__":
    serve(sys.argv[1], json.loads(sys.argv[2]))
