"""The one training loop, its checkpoints and the shell entry points."""
