"""What every importer hands to the runner, and what it is given back to work with."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from omnijarvis.configs.errors import UserError
from omnijarvis.data_pipeline.importers.download import Downloads
from omnijarvis.data_pipeline.writer import DatasetWriter
from omnijarvis.worlds.world import WorldSpec

_FAULTS = (OSError, EOFError, ValueError, LookupError, TypeError, AttributeError, OverflowError)

File = Path | str  # here, or at this address


@dataclass
class Report:
    imported: int = 0  # recordings
    steps: int = 0
    skipped: int = 0  # recordings that the dataset already had
    warnings: list[dict[str, str]] = field(default_factory=list)  # these went in, in part
    failures: list[dict[str, str]] = field(default_factory=list)

    def count(self, steps: int) -> None:
        self.imported += 1
        self.steps += steps

    def warn(self, source: object, cause: str) -> None:
        self.warnings.append({"source": str(source), "cause": cause})

    def fail(self, source: object, cause: str) -> None:
        self.failures.append({"source": str(source), "cause": cause})

    @contextmanager
    def guard(self, source: object) -> Iterator[None]:
        """Note a fault in one recording, and go on to the next."""
        try:
            yield
        except UserError as error:
            self.fail(source, str(error))

    def absorb(self, other: "Report") -> None:
        for name, value in vars(other).items():
            vars(self)[name] += value


@contextmanager
def reading(what: str, *more: type[Exception]) -> Iterator[None]:
    """Blame the file for what goes wrong while a library parses it.

    Keep writing out of the block: a full disk must stop the run, not pass for a bad recording.
    """
    faults: tuple[type[Exception], ...] = _FAULTS + more
    try:
        yield
    except faults as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise UserError(f"{what} cannot be read ({cause}). Get another copy.") from None


@dataclass(frozen=True)
class Context:
    writer: DatasetWriter
    downloads: Downloads
    tick: Callable[[int], None]  # told of steps written; it raises if the run is being stopped
    threads: int  # for decoding
    shards: Sequence[Path]  # those already in the dataset whose group is the job's source
    report: Report = field(default_factory=Report)

    def already_has(self, name: str) -> bool:
        found = self.writer.shard(name).exists()
        self.report.skipped += found
        return found


@dataclass(frozen=True)
class Job:
    """Work for one process: a recording, or several that may join into one episode."""

    source: str
    spec: WorldSpec
    run: Callable[[Context], None]  # must be picklable
    files: tuple[File, ...]
    recordings: int = 1
