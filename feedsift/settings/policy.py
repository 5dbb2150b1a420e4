"""Thresholds and rules that turn scores into an action."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from feedsift.settings.conditions import Condition, fields_of, parse_condition
from feedsift.settings.section import Detector, Section, Share

MAX_RULES = 100
RuleAction = Literal["flag", "review", "allow"]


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


def _readable(when: str) -> str:
    parse_condition(when)
    return when


def _one_line(name: str) -> str:
    if not (name.strip() and name.isprintable()):
        raise ValueError("give a name on one line")
    return name


class FieldRule(Section):
    """A rule on a record's fields and scores. In `shadow`, it is only named in verdicts."""

    name: Annotated[str, Field(max_length=100), AfterValidator(_one_line)]
    when: Annotated[str, AfterValidator(_readable)]
    action: Annotated[RuleAction, BeforeValidator(lambda word: "allow" if word == "pass" else word)]
    shadow: bool = False

    @property
    def condition(self) -> Condition:
        return parse_condition(self.when)


class Policy(Section):
    thresholds: dict[Detector, Thresholds] = Field(default_factory=dict)
    allow_domains: frozenset[Domain] = frozenset()
    block_domains: frozenset[Domain] = frozenset()
    sources: dict[str, SourcePolicy] = Field(default_factory=dict)
    rules: tuple[FieldRule, ...] = ()

    @model_validator(mode="after")
    def _few_and_distinct(self) -> Self:
        names = [rule.name for rule in self.rules]
        if len(names) > MAX_RULES:
            raise ValueError(f"a policy has at most {MAX_RULES} rules")
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise ValueError(f'two rules are named "{twice}"')
        return self

    @property
    def detectors(self) -> set[str]:
        """The detectors that its thresholds and rules name."""
        tables = [self.thresholds, *(source.thresholds for source in self.sources.values())]
        in_rules = (field.detector for rule in self.rules for field in fields_of(rule.condition))
        return {name for table in tables for name in table}.union(filter(None, in_rules))

    def thresholds_for(self, source: str | None = None) -> dict[str, Thresholds]:
        """A detector's entry replaces the one above it: source, then policy, then default."""
        own = self.sources[source].thresholds if source in self.sources else {}
        return DEFAULT_THRESHOLDS | self.thresholds | own
