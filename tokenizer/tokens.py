"""Storing each chunk's code beside its episode."""

from collections.abc import Sequence

from omnijarvis.configs.files import read_json, write_json
from omnijarvis.configs.progress import track
from omnijarvis.data_pipeline.chunks import cut
from omnijarvis.data_pipeline.store import Episode
from omnijarvis.launch import ranks
from omnijarvis.tokenizer.encoder import Code
from omnijarvis.tokenizer.model import Tokenizer

KIND = "tokens"


def tokenize(episodes: Sequence[Episode], tokenizer: Tokenizer) -> int:
    """Encode what this tokenizer has not yet, shared among the ranks. Returns how many."""
    maker = tokenizer.fingerprint
    missing = [e for e in ranks.share(episodes) if not e.beside(KIND, maker).exists()]
    for episode in track(missing, "tokenizing"):
        tokenizer.spec.require_same(episode.spec, f"The episode {episode.path}")
        chunks = cut(episode.log(), tokenizer.chunk)
        codes = tokenizer.encode_episode(episode, chunks)
        record = {"starts": [chunk.start for chunk in chunks], "codes": codes}
        write_json(episode.beside(KIND, maker), record)
    return sum(ranks.gather(len(missing)))


def read_tokens(episode: Episode, maker: str) -> dict[int, Code]:
    """Each chunk's code, by its first step."""
    record = read_json(episode.beside(KIND, maker))
    return dict(zip(record["starts"], map(tuple, record["codes"]), strict=True))
