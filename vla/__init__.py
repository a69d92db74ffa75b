"""The multimodal language model that thinks and emits behaviour tokens."""
