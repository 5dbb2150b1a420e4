"""The HTTP API and the pages."""

from pydantic import Field, PositiveFloat, PositiveInt

from feedsift.settings.section import Section


class Console(Section):
    host: str = "127.0.0.1"
    port: int = Field(default=8470, ge=0, le=65535)
    names: frozenset[str] = frozenset()  # accepted Host headers, such as a proxy's name
    max_body_bytes: PositiveInt = 8 * 1024 * 1024
    session_hours: PositiveFloat = 24 * 7
