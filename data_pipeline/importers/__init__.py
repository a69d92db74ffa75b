"""Readers that turn other people's recordings into episodes."""
