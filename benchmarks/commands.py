"""Each command, from start to exit, at a usual size and at ten times that.

The peer is ten runs of the small size, so a ratio below 1 means that time grows faster than the
job. Training uses the `smoke` models, which leaves the cost of reading the data.
"""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from typing import Any

from benchmarks.harness import row

# The usual size, and the command, in which {n} is the size and {k} is 1 or 10.
COMMANDS = {
    "collect, episodes": (30, "collect crafter --episodes {n} --out data{k}"),
    "info, episodes": (30, "info data{k}"),
    "annotate, episodes": (30, "annotate data{k}"),
    "tokenize, episodes": (30, "tokenize data{k} --agent crafter"),
    "view, steps": (20, "view data{k} --episode 1 --steps {n} --out film{k}.mp4"),
    "view an atlas, episodes": (30, "view crafter --data data{k} --out atlas{k}.html"),
    "train tokenizer, episodes": (30, "train tokenizer smoke --data data{k} --out run{k}"),
    "train vla, episodes": (30, "train vla smoke --data data{k} --out run{k}"),
    "export, episodes": (30, "export run{k} --out agent{k}"),
    "play, steps": (15, "play 'collect wood' --steps {n}"),
    "eval, episodes": (3, "eval atomic --task wood --episodes {n} --out eval{k}"),
    "qa, questions": (20, "qa --limit {n} --out qa{k}"),
}
SIZELESS = {
    "play to its first action": "play 'collect wood' --steps 1",
    "ask": "ask 'How do I make a torch?'",
    "doctor": "doctor",
}


def run() -> list[dict[str, Any]]:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name, (size, line) in COMMANDS.items():
            small, large = (_measure(line.format(n=k * size, k=k), folder) for k in (1, 10))
            details = {"size": size, "small": small[0], "megabytes": [small[1], large[1]]}
            rows.append(row(name, large[0], 10 * small[0], **details))
        for name, line in SIZELESS.items():
            seconds, megabytes = _measure(line, folder)
            rows.append(row(name, seconds, 10, peer_is="a limit", megabytes=megabytes))
    return rows


def _measure(line: str, folder: str) -> tuple[float, int]:
    """Seconds, and the peak memory of the largest process as Linux counts it."""
    command, start = [sys.executable, "-m", "omnijarvis", *shlex.split(line)], time.perf_counter()
    with subprocess.Popen(command, cwd=folder, stdout=sys.stderr) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise AssertionError(f"`omnijarvis {line}` failed")
    return time.perf_counter() - start, usage.ru_maxrss // 1024
