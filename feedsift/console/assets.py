"""The pages' files, and what else needs no token. None of it holds any data."""

import hashlib
from functools import cache
from pathlib import Path
from typing import NamedTuple

from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import HTMLResponse, RedirectResponse

HERE = Path(__file__).parent
FOLDERS = {"": HERE / "static", "operations/": HERE / "operations" / "static"}
BASE_STYLE = "console.css"  # the other style sheets follow it
MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}

router = APIRouter()


class Assets(NamedTuple):
    """Their addresses hold their hash, so a browser keeps them, and an upgrade shows at once."""

    shell: str
    files: dict[str, bytes]  # by their path under /static/


@cache
def _assets() -> Assets:
    found = {
        prefix + path.relative_to(folder).as_posix(): path.read_bytes()
        for prefix, folder in FOLDERS.items()
        for path in sorted(folder.rglob("*"))
        if path.suffix in MEDIA_TYPES
    }
    version = hashlib.sha256(repr(found).encode()).hexdigest()[:12]
    # Else a browser learns of each module only once it has read the one that imports it.
    modules = [name for name in found if name.endswith(".js")]
    preloads = "".join(f'<link rel="modulepreload" href="static/{name}">' for name in modules)
    others = [name for name in found if name.endswith(".css") and name != BASE_STYLE]
    styles = [f'<link rel="stylesheet" href="static/{name}">' for name in (BASE_STYLE, *others)]
    head = f"{''.join(styles)}{preloads}</head>"
    shell = (FOLDERS[""] / "index.html").read_text().replace("</head>", head)
    files = {f"{version}/{name}": content for name, content in found.items()}
    return Assets(shell.replace('"static/', f'"static/{version}/'), files)


@router.get("/healthz")
async def health() -> dict[str, str]:
    """Answers while the console can classify, whether or not Kafka and Redis are up."""
    return {"status": "ok"}


@router.get("/", include_in_schema=False)
async def shell() -> HTMLResponse:
    return HTMLResponse(_assets().shell)


@router.get("/docs", include_in_schema=False)
async def docs() -> RedirectResponse:
    return RedirectResponse("./#/api")


@router.get("/static/{path:path}", include_in_schema=False)
async def asset(path: str) -> Response:
    if path not in _assets().files:
        raise HTTPException(404)
    headers = {"Cache-Control": "max-age=31536000, immutable"}
    return Response(_assets().files[path], 200, headers, MEDIA_TYPES[Path(path).suffix])
