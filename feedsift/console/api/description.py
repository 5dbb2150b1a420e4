"""The OpenAPI description."""

from typing import Any

from fastapi import FastAPI
from pydantic import TypeAdapter

from feedsift.console.api.examples import add_examples

_COMPONENTS = "#/components/schemas/"
_FAULT = {
    "description": "The whole request was refused: 400, 401, 403, 413, or 503 to try again.",
    "content": {"application/json": {"schema": {"$ref": f"{_COMPONENTS}Fault"}}},
}


def takes(kind: Any, example: object, required: bool = True) -> dict[str, Any]:
    """`openapi_extra` for a route that parses its own body."""
    schema = TypeAdapter(kind).json_schema(ref_template=_COMPONENTS + "{model}")
    content = {"application/json": {"schema": schema, "example": example}}
    return {"requestBody": {"required": required, "content": content}}


def describe_api(app: FastAPI) -> dict[str, Any]:
    """FastAPI's description, plus what it cannot infer: tokens, errors and examples."""
    document = app.openapi()
    components = document.setdefault("components", {})
    schemas = components.setdefault("schemas", {})
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            add_examples(f"{method.upper()} {path}", operation)
            for body in operation.get("requestBody", {}).get("content", {}).values():
                schemas.update(body["schema"].pop("$defs", {}))
            operation["responses"].pop("422", None)
            operation["responses"]["default"] = _FAULT
            operation["security"] = [] if path == "/healthz" else [{"token": []}]
    for unused in ("HTTPValidationError", "ValidationError"):
        schemas.pop(unused, None)
    detail = {"detail": {"type": "string"}}
    schemas["Fault"] = {"type": "object", "properties": detail, "required": ["detail"]}
    components["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    return document
