"""The agent, and the ways to run, judge and improve it."""
