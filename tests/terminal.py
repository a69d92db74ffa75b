"""A program on a real pseudo-terminal, read through a terminal emulator."""

import fcntl
import os
import pty
import select
import struct
import subprocess
import termios
import time

import pyte


class Terminal:
    def __init__(self, command, rows=36, columns=110, cwd=None):
        self.screen = pyte.Screen(columns, rows)
        self.stream, self.raw = pyte.ByteStream(self.screen), b""
        self.fd, self.far_end = pty.openpty()
        self.resize(rows, columns)
        self.modes = termios.tcgetattr(self.far_end)
        self.process = subprocess.Popen(
            command,
            **dict.fromkeys(("stdin", "stdout", "stderr"), self.far_end),
            cwd=cwd,
            env=os.environ | {"TERM": "xterm-256color", "COLORTERM": "truecolor"},
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self.hang_up()
        os.close(self.far_end)

    @property
    def text(self):
        return "\n".join(self.screen.display)

    def type(self, keys):
        os.write(self.fd, keys.encode())

    def resize(self, rows, columns):
        self.screen.resize(rows, columns)
        fcntl.ioctl(self.fd, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def hang_up(self):
        if self.fd is not None:
            os.close(self.fd)
            self.fd = None

    def read(self, seconds=0.05):
        if select.select([self.fd], [], [], seconds)[0]:
            data = os.read(self.fd, 1 << 16)
            self.raw += data
            self.stream.feed(data)
            return True
        return False

    def wait_for(self, wanted, seconds=120):
        """Read until the screen shows this text, or until this function says so."""
        deadline = time.monotonic() + seconds
        while True:
            while self.read(0.01) and time.monotonic() < deadline:
                pass
            if wanted() if callable(wanted) else wanted in self.text:
                return
            assert time.monotonic() < deadline, f"{wanted!r} never came:\n{self.text}"
            self.read()
