"""llama.cpp's time a token for a text model's weights in Q8_0, where `llama-bench` is installed."""

import json
import shutil
import statistics
import subprocess
from importlib.util import find_spec
from pathlib import Path

import torch

from omnijarvis.vla.network import Network

NAMES = {
    "qkv": ("attn_q", "attn_k", "attn_v"),
    "out": ("attn_output",),
    "gate_up": ("ffn_gate", "ffn_up"),
    "down": ("ffn_down",),
}


def available() -> bool:
    return bool(shutil.which("llama-bench") and find_spec("gguf"))


def write_model(network: Network, path: Path) -> None:
    """Good for timing only: it has no tokenizer, and llama.cpp pairs rotary channels otherwise."""
    import gguf

    config, writer = network.config, gguf.GGUFWriter(path, "llama")
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_block_count(len(network.layers))
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(network.key_heads)
    writer.add_layer_norm_rms_eps(network.eps)
    writer.add_vocab_size(len(network.embedding))
    writer.add_tokenizer_model("none")
    weights = {"token_embd": network.embedding, "output": network.text_rows}
    weights["output_norm"] = network.norm
    for depth, layer in enumerate(network.layers):
        weights[f"blk.{depth}.attn_norm"] = layer.input_layernorm
        weights[f"blk.{depth}.ffn_norm"] = layer.post_attention_layernorm
        for ours, theirs in NAMES.items():
            projection = getattr(layer, ours)
            parts = zip(theirs, projection.weight.split(projection.sizes), strict=True)
            weights |= {f"blk.{depth}.{name}": part for name, part in parts}
    for name, weight in weights.items():
        kind = gguf.GGMLQuantizationType["Q8_0" if weight.ndim == 2 else "F32"]
        stored = gguf.quantize(weight.detach().float().numpy(), kind)
        writer.add_tensor(f"{name}.weight", stored, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def token_seconds(path: Path, tokens: int) -> float:
    options = f"-p 0 -n {tokens} -r 3 -t {torch.get_num_threads()} -o json".split()
    output = subprocess.run(["llama-bench", "-m", path, *options], capture_output=True, check=True)
    return statistics.median(json.loads(output.stdout)[0]["samples_ns"]) / tokens / 1e9
