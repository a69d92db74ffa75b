"""Importing recordings on all cores."""

import multiprocessing
import os
import signal
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

import cv2
from tqdm import tqdm

from omnijarvis.configs.errors import UserError
from omnijarvis.configs.files import sole_writer
from omnijarvis.data_pipeline.importers.download import Downloads, size_of
from omnijarvis.data_pipeline.importers.job import Context, Job, Report
from omnijarvis.data_pipeline.importers.sources import Sources
from omnijarvis.data_pipeline.parallel import cores
from omnijarvis.data_pipeline.store import MANIFEST, open_dataset
from omnijarvis.data_pipeline.writer import DatasetWriter
from omnijarvis.worlds.world import WorldSpec

GB_A_WORKER = 1.0  # of download cache; a segment takes about a quarter of it
SIZES_ASKED = 200  # a dry run asks a server about this many files, and scales up


def import_recordings(
    sources: Sequence[str | PathLike[str]],
    out: str | PathLike[str],
    *,
    spec: WorldSpec | None = None,
    camera: str | None = None,
    limit: int | None = None,
    workers: int | None = None,
    cache_gb: float | None = None,
    dry_run: bool = False,
) -> dict[str, Any]:
    """Add recordings to the dataset at `out`. Bad ones are listed in the result's "failures"."""
    folder, report = Path(out), Report()
    dataset = open_dataset(folder) if (folder / MANIFEST).exists() else None
    if dataset is not None and spec:
        spec.require_same(dataset.spec, f"The dataset {folder}")
    spec = spec if dataset is None else dataset.spec
    found = Sources(spec, camera, report)
    for source in sources:
        found.add(os.fspath(source))
    jobs = found.jobs(limit)
    spec = spec or next((job.spec for job in jobs), None)
    fitting = []
    for job in jobs:
        with report.guard(job.source):
            (spec or job.spec).require_same(job.spec, "It")
            fitting.append(job)

    result: dict[str, Any] = {"world": spec and spec.name}
    result["recordings"] = sum(job.recordings for job in fitting)
    if dry_run:
        return result | _sizes(fitting) | {"failures": report.failures}
    if spec and fitting:
        writer = DatasetWriter(folder, spec)
        with sole_writer(folder / ".importing"):
            _run(fitting, writer, workers or cores(), cache_gb, report)
    for notes in (report.warnings, report.failures):
        notes.sort(key=lambda note: note["source"])
    return result | asdict(report)


def _sizes(jobs: Sequence[Job]) -> dict[str, Any]:
    files = list(dict.fromkeys(file for job in jobs for file in job.files))
    remote = [file for file in files if isinstance(file, str)]
    # An odd stride, as logs and videos alternate.
    asked = remote[:: len(remote) // SIZES_ASKED | 1]
    with ThreadPoolExecutor(16) as pool:
        sizes = [size for size in pool.map(size_of, asked) if size is not None]
    total = sum(sizes) * len(remote) // max(len(sizes), 1)
    return {
        "local_bytes": sum(size_of(file) or 0 for file in files if isinstance(file, Path)),
        "download_bytes": None if remote and not sizes else total,
        "estimated": len(sizes) < len(remote),
    }


def _run(
    jobs: Sequence[Job], writer: DatasetWriter, cores: int, cache_gb: float | None, report: Report
) -> None:
    workers = min(cores, len(jobs))
    if cache_gb and any(isinstance(file, str) for job in jobs for file in job.files):
        workers = min(workers, max(1, int(cache_gb / GB_A_WORKER)))
    limit = int((cache_gb or workers * GB_A_WORKER) * 1e9)
    downloads = Downloads(writer.path / ".importing" / "downloads", limit, workers)
    downloads.trim()
    shards = defaultdict(list)
    for episode in open_dataset(writer.path):
        shards[episode.group].append(episode.path)
    # The longest go first, so that no core is left with one at the end.
    tasks = [
        partial(_work, job, writer, downloads, cores // workers, shards[job.source])
        for job in sorted(jobs, key=lambda job: -job.recordings)
    ]
    with tqdm(total=len(jobs), desc="importing", disable=None, leave=False, miniters=0) as bar:
        steps = 0

        def tick(more: int) -> None:
            nonlocal steps
            steps += more
            bar.set_postfix_str(f"{steps:,} steps", refresh=False)
            bar.update(0)

        for done in _pooled(tasks, workers, tick) if workers > 1 else (t(tick) for t in tasks):
            report.absorb(done)
            bar.update()


def _work(
    job: Job,
    writer: DatasetWriter,
    downloads: Downloads,
    threads: int,
    shards: Sequence[Path],
    tick: Callable[[int], None],
) -> Report:
    context = Context(writer, downloads, tick, min(threads, 8), shards)
    with context.report.guard(job.source):
        job.run(context)
    return context.report


def _pooled(
    tasks: Sequence[Callable[..., Report]], workers: int, tick: Callable[[int], None]
) -> Iterator[Report]:
    spawn = multiprocessing.get_context("spawn")
    lifeline, our_end = spawn.Pipe(duplex=False)
    steps, shown = spawn.Value("q", 0), 0
    waiting = iter(tasks)
    with ProcessPoolExecutor(workers, spawn, _Worker.start, (lifeline, steps)) as pool:
        try:
            running = {pool.submit(_Worker.run, task) for task in islice(waiting, 2 * workers)}
            while running:
                done, running = wait(running, 0.5, "FIRST_COMPLETED")
                running |= {pool.submit(_Worker.run, t) for t in islice(waiting, len(done))}
                written = steps.get_obj().value
                tick(written - shown)
                shown = written
                yield from (future.result() for future in done)
            pool.shutdown()
        except BrokenProcessPool:
            raise UserError(
                "A worker died, perhaps for lack of memory. Run this again, with fewer --workers."
            ) from None
        finally:
            our_end.close()


class _Worker:
    """A worker's state. Once the lifeline closes, by Ctrl-C or a kill, it tidies up and ends."""

    steps: Any
    busy = threading.Lock()
    stopping = False

    @classmethod
    def start(cls, lifeline: Any, steps: Any) -> None:
        def watch() -> None:
            with suppress(EOFError, OSError):
                lifeline.recv()
            cls.stopping = True
            cls.busy.acquire(timeout=3)
            os._exit(1)

        cls.steps = steps
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        cv2.setNumThreads(1)
        threading.Thread(target=watch, daemon=True).start()

    @classmethod
    def run(cls, task: Callable[..., Report]) -> Report:
        with cls.busy:
            cls.tick(0)
            return task(cls.tick)

    @classmethod
    def tick(cls, steps: int) -> None:
        if cls.stopping:
            raise KeyboardInterrupt
        with cls.steps.get_lock():
            cls.steps.value += steps
