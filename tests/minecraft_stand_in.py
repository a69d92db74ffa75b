"""A stand-in for the Java game, which speaks its socket protocol to a real client on loopback.

The frame's top row is white and the rest has the colour (seed, steps, 7). Attacking fells a log.
A pitch from FAULTS makes something go wrong. All that the client sends is logged as JSON lines.
"""

import json
import os
import re
import shlex
import socketserver
import struct
import sys
import time
from pathlib import Path

FAULTS = {"die": 101.0, "disconnect": 102.0, "hang": 103.0}


def install(folder, monkeypatch):
    """Make MineStudio start the stand-in in place of the game. Returns the path of its log."""
    jar = folder / "game/engine/build/libs/mcprec-6.13.jar"
    jar.parent.mkdir(parents=True)
    jar.touch()
    log = folder / "received.jsonl"
    command = shlex.join([sys.executable, "-I", __file__, str(log)])
    for name in ("xvfb-run", "java"):
        (folder / name).write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        (folder / name).chmod(0o755)
    monkeypatch.setenv("MINESTUDIO_DIR", str(folder / "game"))
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)
    return log


def received(log, kind):
    records = map(json.loads, log.read_text().splitlines())
    return [record[kind] for record in records if kind in record]


class Connection(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def read(self):
        size = self.rfile.read(4)
        return self.rfile.read(struct.unpack("!I", size)[0]).decode() if size else None

    def reply(self, *messages):
        self.wfile.write(b"".join(struct.pack("!I", len(data)) + data for data in messages))

    def handle(self):
        while message := self.read():
            if message.startswith(("<Quit", "<Exit")):
                self.reply(struct.pack("!I", 1))
            elif message.startswith("<MissionInit"):
                self.begin(message, int(self.read().split(":")[5]))
                self.reply(struct.pack("!I", 1))
            elif message.startswith("<Peek"):
                self.reply(self.frame(), self.state(), b"\0")
            elif message.startswith("<StepClient") and not self.step(message):
                return

    def begin(self, mission, seed):
        note(seed=seed)
        self.seed, self.steps, self.logs = seed, 0, 0
        self.size = [int(re.search(f"<{side}>(.*?)<", mission)[1]) for side in ("Width", "Height")]
        self.stacks = re.findall(r'<InventoryObject [^>]*type="(\w+)" quantity="(\d+)"', mission)

    def step(self, message):
        lines = re.sub("<.*?>", "", message).splitlines()
        action = dict(line.split(" ", 1) for line in lines)
        note(action=action)
        pitch = float(action["camera"].split()[0])
        if pitch == FAULTS["disconnect"]:
            return False
        if pitch == FAULTS["hang"]:
            time.sleep(600)
        self.steps += 1
        self.logs += int(action["attack"])
        self.reply(self.frame(), struct.pack("!dbb", 0, pitch == FAULTS["die"], 1), self.state())
        return True

    def frame(self):
        width, height = self.size
        colour = bytes([self.seed % 256, self.steps % 256, 7])
        return colour * width * (height - 1) + b"\xff" * 3 * width  # bottom row first

    def state(self):
        stacks = [*self.stacks, *[("oak_log", 1)] * min(self.logs, 20)]
        stacks += [("air", 0)] * (36 - len(stacks))
        state = dict.fromkeys(("xpos", "ypos", "zpos", "pitch", "yaw"), 0.0)
        state["inventory"] = [
            {"slot_id": slot, "type": item, "quantity": int(count)}
            for slot, (item, count) in enumerate(stacks)
        ]
        state["mine_block"] = {"oak_log": self.logs, "dirt": 5}  # totals need not start at 0
        state["pickup"] = {"oak_log": self.logs}
        state["custom"] = {"play_one_minute": self.steps}
        return json.dumps({**state, "isGuiOpen": False, "life_stats": {}}).encode()


def note(**record):
    with Path(sys.argv[1]).open("a") as log:
        log.write(json.dumps(record) + "\n")


if __name__ == "__main__":
    note(pid=os.getpid())
    port = int(sys.argv[-1].removeprefix("--envPort="))
    socketserver.ThreadingTCPServer.allow_reuse_address = True
    with socketserver.ThreadingTCPServer(("127.0.0.1", port), Connection) as server:
        print("CLIENT enter state: DORMANT", flush=True)
        server.serve_forever()
