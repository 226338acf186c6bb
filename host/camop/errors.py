"""The one error that users are meant to see."""


class CamopError(Exception):
    """Something the user can put right. The message is one line: the cause, then the cure."""


def explained(error: CamopError | OSError) -> str:
    if isinstance(error, CamopError):
        return str(error)
    return (
        f"{error.filename or 'camop'}: {error.strerror}. Check the path, its permissions and the free space."
    )
