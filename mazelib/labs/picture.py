"""The result of a lab."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from mazelib.rendering.chart import Spec


@dataclass(frozen=True)
class Picture:
    """Charts from `mazelib.rendering.chart`, and a sentence or two that give their result in numbers."""

    panels: Sequence[Spec]
    summary: str
    files: Mapping[str, str] = field(default_factory=dict)
    """What the reader may download: text by file name."""

    def __repr__(self) -> str:
        return self.summary
