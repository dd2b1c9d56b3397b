"""What core needs of a table in order to show it."""

from typing import Any, Literal, Protocol, TypeAlias

Record: TypeAlias = dict[str, Any]
Format = Literal["text", "markdown", "csv", "latex", "json"]


class Table(Protocol):
    title: str
    caveats: list[str]

    def records(self) -> list[Record]: ...
    def to_dict(self) -> Record: ...
    def render(self, format: Format) -> str: ...
