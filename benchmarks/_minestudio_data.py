"""MineStudio's converter and dataset as a `Game` for ChildGame: the `loader` benchmark's peer."""

import pickle
from pathlib import Path

import lmdb
import numpy as np
from minestudio.data import RawDataset
from minestudio.data.minecraft import callbacks

CHUNK = 32  # its default


class Game:
    def convert(self, videos: list, actions: list, root: str, window: int):
        """Write its LMDB from each video and its .npz of actions, and open it."""
        converters = {
            "image": callbacks.ImageConvertCallback(input_dirs=[], chunk_size=CHUNK, thread_pool=2),
            "action": object.__new__(callbacks.ActionConvertCallback),  # its __init__ raises
        }
        converters["action"].chunk_size = CHUNK
        for file in actions:
            Path(file + ".pkl").write_bytes(pickle.dumps(dict(np.load(file))))
        inputs = {"image": videos, "action": [file + ".pkl" for file in actions]}
        for modality, converter in converters.items():
            shard, infos, done = Path(root, modality, "part-0"), [], {}
            shard.mkdir(parents=True)
            with lmdb.open(str(shard), map_size=1 << 34) as store, store.begin(write=True) as txn:
                for index, file in enumerate(inputs[modality]):
                    content = Path(file).read_bytes()  # its encoder is slow, and clips recur
                    if content not in done:
                        done[content] = converter.do_convert("", [None], [Path(file)])
                    starts, chunks = done[content]
                    for start, chunk in zip(starts, chunks, strict=True):
                        txn.put(str((index, start)).encode(), chunk)
                    frames = len(starts) * CHUNK
                    name = Path(videos[index]).stem
                    infos.append({"episode": name, "episode_idx": index, "num_frames": frames})
                about = {
                    "__chunk_size__": CHUNK,
                    "__chunk_infos__": infos,
                    "__num_episodes__": len(infos),
                    "__num_total_frames__": sum(info["num_frames"] for info in infos),
                }
                for key, value in about.items():
                    txn.put(key.encode(), pickle.dumps(value))
        kernels = [callbacks.ImageKernelCallback(128, 128), callbacks.ActionKernelCallback()]
        self.dataset = RawDataset([root], kernels, win_len=window, split_ratio=1.0)
        places = [self.dataset.locate_item(i) for i in range(len(self.dataset))]
        return [[name, index * window] for name, index in places], b""

    def read(self, indexes: list):
        """Load each window. Return the last one's classes and frames."""
        for index in indexes:
            item = self.dataset[index]
        heads = [item["agent_action"][head].ravel().tolist() for head in ("buttons", "camera")]
        return heads, item["image"].numpy().tobytes()
