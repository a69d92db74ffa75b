"""Fetching recordings into a bounded cache, resuming where a transfer broke off."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import httpx2

from omnijarvis.configs.errors import UserError
from omnijarvis.configs.files import fingerprint

RETRIES = 4
FIRST_WAIT = 0.5  # seconds; it doubles
_unreachable_until: dict[str, float] = {}  # by host, so that 17,000 entries do not each wait


@cache
def _http() -> httpx2.Client:
    # Ranges count the bytes as stored, so the body must not be compressed on the way.
    return httpx2.Client(headers={"Accept-Encoding": "identity"}, follow_redirects=True, timeout=30)


def size_of(file: Path | str) -> int | None:
    """The size in bytes of a local or remote file, if it can be had."""
    try:
        if isinstance(file, Path):
            return file.stat().st_size
        return int(_http().head(file).raise_for_status().headers["Content-Length"])
    except (OSError, httpx2.HTTPError, httpx2.InvalidURL, KeyError, ValueError):
        return None


@dataclass(frozen=True)
class Downloads:
    """Half of `limit` is shared by the workers; the rest keeps broken-off transfers."""

    folder: Path
    limit: int  # bytes
    workers: int = 1

    @contextmanager
    def fetch(
        self, files: Sequence[Path | str], tick: Callable[[int], None]
    ) -> Iterator[list[Path]]:
        """Yield a local path for each file. What was downloaded is deleted after use."""
        room, paths = self.limit // 2 // self.workers, []
        with ExitStack() as cleanup:
            for file in files:
                if isinstance(file, Path):
                    paths.append(file)
                    continue
                path = self.folder / fingerprint(file) / "data"
                try:
                    download(file, path, room, tick)
                except UserError:
                    if not path.exists() or self._used() > self.limit // 2:
                        _discard(path.parent)
                    raise
                cleanup.callback(_discard, path.parent)
                room -= path.stat().st_size
                paths.append(path)
            yield paths

    def trim(self) -> None:
        """Bring what earlier runs left within bounds. Call it while no worker runs."""
        for entry in sorted(self.folder.glob("*"), key=lambda entry: entry.stat().st_mtime):
            if self._used() <= self.limit // 2:
                break
            _discard(entry)

    def _used(self) -> int:
        return sum(size_of(file) or 0 for file in self.folder.glob("*/data"))


def _discard(entry: Path) -> None:
    for name in ("data", "version"):
        (entry / name).unlink(missing_ok=True)
    entry.rmdir()


def download(url: str, path: Path, room: int, tick: Callable[[int], None]) -> None:
    """Complete the file at `path`. Only attempts that gain nothing count as retries."""
    path.parent.mkdir(parents=True, exist_ok=True)
    host, name = url.split("/")[2], url.rpartition("/")[2]
    if time.monotonic() < _unreachable_until.get(host, 0):
        raise UserError(f"{host} cannot be reached. Check the connection and run this again.")
    fruitless, most = 0, size_of(path) or 0
    while True:
        try:
            return _transfer(url, path, room, tick)
        except (httpx2.InvalidURL, httpx2.HTTPError) as error:
            fault = error
        status = fault.response.status_code if isinstance(fault, httpx2.HTTPStatusError) else None
        if status and status < 500 and status not in (408, 416, 429):
            raise UserError(f"The server does not give {name} (HTTP {status}).")
        have = size_of(path) or 0
        fruitless, most = (0, have) if have > most else (fruitless + 1, most)
        if fruitless > RETRIES:
            if isinstance(fault, httpx2.ConnectError | httpx2.ConnectTimeout):
                _unreachable_until[host] = time.monotonic() + 60
            cause = f"HTTP {status}" if status else str(fault)
            raise UserError(f"{name} could not be downloaded ({cause}). Run this again to resume.")
        tick(0)
        time.sleep(FIRST_WAIT * 2 ** (fruitless - 1))


def _transfer(url: str, path: Path, room: int, tick: Callable[[int], None]) -> None:
    version, headers = path.with_name("version"), {}
    if have := size_of(path):
        headers["Range"] = f"bytes={have}-"
        if version.exists() and (known := version.read_text(encoding="utf-8")):
            headers["If-Range"] = known  # a file that has changed since is sent whole
    with _http().stream("GET", url, headers=headers) as response:
        if response.status_code == 416:  # what we hold is no prefix of it
            path.unlink()
        response.raise_for_status()
        known = response.headers.get("ETag") or response.headers.get("Last-Modified", "")
        version.write_text(known, encoding="utf-8")
        with path.open("ab" if response.status_code == 206 else "wb") as file:
            for piece in response.iter_bytes():
                if file.tell() + len(piece) > room:
                    raise UserError("It does not fit in the download cache. Raise --cache-gb.")
                file.write(piece)
                tick(0)
