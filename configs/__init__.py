"""Typed settings, presets and the few basics that every layer shares."""
