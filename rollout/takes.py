"""Keeping what is played, as a video or as a dataset's episode."""

from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np

from omnijarvis.configs.errors import UserError
from omnijarvis.data_pipeline.drawing import Caption
from omnijarvis.data_pipeline.film import Film
from omnijarvis.data_pipeline.writer import DatasetWriter, EpisodeWriter
from omnijarvis.worlds.world import WorldSpec

T = TypeVar("T")
BACKLOG = 64  # writes that may wait, so that memory stays bounded


class Takes:
    """A video runs on over episodes. A dataset gets each as an episode of its own."""

    def __init__(self, spec: WorldSpec, tell: Callable[[str, str], None]) -> None:
        self.spec, self.tell = spec, tell
        self.video: Take[Film] | None = None
        self.dataset: DatasetWriter | None = None
        self._episode: Take[EpisodeWriter] | None = None

    def start_video(self, path: Path, overwrite: bool = False) -> None:
        if self.video:
            raise UserError(f"{self.video.writer.path} is being filmed. First stop it with /video.")
        self.video = Take(Film(path, self.spec.tick_rate, overwrite))

    def film(self, frame: np.ndarray, caption: Caption) -> None:
        if self.video and not self.video.write(lambda film: film.add(frame, caption)):
            self.stop_video()

    def stop_video(self) -> None:
        take, self.video = self.video, None
        if take:
            take.close()
            if take.writer.frames:
                self.tell("note", f"The video is {take.writer.path}")

    def start_recording(self, path: Path) -> None:
        dataset = DatasetWriter(path, self.spec)
        self.end_episode()
        self.dataset = dataset

    def record(
        self,
        seed: int,
        before: np.ndarray,
        action: Any,
        outcome: tuple[np.ndarray, Mapping[str, int]],
        **columns: Any,
    ) -> None:
        if not self.dataset:
            return
        if not self._episode:
            self._episode = Take(self.dataset.episode(seed=seed, source={"made_by": "console"}))

        def write(episode: EpisodeWriter) -> None:
            episode.add(before, action, **columns)
            episode.end(*outcome)

        if not self._episode.write(write):
            self.stop_recording()

    def end_episode(self) -> None:
        take, self._episode = self._episode, None
        if take and self.dataset:
            take.close()
            self.tell("note", f"Recorded {take.writer.steps} steps in {self.dataset.path}")

    def stop_recording(self) -> None:
        try:
            self.end_episode()
        finally:
            self.dataset = None


class Take(Generic[T]):
    """Feeds a writer from a thread of its own.

    So encoding costs a step none of its tick, and Ctrl-C never lands in the middle of a write.
    """

    def __init__(self, writer: AbstractContextManager[T]) -> None:
        self._stack = ExitStack()
        self.writer = self._stack.enter_context(writer)
        self._thread = ThreadPoolExecutor(1)
        self._writes: deque[Future[None]] = deque()

    def write(self, work: Callable[[T], Any]) -> bool:
        """False once a write has failed, whose error `close` will raise."""
        while self._writes and (self._writes[0].done() or len(self._writes) >= BACKLOG):
            if self._writes[0].exception():
                return False
            self._writes.popleft()
        self._writes.append(self._thread.submit(work, self.writer))
        return True

    def close(self) -> None:
        """Finish the file. The thread does it, which Python waits for even when interrupted."""
        try:
            self._thread.submit(self._finish).result()
        finally:
            self._thread.shutdown()

    def _finish(self) -> None:
        with self._stack:
            for write in self._writes:
                write.result()
