"""The episode store, and everything that fills, cuts, annotates and reads it."""
