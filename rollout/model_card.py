"""An exported agent's README, with the header that the Hugging Face Hub reads."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import yaml

Record = Mapping[str, Any]

_PLAY = """```python
from omnijarvis import Agent

agent = Agent.load(name)  # this folder, or its Hub id
agent.reset(instruction)
action = agent.act(frame, inventory, events)  # once a step
```"""
_ASK = """It answers questions, and does not play.

```python
from omnijarvis import Agent

Agent.load(name).ask(question)  # this folder, or its Hub id
```"""


def model_card(about: Record, facts: Record) -> str:
    """`about` is the agent's own record, and `facts` what `export_agent` found out besides."""
    world, base, plays = about["world"], facts["base"], facts["codebook"] is not None
    header: dict[str, Any] = {"library_name": "omnijarvis", "tags": ["omnijarvis", world["name"]]}
    if base["revision"]:  # only a model from the Hub has one
        header["base_model"] = base["name"]
    if licence := base["licence"]:
        header["license"] = licence
    results = [_play(r) if "tasks" in r else _answers(r) for r in facts["results"]]
    parts = [
        f"---\n{yaml.safe_dump(header, allow_unicode=True)}---",
        f"# An OmniJARVIS agent for {_text(world['name'])}",
        "It follows instructions from {} x {} RGB frames.".format(*world["frame_size"]) * plays,
        _PLAY if plays else _ASK,
        "## Results",
        *(results or ["None have been measured on these weights."]),
        "## Training",
        *_training(about["training"], facts),
        "## Base model and licence",
        f"The base model is {_text(base['name'])}"
        + (f", revision {_text(base['revision'])}. " if base["revision"] else ". ")
        + (f"Its licence is {_text(licence)}." if licence else "Its licence was not found."),
        "The decoder began from OpenAI's VPT weights, which have their own terms."
        * facts["from_vpt"],
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _training(training: Record, facts: Record) -> list[str]:
    lm, codebook = facts["lm"], facts["codebook"]
    tuning = "in full" if lm["tuning"] == "full" else f"with LoRA of rank {lm['rank']}"
    played = "{episodes:,} episodes ({steps_of_play:,} steps of play)".format(**training)
    data = [played] * bool(training["episodes"])
    data += [f"{training['conversations']:,} conversations"] * bool(training["conversations"])
    text = (
        f"The language model was tuned {tuning}, on {training['examples']:,} examples drawn from "
        f"{' and '.join(data)}."
    )
    if training["earlier_stages"]:
        text += " That count includes the agent that it was fine-tuned from."
    if codebook and "codes_in_use" in codebook:
        text += (
            f" The behaviour tokenizer has FSQ levels {list(facts['levels'])}, and uses "
            f"{codebook['codes_in_use']:,} codes."
        )
    rows = [
        (s["name"], f"{s['steps']:,}", s["batch_size"], f"{s['lr']:g}", s["precision"])
        for s in facts["stages"]
    ]
    return [
        f"{text} The weights' fingerprint is {facts['weights']}.",
        _table(("stage", "steps", "batch", "learning rate", "precision"), rows) if rows else "",
    ]


def _play(result: Record) -> str:
    rows = []
    for name, row in (
        result["tasks"] | {f"all {k}": r for k, r in result["groups"].items()}
    ).items():
        cells = [name, row.get("episodes", "")]
        for key, form in (("success", ".0%"), ("mean", ".1f"), ("score", ".1f")):
            cells.append(_figure(row[key], row[f"{key}_interval"], form) if key in row else "")
        rows.append(cells)
    seeds, player = result["seeds"], result["player"]
    notes = [
        f"Evaluation seeds {seeds[0]} to {seeds[-1]}; 95% intervals in brackets.",
        f"Precision {player['precision']}, guidance {player['guidance']:g}.",
        f"Run with --wording {result['wording']}." if "wording" in result else "",
        f"{result['crashes']} episodes crashed and are left out." if result["crashes"] else "",
        result["remark"],
    ]
    table = _table(("task", "episodes", "success", "mean count", "score"), rows)
    return f"### {_text(result['suite'])}\n\n{table}\n\n{_text(' '.join(filter(None, notes)))}"


def _answers(result: Record) -> str:
    totals = {"single facts": result["single_facts"], "all": result["overall"]}
    rows = [
        (name, score["graded"], _figure(score["accuracy"], score["interval"], ".1%"))
        for name, score in (result["categories"] | totals).items()
        if score and score["graded"]
    ]
    book = "open-book (looked-up facts in the prompt)" if result["open_book"] else "closed-book"
    table = _table(("category", "questions", "right (95% interval)"), rows)
    return f"### {_text(result['questions'])}, {book}\n\n{table}"


def _figure(value: float, interval: Sequence[float], form: str) -> str:
    return f"{value:{form}} ({interval[0]:{form}} to {interval[1]:{form}})"


def _table(headings: Sequence[str], rows: Sequence[Iterable[Any]]) -> str:
    """Columns that are empty throughout are left out."""
    columns = [c for c in zip(headings, *rows, strict=True) if any(cell != "" for cell in c[1:])]
    lines = [f"| {' | '.join(map(_text, row))} |" for row in zip(*columns, strict=True)]
    return "\n".join([*lines[:1], "|---" * len(columns) + "|", *lines[1:]])


def _text(value: Any) -> str:
    """Names come from users, and must not be read as Markdown or HTML."""
    return re.sub(r"([\\`*\[\]<>|&]|\b_|_\b)", r"\\\1", " ".join(str(value).split()))
