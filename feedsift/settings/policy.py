"""Thresholds and rules that turn scores into an action."""

from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from feedsift.settings.section import Detector, Section, Share


def _domain(name: str) -> str:
    labels = name.strip().lower().removeprefix("*.").strip(".").split(".")
    if not all(label.replace("-", "").replace("_", "").isalnum() for label in labels):
        raise ValueError("give a bare domain such as example.com, with no scheme, port or path")
    return ".".join(labels)


Domain = Annotated[str, AfterValidator(_domain)]


class Thresholds(Section):
    """A score of at least `flag` flags; else one of at least `review` asks a person."""

    flag: Share | None = None
    review: Share | None = None

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.flag is not None and self.review is not None and self.review > self.flag:
            raise ValueError("review must not be above flag")
        return self


DEFAULT_THRESHOLDS = {"scam": Thresholds(flag=0.85, review=0.35)}


class SourcePolicy(Section):
    thresholds: dict[Detector, Thresholds] = Field(default_factory=dict)
    allow_authors: frozenset[str] = frozenset()
    block_authors: frozenset[str] = frozenset()
    shadow: bool = False


class Policy(Section):
    thresholds: dict[Detector, Thresholds] = Field(default_factory=dict)
    allow_domains: frozenset[Domain] = frozenset()
    block_domains: frozenset[Domain] = frozenset()
    sources: dict[str, SourcePolicy] = Field(default_factory=dict)

    @property
    def detectors(self) -> set[str]:
        """Those that it names."""
        tables = [self.thresholds, *(source.thresholds for source in self.sources.values())]
        return {name for table in tables for name in table}

    def thresholds_for(self, source: str | None = None) -> dict[str, Thresholds]:
        """A detector's entry replaces the one above it: source, then policy, then default."""
        own = self.sources[source].thresholds if source in self.sources else {}
        return DEFAULT_THRESHOLDS | self.thresholds | own
