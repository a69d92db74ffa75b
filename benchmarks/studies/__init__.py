"""Measurements of a Crafter agent's behaviour that no suite of `omnijarvis eval` makes."""
