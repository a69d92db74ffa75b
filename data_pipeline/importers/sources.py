"""Telling what the user's files, folders and indexes hold, and making a job of each recording."""

import json
import re
import tempfile
from collections import defaultdict
from pathlib import Path, PurePosixPath

from omnijarvis.configs.errors import UserError
from omnijarvis.configs.files import fingerprint
from omnijarvis.data_pipeline.importers import (
    contractor,
    crafter_npz,
    lerobot,
    minestudio,
    table,
    video,
    video_table,
)
from omnijarvis.data_pipeline.importers.contractor import Segment
from omnijarvis.data_pipeline.importers.download import download
from omnijarvis.data_pipeline.importers.job import File, Job, Report, reading
from omnijarvis.data_pipeline.importers.joining import STEM
from omnijarvis.data_pipeline.store import MANIFEST
from omnijarvis.worlds.world import WorldSpec

MAX_INDEX_BYTES = 64 << 20
_WEB = ("http://", "https://")
_HALVES = (*video.SUFFIXES, *table.SUFFIXES)


class Sources:
    """Gathers recordings. What cannot be one goes into the `report`."""

    def __init__(self, spec: WorldSpec | None, camera: str | None, report: Report) -> None:
        self._spec, self._camera, self._report = spec, camera, report
        self._segments: list[Segment] = []
        self._jobs: list[Job] = []
        self._halves: dict[tuple[Path, str], set[Path]] = defaultdict(set)
        self._named: set[Path] = set()  # halves that the user gave by name
        self._listed: dict[Path, dict[str, list[Path]]] = {}
        self._seen: set[Path] = set()

    def add(self, source: str) -> None:
        with self._report.guard(source), reading("It"):
            path = Path(source).absolute()
            if source.startswith(_WEB):
                with tempfile.TemporaryDirectory() as scratch:
                    download(source, Path(scratch, "data"), MAX_INDEX_BYTES, lambda steps: None)
                    self._index(Path(scratch, "data"), local=False)
            elif path.is_dir():
                if not self._folder(path):
                    raise UserError("It holds no recordings.")
            elif not path.is_file():
                raise UserError("There is no such file or folder.")
            elif path.suffix.lower() == ".json":
                self._index(path, local=True)
            elif not self._file(path):
                raise UserError(
                    "It is not a video, a table, an .npz or an index. Give a dataset by its folder."
                )
            elif path.suffix.lower() in _HALVES:
                self._named.add(path)
                for other in self._siblings(path):
                    self._file(other)

    def jobs(self, limit: int | None) -> list[Job]:
        """The jobs for the first `limit` recordings."""
        pairs = self._pair()
        segments = sorted(set(self._segments), key=lambda s: (s.stem, str(s.video)))[:limit]
        room = None if limit is None else limit - len(segments)
        others = self._jobs + video_table.jobs(pairs, self._spec, self._report)
        return contractor.jobs(segments) + others[:room]

    def _first_visit(self, path: Path) -> bool:
        fresh = path.resolve() not in self._seen
        self._seen.add(path.resolve())
        return fresh

    def _folder(self, folder: Path) -> bool:
        """Whether it holds anything."""
        if not self._first_visit(folder):
            return True
        if (folder / MANIFEST).exists() and (folder / "episodes").exists():
            return False  # one of our own, perhaps the one being written
        with self._report.guard(folder), reading("The folder"):
            if lerobot.is_dataset(folder):
                found = lerobot.jobs(folder, self._spec, self._camera)
            elif minestudio.is_dataset(folder):
                found = minestudio.jobs(folder, self._report)
            else:
                entries = sorted(e for e in folder.iterdir() if not e.name.startswith("."))
                held = [self._folder(e) if e.is_dir() else self._file(e) for e in entries]
                return any(held)
            if not found:
                raise UserError("It holds no episodes that can be read.")
            self._jobs += found
        return True

    def _file(self, path: Path) -> bool:
        suffix = path.suffix.lower()
        if suffix in _HALVES:
            self._halves[path.parent.resolve(), path.stem.casefold()].add(path)
        elif suffix == ".npz" and self._first_visit(path):
            self._jobs.append(crafter_npz.job(path))
        return suffix in (*_HALVES, ".npz")

    def _siblings(self, path: Path) -> list[Path]:
        if path.parent not in self._listed:  # once, as a shell may name thousands in one folder
            self._listed[path.parent] = defaultdict(list)
            for other in path.parent.iterdir():
                if other.suffix.lower() in _HALVES:
                    self._listed[path.parent][other.stem.casefold()].append(other)
        return self._listed[path.parent][path.stem.casefold()]

    def _index(self, path: Path, local: bool) -> None:
        refusal = UserError('It is not an index: JSON with a "basedir" and a list of "relpaths".')
        try:
            index = json.loads(path.read_bytes()) if path.stat().st_size < MAX_INDEX_BYTES else {}
            base = index["basedir"].rstrip("/")
            entries = [PurePosixPath(entry.strip("/")) for entry in index["relpaths"]]
        except (ValueError, LookupError, TypeError, AttributeError):
            raise refusal from None
        if not entries or isinstance(index["relpaths"], str):
            raise refusal
        if not (local or base.startswith(_WEB)):
            raise UserError("A downloaded index may not point to files on this machine.")
        for entry in entries:
            stem = re.sub(r"\.(mp4|jsonl)$", "", str(entry))
            if ".." in entry.parts:
                self._report.fail(entry, "It leads out of the index's base, which is refused.")
                continue
            files: list[File] = [f"{base}/{stem}{suffix}" for suffix in (".jsonl", ".mp4")]
            if not base.startswith(_WEB):
                files = [path.parent / file for file in files]
            version = _version(PurePosixPath(base, entry).parent.name)
            self._segments.append(Segment(PurePosixPath(stem).name, files[0], files[1], version))

    def _pair(self) -> list[tuple[Path, Path]]:
        """Match videos with tables; contractor pairs become segments, and the rest are returned."""
        pairs, lone = [], []
        recorders = {path.parent for path in self._seen if path.suffix.lower() == ".npz"}
        for (folder, _), paths in sorted(self._halves.items()):
            unique = sorted({path.name: path for path in paths}.values())
            videos = [path for path in unique if path.suffix.lower() in video.SUFFIXES]
            tables = [path for path in unique if path not in videos]
            videos, tables = ([p for p in ps if p in self._named] or ps for ps in (videos, tables))
            if len(videos) == len(tables) == 1:
                pairs.append((videos[0], tables[0]))
            elif videos and tables:
                names = ", ".join(path.name for path in videos + tables)
                self._report.fail(videos[0], f"There are {names}. Name the two that belong.")
            # Crafter's recorder leaves videos and statistics beside its .npz files.
            elif folder not in recorders or STEM.fullmatch(unique[0].stem):
                lone += videos + tables
        # Two files given by name are a pair, whatever they are called.
        films = [path for path in lone if path.suffix.lower() in video.SUFFIXES]
        named = set(lone) == self._named and not any(STEM.fullmatch(p.stem) for p in lone)
        if named and len(lone) == 2 and len(films) == 1:
            pairs.append((films[0], lone[lone[0] == films[0]]))
            lone = []
        for path in lone:
            wanted = "log or table of actions" if path in films else "video"
            self._report.fail(path, f"Its {wanted} is missing. Put it beside it, under this name.")
        tabled = []
        for film, log in pairs:
            if _is_contractor_log(log):
                stem = film.stem if STEM.fullmatch(film.stem) else _unique_stem(log)
                self._segments.append(Segment(stem, log, film, _version(film.parent.name)))
            else:
                tabled.append((film, log))
        return tabled


def _version(folder: str) -> str | None:
    """The recorder's version is the name of the folder that the recording is published in."""
    return folder if re.fullmatch(r"\d+\.\d+", folder) else None


def _head(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            return file.read(1 << 16).lstrip()
    except OSError:
        return ""  # its job will say why


def _is_contractor_log(path: Path) -> bool:
    if path.suffix.lower() != ".jsonl":
        return False
    return bool(STEM.fullmatch(path.stem) or re.search(r'"newButtons"|"dwheel"', _head(path)))


def _unique_stem(log: Path) -> str:
    """A renamed recording may share its name with another, but not its first line."""
    return f"{log.stem}-{fingerprint(_head(log).partition(chr(10))[0].strip())[:8]}"
