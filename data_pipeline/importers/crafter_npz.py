"""The .npz episodes that Crafter's own recorder writes."""

import hashlib
import zipfile
import zlib
from functools import partial
from pathlib import Path

import numpy as np

from omnijarvis.configs.errors import UserError
from omnijarvis.data_pipeline.importers.job import Context, Job, reading
from omnijarvis.worlds.registry import load_world

MAX_BYTES = 4 << 30  # unpacked; an episode of full length takes 170 MB
_ITEM, _EVENT = "ainventory_", "achievement_"  # spelled as the recorder does


def job(path: Path) -> Job:
    return Job(str(path), load_world("crafter").spec, partial(_import, path), (path,))


def _import(path: Path, context: Context) -> None:
    from crafter.constants import items

    with reading("The file", zipfile.BadZipFile, zlib.error, MemoryError), path.open("rb") as file:
        # Two runs can give their episodes the same name.
        name = f"{path.stem}-{hashlib.file_digest(file, 'sha256').hexdigest()[:8]}"
        if context.already_has(name):
            return
        if sum(entry.file_size for entry in zipfile.ZipFile(file).infolist()) > MAX_BYTES:
            raise UserError(f"It unpacks to more than {MAX_BYTES >> 30} GB, the limit.")
        file.seek(0)
        arrays = np.load(file, allow_pickle=False)
        if not {"image", "action"} <= set(arrays):
            raise UserError("It lacks `image` or `action`, so Crafter's recorder did not write it.")
        images, actions = arrays["image"], arrays["action"].tolist()
        held, totals = (
            {key.removeprefix(p): arrays[key].astype(int) for key in arrays if key.startswith(p)}
            for p in (_ITEM, _EVENT)
        )
        shapes = {np.shape(column) for column in (actions, *held.values(), *totals.values())}
        if len(images) < 2 or shapes != {(len(images),)}:
            raise UserError("Its arrays are empty or differ in length. Get another copy.")
        # Row 0 is the first picture, with zeros for all else. Row t + 1 is what action t + 1 did.
        inventories = [{item: items[item]["initial"] for item in held}]
        inventories += [{item: n[t] for item, n in held.items()} for t in range(1, len(images))]

    with context.writer.episode(name, source={"format": "crafter"}) as episode:
        for t, action in enumerate(actions[1:]):
            events = {event: max(n[t + 1] - n[t], 0) for event, n in totals.items()}
            episode.add(images[t], action, inventory=inventories[t], events=events)
            context.tick(1)
        episode.end(images[-1], inventories[-1])
    context.report.count(episode.steps)
