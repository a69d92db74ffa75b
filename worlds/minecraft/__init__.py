"""Minecraft."""
