"""Where the tokens for Kafka's OAUTHBEARER come from."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from feedsift.settings.connectors import WebAddress
from feedsift.settings.section import Section

# As RFC 7628 allows them.
ExtensionName = Annotated[str, Field(pattern=r"^[A-Za-z]+$")]
ExtensionValue = Annotated[str, Field(pattern=r"^[ -~]+$")]


class OAuth(Section):
    token_url: WebAddress | None = None
    provider: str | None = Field(default=None, pattern=r"^\w+(\.\w+)*:\w+(\.\w+)*$")
    parameters: dict[str, str] = Field(default_factory=dict, repr=False)  # for either source
    extensions: dict[ExtensionName, ExtensionValue] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if bool(self.token_url) == bool(self.provider):
            raise ValueError("give either `token_url` or `provider`")
        return self
