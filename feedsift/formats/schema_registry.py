"""Reads schemas through the REST API of Confluent's registry, which others offer too."""

import re
import ssl
from base64 import b64encode
from contextlib import closing, suppress
from functools import cached_property
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import TypeVar
from urllib.parse import quote, unquote_to_bytes

import msgspec
from msgspec import Struct

from feedsift.errors import FeedsiftError, Unavailable
from feedsift.formats.schemas import Schema, Unreadable
from feedsift.settings import Settings
from feedsift.settings.tls import tls_context

T = TypeVar("T")

TIMEOUT_S = 4  # well under the time after which a worker counts as stuck
# The host follows the last "@". `urlsplit` would take a secret with a "/" in it for a host and a
# path, which messages show.
_URL = re.compile(
    r"(?P<scheme>https?)://(?:(?P<login>(?:(?!://).)*)@)?"
    r"(?P<server>(?:[\w.-]+|\[[\da-f:.]+\])(?::\d{1,5})?)(?P<path>/[\w./:%~-]*)?",
    re.ASCII | re.IGNORECASE,
)
_NO_SUCH = (40401, 40402, 40403)  # subject, version, schema


class _Reference(Struct):
    name: str
    subject: str
    version: int


class _Stored(Struct, rename="camel"):
    schema: str
    schema_type: str | None = None
    references: list[_Reference] | None = None


class _Refusal(Struct):
    error_code: int


class SchemaRegistry:
    """Raises `Unavailable` whenever the fault may not be the record's. It follows no redirect,
    so the credentials go to one server only."""

    def __init__(self, settings: Settings) -> None:
        if settings.schema_registry is None:
            raise FeedsiftError(
                "an input with format avro or protobuf needs a schema registry; "
                "set schema_registry or FEEDSIFT_SCHEMA_REGISTRY to its URL"
            )
        if not (url := _URL.fullmatch(settings.schema_registry.get_secret_value().strip())):
            raise FeedsiftError("schema_registry: give one URL, as https://user:password@host:port")
        self._settings, self.server = settings, url["server"]
        self._is_secure = url["scheme"].lower() == "https"
        self._path = (url["path"] or "").rstrip("/")
        self._headers = {"Accept": "application/vnd.schemaregistry.v1+json, application/json"}
        if url["login"]:
            login = b64encode(unquote_to_bytes(url["login"])).decode()
            self._headers["Authorization"] = f"Basic {login}"

    def ping(self) -> None:
        self._decode(*self._get("/subjects"), list)

    def schema(self, number: int, kind: str) -> Schema:
        """The schema with this id, and its references. `kind` is the type that is expected."""
        # Ask for compiled Protobuf, which spares a run of protoc.
        query = "format=serialized" if kind == "PROTOBUF" else ""
        fetched: dict[tuple[str, int], Schema | None] = {}

        def with_references(stored: _Stored) -> Schema:
            references = {each.name: referred(each) for each in stored.references or ()}
            return Schema(stored.schema_type or _guess(stored.schema), stored.schema, references)

        def referred(reference: _Reference) -> Schema:
            subject, version = key = reference.subject, reference.version
            if key not in fetched:
                fetched[key] = None
                path = f"/subjects/{quote(subject, safe='')}/versions/{version}"
                name = f"version {version} of {subject}, which schema {number} refers to"
                fetched[key] = with_references(self._stored(f"{path}?deleted=true&{query}", name))
            if (schema := fetched[key]) is None:
                raise Unreadable(f"the references of schema {number} go round in a circle")
            return schema

        return with_references(self._stored(f"/schemas/ids/{number}?{query}", f"schema {number}"))

    def _stored(self, path: str, name: str) -> _Stored:
        status, body = self._get(path.rstrip("?&"))
        if status == HTTPStatus.NOT_FOUND:
            if _error_code(body) not in _NO_SUCH:
                self.ping()  # a wrong path or a proxy with no backend says 404 to everything
            raise Unreadable(f"the schema registry has no {name}")
        return self._decode(status, body, _Stored)

    def _decode(self, status: int, body: bytes, kind: type[T]) -> T:
        if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            raise self._unavailable(
                f"it refused the request ({status}); check the user and password in "
                "schema_registry, and their right to read schemas"
            )
        if status == HTTPStatus.OK:
            with suppress(ValueError):
                return msgspec.json.decode(body, type=kind)
        if status >= HTTPStatus.INTERNAL_SERVER_ERROR or status == HTTPStatus.TOO_MANY_REQUESTS:
            raise self._unavailable(f"it answered {status}")
        raise self._unavailable(f"its answer ({status}) is not a registry's; check schema_registry")

    def _get(self, path: str) -> tuple[int, bytes]:
        try:
            with closing(self._connection()) as connection:
                connection.request("GET", self._path + path, headers=self._headers)
                answer = connection.getresponse()
                return answer.status, answer.read()
        except OSError as error:
            raise self._unavailable(error.strerror or str(error)) from None
        except (HTTPException, ValueError, OverflowError) as error:  # may quote what it was sent
            raise self._unavailable(f"no HTTP answer ({type(error).__name__})") from None

    def _connection(self) -> HTTPConnection:
        if self._is_secure:
            return HTTPSConnection(self.server, timeout=TIMEOUT_S, context=self._tls)
        return HTTPConnection(self.server, timeout=TIMEOUT_S)

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        """A registry mostly shares the brokers' authority, and takes the same certificate."""
        try:
            return tls_context(self._settings, trusts_system=True)
        except FeedsiftError as error:
            raise self._unavailable(str(error)) from None

    def _unavailable(self, cause: str) -> Unavailable:
        return Unavailable(f"schema registry at {self.server}: {cause}")


def _error_code(body: bytes) -> int | None:
    with suppress(ValueError):
        return msgspec.json.decode(body, type=_Refusal).error_code
    return None


def _guess(text: str) -> str:
    """No type means Avro, but some registries leave out Protobuf's too."""
    return "AVRO" if text.lstrip().startswith(("{", "[", '"')) else "PROTOBUF"
