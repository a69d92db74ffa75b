"""One Minetest on an X server of its own, a frame at a time. `ChildGame` runs this script."""

import json
import math
import mmap
import os
import secrets
import select
import shutil
import socket
import struct
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Any

from Xlib import XK, X, display
from Xlib.ext import xtest

HERE = Path(__file__).parent
MODS = ("default", "sfinv")  # of Minetest Game: its blocks, tools and recipes, and its inventory
MOUSE_BUTTONS = {"attack": 1, "use": 3}
SETTINGS = {
    **{"bind_address": "127.0.0.1", "enable_ipv6": "false", "enable_sound": "false"},
    # No sleeping between frames, and the client reports its pose in each.
    **{"fps_max": 1000, "fps_max_unfocused": 1000, "dedicated_server_step": 0.01},
    **{"enable_shaders": "false", "enable_clouds": "false", "enable_particles": "false"},
    **{"enable_minimap": "false", "leaves_style": "opaque", "smooth_lighting": "false"},
    **{"view_bobbing_amount": 0, "fall_bobbing_amount": 0, "arm_inertia": "false"},
    **{"hud_scaling": 0.5, "display_density_factor": 0.5, "gui_scaling": 2},
    **{
        "font_size": 7,
        "display_gamma": 2.2,
        "selectionbox_width": 2,
        "selectionbox_color": "(0,255,255)",
    },
    **{"time_speed": 0, "world_start_time": 12000, "enable_damage": "false", "autojump": "true"},
    **{
        "mg_name": "singlenode",
        "static_spawnpoint": "24, 12, 24",
        "max_block_generate_distance": 1,
    },
    **{"max_block_send_distance": 4, "server_map_save_interval": 10**6, "abm_interval": 10**6},
    **{"nodetimer_interval": 10**6, "server_unload_unused_data_timeout": 10**6},
}


class Game:
    """It works in the current folder, and leaves its processes for `ChildGame` to end."""

    def __init__(
        self, binary: str, mods: str, side: int, view: int, fov: float, degrees_a_pixel: float
    ) -> None:
        self.side, self.held, self.unread = side, set[str](), b""
        self._start_screen()
        # A square window widens the view by this much, and the mouse's speed follows the view.
        widening = math.sqrt(1.6)
        speed = math.tan(math.radians(fov / 2)) / math.tan(math.radians(36))
        settings = SETTINGS | {"screen_w": side, "screen_h": side, "viewing_range": view}
        settings |= {"fov": fov / widening, "mouse_sensitivity": degrees_a_pixel / speed}
        Path("game.conf").write_text("".join(f"{k} = {v}\n" for k, v in settings.items()))
        self._make_world(Path(mods))
        self._start_game(binary)

    def step(
        self, keys: list[str], taps: list[str], mouse: list[int], request: Any = None
    ) -> tuple[dict[str, Any], bytes]:
        """Hold `keys`, press and release `taps`, move the mouse. The frame is in BGRX."""
        if request:
            self.requests.write(json.dumps(request).encode() + b"\n")
        for key in sorted(self.held - set(keys)):
            self._press(key, False)
        for key in sorted(set(keys) - self.held):
            self._press(key, True)
        for key in taps:
            self._press(key, True)
            self._press(key, False)
        if any(mouse):
            xtest.fake_input(self.x, X.MotionNotify, detail=True, x=mouse[0], y=mouse[1])
        self.held = set(keys)
        pointer = self.x.screen().root.query_pointer()  # which also waits for the input to be in
        self._draw()
        states = self._states(None)
        state = states[-1] | {
            key: [x for s in states for x in s[key]] for key in ("events", "changes")
        }
        state["pointer"] = pointer.root_x, pointer.root_y
        return state, self.screen[self.pixels : self.pixels + 4 * self.side**2]

    def _press(self, key: str, down: bool) -> None:
        if key in MOUSE_BUTTONS:
            xtest.fake_input(self.x, X.ButtonPress if down else X.ButtonRelease, MOUSE_BUTTONS[key])
        else:
            code = self.x.keysym_to_keycode(XK.string_to_keysym(key))
            xtest.fake_input(self.x, X.KeyPress if down else X.KeyRelease, code)

    def _start_screen(self) -> None:
        cookie, authority = secrets.token_bytes(16), Path("Xauthority").resolve()

        def admit(number: str) -> None:  # without a cookie, any local user could send keys
            fields = (socket.gethostname().encode(), number.encode(), b"MIT-MAGIC-COOKIE-1", cookie)
            entry = b"".join(struct.pack(">H", len(field)) + field for field in fields)
            authority.write_bytes(struct.pack(">H", 256) + entry)

        admit("")
        reading, writing = os.pipe()
        command = ["Xvfb", "-displayfd", str(writing), "-nolisten", "tcp", "-auth", str(authority)]
        command += ["-r", "-screen", "0", f"{self.side}x{self.side}x24", "-fbdir", "."]
        subprocess.Popen(command, pass_fds=[writing])  # -r: keys do not repeat
        os.close(writing)
        with os.fdopen(reading) as pipe:
            number = pipe.readline().strip()
        admit(number)
        os.environ.update(DISPLAY=f":{number}", XAUTHORITY=str(authority))
        self.x = display.Display()
        font = self.x.open_font("cursor")
        arrow = font.create_glyph_cursor(font, 68, 69, (65535,) * 3, (0,) * 3)
        self.x.screen().root.change_attributes(cursor=arrow)
        with Path("Xvfb_screen0").open("rb") as file:
            self.screen = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
        header = struct.unpack_from(">20I", self.screen)  # XWD: a header, colours, then pixels
        self.pixels = header[0] + 12 * header[19]

    def _make_world(self, mods: Path) -> None:
        game = Path("world/game")
        (game / "mods/driver").mkdir(parents=True)
        (game / "game.conf").write_text("title = Minetest Game\n")
        for mod in MODS:
            (game / "mods" / mod).symlink_to(mods / mod)
        shutil.copyfile(HERE / "mod.lua", game / "mods/driver/init.lua")
        (game / "mods/driver/mod.conf").write_text(f"name = driver\ndepends = {', '.join(MODS)}\n")
        stores = "".join(f"{kind}backend = sqlite3\n" for kind in ("", "auth_", "mod_storage_"))
        Path("world/world.mt").write_text(f"gameid = minetest\nplayer_backend = dummy\n{stores}")
        self.requests = Path("world/requests.jsonl").open("ab", buffering=0)  # noqa: SIM115
        os.mkfifo("world/state.fifo")
        self.reports = os.open("world/state.fifo", os.O_RDWR)

    def _start_game(self, binary: str) -> None:
        shim = ["cc", "-O2", "-shared", "-fPIC", "-o", "lockstep.so", HERE / "lockstep.c", "-ldl"]
        subprocess.run(shim, check=True)  # type: ignore[arg-type]
        self.gate, theirs = socket.socketpair()
        environment = os.environ | {
            **{"HOME": str(Path.cwd()), "LANG": "C", "LANGUAGE": "en"},
            **{"LIBGL_ALWAYS_SOFTWARE": "1", "LP_NUM_THREADS": "0"},  # one core for each game
            **{"LD_PRELOAD": "./lockstep.so", "LOCKSTEP_FD": str(theirs.fileno())},
        }
        with theirs:
            command = [
                binary,
                "--go",
                "--world",
                str(Path("world").resolve()),
                "--config",
                "game.conf",
            ]
            subprocess.Popen(command, env=environment, pass_fds=[theirs.fileno()])
        self.gate.recv(1)
        while not self._states(0.01):  # loading screens are frames too
            self._draw()
        window = self.x.screen().root.query_tree().children[-1]
        window.set_input_focus(X.RevertToParent, X.CurrentTime)  # there is no window manager
        self.x.sync()
        for _ in range(10):  # the player joins a little before the game's loop begins
            self._draw()
            self._states(0.05)

    def _draw(self) -> None:
        with suppress(ConnectionError):
            self.gate.send(b"!")
            if self.gate.recv(1):
                return
        raise RuntimeError("The game has exited.")

    def _states(self, patience: float | None) -> list[dict[str, Any]]:
        """The mod's new reports: at least one, unless `patience` seconds pass."""
        while b"\n" not in self.unread:
            ready = select.select([self.reports, self.gate.fileno()], [], [], patience)[0]
            if not ready:
                return []
            if self.reports not in ready:  # a game that is waiting for its turn says nothing
                raise RuntimeError("The game has exited.")
            self.unread += os.read(self.reports, 1 << 20)
        *lines, self.unread = self.unread.split(b"\n")
        return [json.loads(line) for line in lines]
