"""Run a command, and end all that it started once it, or the process that asked for it, has gone.

    python child_keeper.py OWNER_PID COMMAND...

This is a process of its own because it must still act when the owner is killed outright or the
command hangs. Games detach into sessions of their own, so killing a process group misses them.
"""

import ctypes
import signal
import subprocess
import sys
import time
from collections.abc import Collection
from contextlib import suppress
from tempfile import TemporaryDirectory

import psutil

_POLL_SECONDS = 0.25
_GRACE_SECONDS = 3.0  # an X server that is killed at once leaves its lock file behind
_PR_SET_CHILD_SUBREAPER = 36


def alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return bool(process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    return False


def end(processes: Collection[psutil.Process]) -> None:
    """Ask the processes to end, then kill those that do not."""
    for way in (psutil.Process.terminate, psutil.Process.kill):
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                way(process)
        deadline = time.monotonic() + _GRACE_SECONDS
        while any(map(alive, processes)) and time.monotonic() < deadline:
            time.sleep(0.02)


def keep(owner: psutil.Process, command: list[str]) -> None:
    me, stopped = psutil.Process(), []
    if sys.platform == "linux":  # orphans become our children; elsewhere, polling finds them first
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopped.append(True))

    def living(known: Collection[psutil.Process]) -> set[psutil.Process]:
        return set(filter(alive, {*known, *me.children(recursive=True)}))

    with TemporaryDirectory(prefix="omnijarvis-game-", ignore_cleanup_errors=True) as folder:
        child, started = subprocess.Popen(command, cwd=folder), living(())
        while child.poll() is None and alive(owner) and not stopped:
            time.sleep(_POLL_SECONDS)
            started = living(started)
        while started := living(started):  # again, as a launcher may restart what was just ended
            end(started)
        psutil.wait_procs(me.children(recursive=True), _GRACE_SECONDS)  # collect the dead


if __name__ == "__main__":
    keep(psutil.Process(int(sys.argv[1])), sys.argv[2:])
