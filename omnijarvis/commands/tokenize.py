from pathlib import Path

from omnijarvis.commands._shared import (
    AgentOption,
    DeviceOption,
    JsonOption,
    LocalRankOption,
    report,
    show_fields,
)


def command(
    dataset: Path,
    agent: AgentOption,
    device: DeviceOption = None,
    as_json: JsonOption = False,
    local_rank: LocalRankOption = 0,
) -> None:
    """Add each chunk's behaviour tokens to a dataset, beside its episodes."""
    from omnijarvis.data_pipeline.store import open_dataset
    from omnijarvis.launch import ranks
    from omnijarvis.launch.devices import pick_device
    from omnijarvis.rollout.folders import find_agent
    from omnijarvis.tokenizer.model import Tokenizer
    from omnijarvis.tokenizer.tokens import tokenize

    opened = open_dataset(dataset)
    tokenizer = Tokenizer.of_agent(find_agent(agent), pick_device(device))
    tokenizer.spec.require_same(opened.spec, f"The dataset {dataset}")
    added = tokenize(opened.episodes, tokenizer)
    if ranks.rank() == 0:
        result = {"tokenizer": tokenizer.fingerprint, "episodes": len(opened), "added": added}
        report(result, as_json, show_fields)
