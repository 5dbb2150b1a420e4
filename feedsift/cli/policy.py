"""`feedsift policy`: change thresholds and rules on every worker, with no restart."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from feedsift.errors import FeedsiftError, describe

if TYPE_CHECKING:
    from feedsift.settings.policy import Policy

app = typer.Typer(add_completion=False, no_args_is_help=True, help="Show or apply the policy.")


def _read(path: Path) -> "Policy":
    """A policy by itself, or the `policy` table of a settings file."""
    from pydantic import ValidationError

    from feedsift.settings import Settings, read_toml
    from feedsift.settings.policy import Policy

    table = _read_json(path) if path.suffix.lower() == ".json" else read_toml(path)
    if (
        isinstance(table, dict)
        and "policy" in table
        and table.keys() <= Settings.model_fields.keys()
    ):
        table = table["policy"]
    try:
        return Policy.model_validate(table)
    except ValidationError as error:
        raise FeedsiftError(f"{path}: {describe(error)}") from None


def _read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise FeedsiftError(f"{path}: {error}") from error


@app.command()
def apply(
    file: Annotated[
        Path | None,
        typer.Argument(help="A TOML or JSON policy. By default, the one in the settings."),
    ] = None,
) -> None:
    """Replace the policy of every worker. It outlasts restarts, and overrides their settings."""
    from feedsift.registry.publishing import Registry
    from feedsift.settings import load_settings

    settings = load_settings()
    policy = _read(file) if file else settings.policy
    with Registry(settings) as registry:
        registry.apply_policy(policy)
    print("The policy is applied.")


@app.command()
def show() -> None:
    """Print the policy in force as JSON, which `apply` takes back."""
    from feedsift.registry.publishing import Registry
    from feedsift.registry.versions import plain_policy
    from feedsift.settings import load_settings

    settings = load_settings()
    with Registry(settings) as registry:
        applied = registry.state().policy
    if applied is None:
        print("No policy is applied; this is the one in the settings.", file=sys.stderr)
    policy = applied or settings.policy
    policy = policy.model_copy(update={"thresholds": policy.thresholds_for()})
    print(json.dumps(plain_policy(policy), indent=2))
