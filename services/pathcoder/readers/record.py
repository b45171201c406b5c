"""What every reader gives."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Record:
    """One report or synopsis. One that could not be read has an `error`, which never quotes it, and no text."""

    id: str
    text: str = ""
    error: str = ""

    @classmethod
    def unreadable(cls, place: str, reason: str, id: str = "") -> "Record":
        """A record that could not be read. `place` is its file and position, and stands in for a missing id."""
        return cls(id or place, error=f"{place} {reason}")
