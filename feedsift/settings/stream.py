"""Which topics the worker reads and writes, and what it sends to people."""

from itertools import permutations
from typing import Annotated, Literal, Self

from pydantic import (
    AwareDatetime,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveInt,
    model_validator,
)

from feedsift.settings.section import Detector, Section, Share

TopicName = Annotated[str, Field(pattern=r"^[A-Za-z0-9._-]{1,200}$")]
TopicRole = Literal[
    "posts", "verdicts", "flagged", "review", "labels", "control", "dead", "digests"
]
PostField = Literal[
    "id",
    "text",
    "context",
    "source",
    "author",
    "created_at",
    "revision",
    "recipient",
    "conversation",
]
FieldPath = Annotated[str, Field(pattern=r"^[^.]+(\.[^.]+)*$")]


class Input(Section):
    """One of the user's own topics, and where a post's fields are in its records."""

    topic: TopicName
    source: str | None = None
    id_prefix: str = Field(default="", max_length=64)
    start: Literal["earliest", "latest"] | AwareDatetime = "earliest"
    format: Literal["avro", "protobuf", "json"] | None = None  # as a schema registry frames it
    fields: dict[PostField, FieldPath | tuple[FieldPath, ...]] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _paths_end_at_values(self) -> Self:
        paths = set()
        for field, given in ({"text": "text"} | self.fields).items():
            if not given or (field != "text" and not isinstance(given, str)):
                raise ValueError(f"fields.{field} needs a path; only text may have several")
            paths |= {given} if isinstance(given, str) else set(given)
        for outer, inner in permutations(paths, 2):
            if inner.startswith(f"{outer}."):
                raise ValueError(f'"{outer}" cannot both be a field and hold "{inner}"')
        return self


class Topics(Section):
    """Names that replace `<prefix>.<role>`, and how missing topics are created."""

    posts: TopicName | None = None
    verdicts: TopicName | None = None
    flagged: TopicName | None = None
    review: TopicName | None = None
    labels: TopicName | None = None
    control: TopicName | None = None
    dead: TopicName | None = None
    digests: TopicName | None = None
    create: bool = True
    partitions: PositiveInt = 6
    retention_hours: PositiveInt = 72
    retention_bytes: PositiveInt | None = None  # for each partition


class Sampling(Section):
    """What goes to review beside the unsure posts. Counts are for each worker."""

    rate: Share = 0.001
    floor_per_minute: NonNegativeInt = 300
    shown_rate: Share = 0.01  # the most of the passed posts that moderators see
    learning: frozenset[Detector] = frozenset()
    learning_per_minute: NonNegativeInt = 30


class Cascade(Section):
    """How long a deep model on a CPU may spend on one fetch, plus any idle time saved."""

    budget_ms: NonNegativeFloat = 100
