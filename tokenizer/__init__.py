"""The behaviour encoder and FSQ, and their training with the decoder."""
