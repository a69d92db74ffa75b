"""A small run of the worked example, from the built wheel and outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
SMALL = (
    *("collect.episodes=8", "data.validation=0.4", "train.steps=2", "train.batch_size=4"),
    *("lm.base=tiny-smolvlm", "lm.rank=2", "eval.episodes=1"),
)


def python(*arguments, **options):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def install_wheel(work):
    """From a copy, because leftovers of earlier builds in the checkout would get into it."""
    source = work / "source"
    linked = [path.name for path in (ROOT / "omnijarvis").iterdir() if path.is_symlink()]
    for name in ("omnijarvis", *linked):
        junk = shutil.ignore_patterns("__pycache__")
        shutil.copytree(ROOT / name, source / name, symlinks=True, ignore=junk)
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    python("-m", "build", "--wheel", "--no-isolation", "--outdir", work, source, cwd=work)
    with zipfile.ZipFile(next(work.glob("*.whl"))) as wheel:
        wheel.extractall(work / "site")
    return work / "site"


def test_the_example_records_trains_exports_and_plays(tmp_path):
    site, home = install_wheel(tmp_path), tmp_path / "my 방"
    home.mkdir()
    shutil.copy(ROOT / "examples" / "minigrid_room.py", home)
    user = {"cwd": home, "env": os.environ | {"PYTHONPATH": str(site)}}
    found = python("-c", "import omnijarvis.worlds as w; print(w.__path__[0])", **user)
    assert Path(found.strip()).samefile(site / "omnijarvis" / "worlds")

    said = python("minigrid_room.py", "run", *SMALL, **user).splitlines()
    tasks = [f"pick up the {thing}" for thing in ("key", "ball", "box")]
    assert [line.partition(": it holds ")[0] for line in said[-3:]] == tasks
    (result,) = json.loads((home / "run/agent/card.json").read_bytes())["results"]
    assert list(result["tasks"]) == tasks

    shutil.rmtree(home / "run" / "training")
    play = ("play", tasks[0], "--agent", "run/agent", "--world", "minigrid_room:world", "--json")
    played = json.loads(python("-P", "-m", "omnijarvis", *play, **user))
    assert 0 < played["steps"] <= 32 and played["success"] == (tasks[0] in played["events"])
