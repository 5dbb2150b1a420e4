"""The report of `feedsift check`."""

from typing import Any, Literal

from msgspec import Struct, field

Level = Literal["ok", "warning", "problem"]  # a problem keeps a worker from serving as meant


class Finding(Struct):
    level: Level
    about: str
    text: str


class Sample(Struct):
    """A record as a post, with the fields that feedsift reads, and its verdict."""

    place: str
    post: dict[str, Any]
    verdict: dict[str, Any]


class InputReport(Struct):
    topic: str
    records: int = 0
    posts: int = 0
    dead: int = 0
    samples: list[Sample] = field(default_factory=list)


class Report(Struct):
    findings: list[Finding] = field(default_factory=list)
    inputs: list[InputReport] = field(default_factory=list)

    def add(self, level: Level, about: str, text: str) -> None:
        self.findings.append(Finding(level, about, text))
