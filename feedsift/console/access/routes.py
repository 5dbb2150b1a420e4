"""Routes that list, create and revoke tokens, for an admin."""

from pydantic import BaseModel, ConfigDict
from typing_extensions import TypedDict

from feedsift.console.access.roles import router_for
from feedsift.console.access.sharing import shared_tokens
from feedsift.console.access.tokens import ClientRole, Listed
from feedsift.console.backend import WithBackend

router = router_for()


class TokenRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str
    role: ClientRole = "moderator"  # not admin, or a sign-in link could be made permanent


class CreatedToken(TypedDict):
    """`warnings` name any console that does not have the change yet."""

    token: str
    warnings: list[str]


class RevokedToken(TypedDict):
    revoked: str
    warnings: list[str]


@router.get("/v1/tokens")
async def list_tokens(backend: WithBackend) -> list[Listed]:
    """Each named token, the oldest first. No secret is shown."""
    return backend.keyring.tokens.listing()


@router.post("/v1/tokens")
def create_token(body: TokenRequest, backend: WithBackend) -> CreatedToken:
    """Create a token, which is shown only this once.

    Only `feedsift tokens create` can make one with the role `admin`."""
    warnings: list[str] = []
    with shared_tokens(backend.settings, warnings.append) as tokens:
        secret = tokens.create(body.name, body.role)
    return CreatedToken(token=secret, warnings=warnings)


@router.delete("/v1/tokens/{name}")
def revoke_token(name: str, backend: WithBackend) -> RevokedToken:
    """End a token and its sessions. Its labels stay."""
    warnings: list[str] = []
    with shared_tokens(backend.settings, warnings.append) as tokens:
        tokens.revoke(name)
    return RevokedToken(revoked=name, warnings=warnings)
