"""A part that is made again whenever the settings that it was made from change."""

from collections.abc import Callable
from typing import Generic, Protocol, TypeVar


class Closable(Protocol):
    def close(self) -> object: ...


Part = TypeVar("Part", bound=Closable)
Key = TypeVar("Key")


class Reloadable(Generic[Part]):
    def __init__(self) -> None:
        self.part: Part | None = None
        self._key: object = None

    def update(self, key: Key | None, make: Callable[[Key], Part]) -> Part | None:
        """With a `key` of None the slot is left empty."""
        if key != self._key:
            self.close()
            self.part, self._key = None if key is None else make(key), key
        return self.part

    def close(self) -> None:
        part, self.part, self._key = self.part, None, None
        if part:
            part.close()
