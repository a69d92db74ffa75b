"""The error that a user can cure."""


class UserError(Exception):
    """A mistake in what the user gave. The message names the cause and the cure."""
