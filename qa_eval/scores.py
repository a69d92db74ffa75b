"""Accuracy by category, with intervals that allow for several questions on one subject."""

import statistics
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from omnijarvis.qa_eval.question import SINGLE_FACTS
from omnijarvis.rollout.scores import wilson

Row = Mapping[str, Any]


def interval(groups: Sequence[Sequence[bool]]) -> tuple[float, float]:
    """Wilson's interval, at the sample size that the spread between the groups amounts to."""
    total = sum(map(len, groups))
    share = sum(map(sum, groups)) / total
    variance = sum((sum(group) - share * len(group)) ** 2 for group in groups) / total**2
    unanimous = share in (0, 1)  # no spread to measure, so each subject counts once
    size = len(groups) if unanimous else min(total, share * (1 - share) / max(variance, 1e-12))
    low, high = wilson(share, size)
    return low, high


def score(rows: Sequence[Row]) -> dict[str, Any]:
    """Calls that failed are counted apart, and are in no mean."""
    groups = defaultdict(list)
    for row in rows:
        if row["correct"] is not None:
            groups[row["subject"]].append(row["correct"])
    graded = [correct for group in groups.values() for correct in group]
    marks = [row["judge"] for row in rows if row.get("judge") is not None]
    return {
        "questions": len(rows),
        "graded": len(graded),
        "failed": sum(row["answer"] is None for row in rows),
        "accuracy": statistics.fmean(graded) if graded else None,
        "interval": list(interval(list(groups.values()))) if graded else None,
        "judge": statistics.fmean(marks) if marks else None,
        "judge_failed": sum("judge_failure" in row for row in rows),
    }


def summarise(rows: Sequence[Row]) -> dict[str, Any]:
    categories = sorted({row["category"] for row in rows}, key=lambda c: (c not in SINGLE_FACTS, c))
    single = [row for row in rows if row["category"] in SINGLE_FACTS]
    return {
        "categories": {c: score([row for row in rows if row["category"] == c]) for c in categories},
        "single_facts": score(single) if single else None,
        "overall": score(rows),
    }


def table(summary: Mapping[str, Any]) -> dict[str, Any]:
    """A summary's scores under their headings, totals last."""
    totals = {"(single facts)": summary["single_facts"], "(all)": summary["overall"]}
    return {**summary["categories"], **{name: s for name, s in totals.items() if s}}
