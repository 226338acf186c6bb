"""The one error that users are meant to see."""


class CamopError(Exception):
    """Something the user can put right. The message is one line: the cause, then the cure."""
