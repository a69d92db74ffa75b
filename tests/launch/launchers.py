"""Starting real ranks on the loopback interface."""

import os
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="DeepSpeed runs on Linux")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def started(*command):
    """A launcher in a process group of its own, none of which outlives the block."""
    environment = {
        "OMP_NUM_THREADS": "1",
        "CUDA_VISIBLE_DEVICES": "",
        "DS_ACCELERATOR": "cpu",
        "GLOO_SOCKET_IFNAME": "lo",
        "OMNIJARVIS_ENV": sys.prefix,
    }
    with subprocess.Popen(
        list(map(str, command)),
        cwd=ROOT,
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            yield process
        finally:
            process.terminate()  # torchrun's ranks have groups of their own, and it ends them
            with suppress(subprocess.TimeoutExpired):
                process.wait(40)
            with suppress(ProcessLookupError):
                os.killpg(process.pid, 9)


def launch(*command):
    """The exit status and the output."""
    with started(*command) as process:
        output, _ = process.communicate(timeout=600)
        return process.returncode, output


def torchrun():
    address = ["--master-addr", "127.0.0.1", "--master-port", free_port()]
    return [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", 2, *address]


def accelerate_launch():
    address = ["--main_process_ip", "127.0.0.1", "--main_process_port", free_port()]
    module = "accelerate.commands.launch"
    return [sys.executable, "-m", module, "--multi_gpu", "--num_processes", 2, *address]


def deepspeed_sh():
    return [ROOT / "launch/deepspeed.sh", "--num_accelerators", 2, "--master_port", free_port()]
