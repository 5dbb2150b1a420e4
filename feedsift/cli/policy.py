"""`feedsift policy`: change thresholds and rules on every worker, with no restart."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from pydantic import ValidationError

from feedsift.cli.terminal import printable
from feedsift.errors import FeedsiftError, describe
from feedsift.settings import Settings, load_settings, read_toml
from feedsift.settings.policy import Policy
from feedsift.times import iso_time

if TYPE_CHECKING:
    from feedsift.registry.versions import State

app = typer.Typer(add_completion=False, no_args_is_help=True, help="Show or apply the policy.")

DryRun = Annotated[bool, typer.Option("--dry-run", help="Show the difference, and apply nothing.")]
Earlier = Annotated[str | None, typer.Argument(help="A version that `policy history` lists.")]


def _read(path: Path) -> Policy:
    """A policy by itself, or the `policy` table of a settings file."""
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
    dry_run: DryRun = False,
) -> None:
    """Replace the policy of every worker. It outlasts restarts, and overrides their settings."""
    settings = load_settings()
    _apply(settings, _read(file) if file else settings.policy, dry_run)


@app.command()
def rollback(version: Earlier = None, dry_run: DryRun = False) -> None:
    """Apply an earlier policy again: by default, the one that was last replaced."""
    settings = load_settings()
    _apply(settings, _state(settings).earlier_policy(version), dry_run)


@app.command()
def show(version: Earlier = None) -> None:
    """Print the policy in force, or an earlier one, as JSON that `apply` takes back."""
    from feedsift.registry.policy_changes import in_full

    state = _state(settings := load_settings())
    policy = state.earlier_policy(version) if version else state.policy
    if policy is None:
        print("No policy is applied; this is the one in the settings.", file=sys.stderr)
    print(json.dumps(in_full(policy or settings.policy), indent=2))


@app.command()
def history() -> None:
    """List the earlier policies, the latest first, and what replacing each one changed."""
    from feedsift.registry.policy_changes import difference
    from feedsift.registry.versions import decode_policy, policy_version

    state = _state(settings := load_settings())
    later = state.policy_in_force(settings)
    for at, record in state.earlier_policies.items():
        print(f"{policy_version(record)}  replaced at {iso_time(at)}")
        for line in difference(earlier := decode_policy(record), later):
            print(f"  {printable(line)}")
        later = earlier
    if not state.earlier_policies:
        print("No policy has been replaced.")


def _state(settings: Settings) -> "State":
    from feedsift.registry.publishing import Registry

    with Registry(settings) as registry:
        return registry.state()


def _apply(settings: Settings, policy: Policy, dry_run: bool) -> None:
    from feedsift.registry.policy_changes import difference
    from feedsift.registry.publishing import Registry

    with Registry(settings) as registry:
        registry.check_policy(policy)
        applied = registry.state().policy
        if applied is None:
            print("No policy is applied yet, so this is compared with the one in the settings.")
        changes = difference(applied or settings.policy, policy)
        print("\n".join(map(printable, changes)) or "Nothing differs.")
        if dry_run:
            print("This was a dry run; nothing is applied.")
            return
        registry.apply_policy(policy)
    undo = " `feedsift policy rollback` brings back the one before." if changes else ""
    print(f"The policy is applied.{undo}")
