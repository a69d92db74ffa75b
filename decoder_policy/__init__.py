"""The policy decoder: frames and a behaviour code in, actions out."""
