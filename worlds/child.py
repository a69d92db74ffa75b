"""A game in a child process: under an interpreter of its own, with a deadline on every call."""

import json
import os
import queue
import subprocess
import sys
import tempfile
import threading
import weakref
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import psutil

from omnijarvis.worlds import child_keeper, child_server
from omnijarvis.worlds.world import WorldCrashError

_LOG_TAIL_BYTES = 600


class ChildGame:
    """Calls the methods of `Game(**options)` in `script`, each of which returns (JSON, bytes).

    The game starts at the first call, in a temporary folder. An exception, an exit or a missed
    deadline ends it with all that it started and raises WorldCrashError; the next call starts it
    anew. Nothing outlives this process, however that ends.
    """

    def __init__(self, name: str, python: Path, script: Path, **options: Any) -> None:
        self.name = name
        server = [str(python), "-I", "-u", child_server.__file__]
        self._command = [*server, str(script), json.dumps(options)]
        self._run: _Run | None = None

    def call(self, method: str, timeout: float, **arguments: Any) -> tuple[Any, bytes]:
        self._run = run = self._run or _Run(self._command)
        try:
            reply = run.exchange({"method": method, "arguments": arguments}, timeout)
            if reply and "value" in reply[0]:
                return reply[0]["value"], reply[1]
            cause = f"failed ({reply[0]['error']})" if reply else f"exited ({run.last_words()})"
        except queue.Empty:
            cause = f"gave no answer for {timeout:g} s"
        except BaseException:  # Ctrl-C: the answer still to come would be taken for the next one
            self.close()
            raise
        self.close()
        raise WorldCrashError(f"During {method}, {self.name} {cause}.")

    def close(self) -> None:
        run, self._run = self._run, None
        if run:
            run.stop()


class _Run:
    """One life of the child process."""

    def __init__(self, command: list[str]) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        process = subprocess.Popen(
            [sys.executable, "-P", child_keeper.__file__, str(os.getpid()), *command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            start_new_session=True,  # Ctrl-C is ours to handle
        )
        self.stop = weakref.finalize(self, _stop, process, self._log)
        assert process.stdin and process.stdout
        self._requests = process.stdin
        self._replies: queue.SimpleQueue = queue.SimpleQueue()
        # A thread, because pipes take no time-out on Windows.
        threading.Thread(target=_read, args=(process.stdout, self._replies), daemon=True).start()

    def exchange(self, request: dict[str, Any], timeout: float) -> tuple[dict, bytes] | None:
        with suppress(OSError):  # a child that has gone is noticed by the reader
            child_server.send(self._requests, request)
        return self._replies.get(timeout=timeout)

    def last_words(self) -> str:
        self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - _LOG_TAIL_BYTES))
        lines = self._log.read().decode(errors="replace").strip().splitlines()
        return f"its last line was {lines[-1]!r}" if lines else "it printed nothing"


def _read(pipe: IO[bytes], replies: queue.SimpleQueue) -> None:
    with pipe, suppress(ValueError):
        while reply := child_server.receive(pipe):
            replies.put(reply)
    replies.put(None)


def _stop(keeper: subprocess.Popen, log: IO[bytes]) -> None:
    assert keeper.stdin
    if os.name == "nt":  # there, terminating the keeper would give it no time to clear up
        with suppress(psutil.NoSuchProcess):
            child_keeper.end(psutil.Process(keeper.pid).children(recursive=True))
    keeper.terminate()
    keeper.wait()
    with suppress(OSError):
        keeper.stdin.close()
    log.close()
