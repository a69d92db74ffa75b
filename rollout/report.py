"""Showing an evaluation: its table, and a chart of the achievements."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.table import Table

from omnijarvis.configs.files import atomic


def show_evaluation(report: Mapping[str, Any]) -> None:
    rows = report["tasks"] | {f"all {name}": row for name, row in report["groups"].items()}
    columns = {
        "mean": lambda r: "{:.1f} ({:.1f}-{:.1f})".format(r["mean"], *r["mean_interval"]),
        "told_otherwise": lambda r: f"{r['told_otherwise']:.1f}",
        "success": lambda r: "{:.0%} ({:.0%}-{:.0%})".format(r["success"], *r["success_interval"]),
        "score": lambda r: "{:.1f} ({:.1f}-{:.1f})".format(r["score"], *r["score_interval"]),
        "published": lambda r: f"{r['published']:g}",
        "steps": lambda r: f"{r['steps']:.0f}",
        "decisions": lambda r: f"{r['decisions']:.1f}",
        "idle": lambda r: f"{r['idle']:.0%}",
    }
    used = [key for key in columns if any(row.get(key) is not None for row in rows.values())]
    table = Table("task", *(key.replace("_", " ") for key in used), box=None)
    for name, row in rows.items():
        table.add_row(name, *("" if row.get(k) is None else columns[k](row) for k in used))
    console = Console(markup=False, highlight=False)
    console.print(table)
    for row in rows.values():
        if rates := row.get("achievements"):
            console.print(", ".join(f"{name} {rate:.0%}" for name, rate in rates.items()))
    seeds = report["seeds"]
    crashes = f" {report['crashes']} crashed and are left out." if report["crashes"] else ""
    console.print(f"{len(seeds)} seeds from {seeds[0]}; 95% intervals.{crashes} {report['remark']}")


def chart_achievements(row: Mapping[str, Any], path: Path) -> None:
    from matplotlib.figure import Figure

    rates = sorted(row["achievements"].items(), key=lambda pair: pair[1])
    figure = Figure(figsize=(6, 0.8 + 0.22 * len(rates)), layout="constrained")
    axes = figure.subplots()
    bars = axes.barh([name.replace("_", " ") for name, _ in rates], [100 * r for _, r in rates])
    axes.bar_label(bars, fmt="%.0f", padding=2, fontsize=8)
    title = f"Score {row['score']:.1f} over {row['episodes']} episodes"
    axes.set(xlim=(0, 107), xlabel="% of episodes", title=title)
    axes.margins(y=0.01)
    axes.spines[["top", "right"]].set_visible(False)
    with atomic(path) as draft:
        figure.savefig(draft, format="png", dpi=100)
