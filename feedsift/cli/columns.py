"""The options that describe a user's files, shared by every command that reads them."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import typer

from feedsift.connectors.files.formats import FORMATS
from feedsift.connectors.files.layout import Layout

Command = Callable[..., None]

_POST_OPTIONS = {
    "text": (
        "COLUMN",
        "The text's column: a name, a JSON path, or a number without a header. "
        "Repeat it to score several together.",
    ),
    "id": ("COLUMN", "The column of the posts' ids."),
    "context": ("COLUMN", "The column of the turns before each post."),
    "author": ("COLUMN", "The column of the senders."),
    "recipient": ("COLUMN", "The column of the recipients."),
    "conversation": ("COLUMN", "The column that names each post's chat."),
    "created_at": ("COLUMN", "The column of the posts' times."),
    "posts": ("KEYS", "Where a JSON document has its list of posts, as in result.ads."),
    "input_format": ("NAME", f"One of {', '.join(FORMATS)}."),
    "encoding": ("NAME", "The text's encoding, if it is detected wrongly."),
    "separator": ("CHARACTER", "Between the cells of a CSV."),
    "sheet": ("NAME", "Read only this sheet of a workbook."),
}
_LABEL_OPTIONS = {
    "label": ("COLUMN", "The column of the labels."),
    "label_word": ("WORD=LABEL", "What a word of yours means, as in removed=scam. Repeat it."),
    "detector": ("NAME", "The detector that the label column answers."),
    "labelled_by": ("COLUMN", "The column of who gave each label."),
    "labelled_at": ("COLUMN", "The column of when each label was given."),
}
_REPEATED = ("text", "label_word")


def layout_options(labels: bool = False) -> Callable[[Command], Command]:
    """Put the options in place of a command's `layout: Layout`. Goes below `@app.command()`."""
    options = (_LABEL_OPTIONS if labels else {}) | _POST_OPTIONS

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_layout(**given: Any) -> None:
            layout = Layout(**{name: given.pop(name) for name in options})
            command(layout=layout, **given)

        own = inspect.signature(command).parameters.values()
        parameters = [parameter for parameter in own if parameter.name != "layout"]
        parameters += [_parameter(name, *described) for name, described in options.items()]
        with_layout.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        with_layout.__annotations__ = {each.name: each.annotation for each in parameters}
        return with_layout

    return decorate


def _parameter(name: str, metavar: str, help: str) -> inspect.Parameter:
    flag = f"--{name.replace('_', '-')}"
    option = typer.Option(flag, metavar=metavar, help=help, rich_help_panel="Reading files")
    kind: Any = list[str] | None if name in _REPEATED else str | None
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind, option]
    )
