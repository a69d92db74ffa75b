"""A training batch as one row of tokens, in which dialogues that begin alike share them."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import torch

from omnijarvis.vla.pieces import Dialogue
from omnijarvis.vla.vocabulary import Vocabulary


def pack(vocabulary: Vocabulary, dialogues: Sequence[Dialogue]) -> dict[str, Any]:
    """Lay B dialogues out as a tree of N tokens, with T targets.

    ids (N,), positions (3, N), pictures (P, S, S, 3): what the model reads.
    paths (B, longest), lengths (B,), shared (B,): each dialogue's tokens, and how many of them
    an earlier dialogue brought.
    readers, targets, replies, examples (T,): the token before each target, and whose it is.
    """
    nodes: dict[tuple[int, Hashable], int] = {}
    ids: list[int] = []
    positions, pictures, paths, shared, labels = [], [], [], [], []
    replies = 0
    for example, dialogue in enumerate(dialogues):
        encoded = vocabulary.encode(dialogue)
        if dialogue[-1].reply is None:
            raise ValueError("a training dialogue must end in a reply")
        start, written = encoded.replies[-1]
        length = start + len(written) - 1  # nothing reads the last token
        path, node, known = [], -1, len(nodes)
        for key in encoded.keys()[:length]:
            node = nodes.setdefault((node, key), len(nodes))
            path.append(node)
        first = length - (len(nodes) - known)
        ids += encoded.ids[first:length]
        positions.append(vocabulary.positions(encoded, length)[:, first:])
        pictures += [picture for at, picture in encoded.pictures.items() if at >= first]
        paths.append(torch.tensor(path))
        shared.append(first)
        for start, written in encoded.replies:
            labels += [(path[start + i - 1], t, replies, example) for i, t in enumerate(written)]
            replies += 1
    columns = torch.tensor(labels).T.contiguous()
    return {
        "ids": torch.tensor(ids),
        "positions": torch.from_numpy(np.concatenate(positions, axis=1)),
        "pictures": torch.from_numpy(np.array(pictures, np.uint8)),
        "paths": torch.nn.utils.rnn.pad_sequence(paths, batch_first=True),
        "lengths": torch.tensor([len(path) for path in paths]),
        "shared": torch.tensor(shared),
        **dict(zip(("readers", "targets", "replies", "examples"), columns, strict=True)),
    }
