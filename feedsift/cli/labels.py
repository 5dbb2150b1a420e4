"""`feedsift labels`: give, undo, list, import, export and erase labels; look at the pool."""

import getpass
import sys
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import msgspec
import typer

from feedsift.cli.columns import layout_options
from feedsift.cli.listings import in_words, local_time, print_json, print_table, writing
from feedsift.cli.terminal import printable
from feedsift.connectors.files.layout import Layout
from feedsift.errors import FeedsiftError

if TYPE_CHECKING:
    from feedsift.labels.records import Label
    from feedsift.review.answering import Labels

app = typer.Typer(
    add_completion=False, no_args_is_help=True, help="Give, undo, import, export and erase labels."
)

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON Lines.")]
By = Annotated[str | None, typer.Option(metavar="NAME", help="Who does this; by default, you.")]
Whose = Annotated[str | None, typer.Option(metavar="NAME", help="Only this moderator's.")]
Limit = Annotated[int, typer.Option(min=1, help="Show at most this many.")]
IMPORT_STEP = 10_000


def _labels() -> "Labels":
    from feedsift.review.answering import Labels
    from feedsift.settings import load_settings

    return Labels(load_settings())


def _name(by: str | None) -> str:
    try:
        return by or getpass.getuser()
    except (KeyError, OSError):  # as in a container that runs under any user id
        raise FeedsiftError("this user has no name; say who you are with --by NAME") from None


@app.command()
def give(
    answers: Annotated[list[str], typer.Argument(metavar="DETECTOR=yes|no...")],
    text: Annotated[str | None, typer.Option(help="The post's text.")] = None,
    post_id: Annotated[
        str | None,
        typer.Option("--id", help="Needs no --text if the post is in review, flagged or labelled."),
    ] = None,
    only_post: Annotated[
        bool, typer.Option("--only-post", help="Leave the rest of its campaign as it is.")
    ] = False,
    note: Annotated[str | None, typer.Option(help="A reason, shown in look-ups.")] = None,
    entity: Annotated[
        str | None, typer.Option(help="A sender or a contact, to answer for all of its posts.")
    ] = None,
    confirm: Annotated[
        bool, typer.Option("--confirm", help="Block the entity despite its clean history.")
    ] = False,
    by: By = None,
) -> None:
    """Label a post, or change its label. The answer settles the post's whole campaign."""
    from feedsift.labels.submissions import Given
    from feedsift.review.entity_answers import EntityAnswers

    said, by = dict(map(_answer, answers)), _name(by)
    if (text is None and post_id is None) == (entity is None) or (entity and only_post):
        raise FeedsiftError("name the post with --text, --id or both; or else an --entity")
    with _labels() as labels:
        if entity is not None:
            label = EntityAnswers(labels).give(entity, said, by, Given(note=note), confirm)
        else:
            post = {"id": post_id, "text": text} if text is not None else labels.post(str(post_id))
            answer = {"scope": "post" if only_post else "campaign", "note": note}
            label = labels.give_one({**post, "labels": said, "answer": answer}, by)
    print(printable(f"{label.id}: {in_words(label.labels)}"))


def _answer(given: str) -> tuple[str, bool]:
    from feedsift.connectors.files.label_words import yes_or_no

    detector, _, word = given.lower().partition("=")
    if (said := yes_or_no(word)) is None:
        raise FeedsiftError(f'"{given}" is no answer; write scam=yes or scam=no, and --text TEXT')
    return detector, said


@app.command()
def undo(
    post_id: Annotated[str | None, typer.Argument(metavar="[ID]")] = None,
    all_of: Annotated[
        str | None, typer.Option(metavar="NAME", help="Every answer of this moderator.")
    ] = None,
    since: Annotated[
        str | None, typer.Option(metavar="TIME", help="Every answer since, such as 2h.")
    ] = None,
    by: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Who undoes. With --since alone, whose answers to undo."),
    ] = None,
) -> None:
    """Take back a post's latest answer, or many answers. The ones before them stand again."""
    from feedsift.operations.times import parse_since

    if (post_id is None) == (all_of is None and since is None):
        raise FeedsiftError("name either a post's id, or many answers with --all-of or --since")
    since_ms = 0 if since is None else parse_since(since)
    if since is not None and all_of is None:
        all_of, by = by, None
    with _labels() as labels:
        if post_id is not None:
            label = labels.undo(post_id, _name(by))
            print(printable(f"{label.id}: {in_words(label.labels)}"))
        else:
            count = labels.undo_all(all_of, _name(by), since_ms)
            whose = "" if all_of is None else f" of {all_of}"
            print(printable(f"Posts on which answers{whose} were undone: {count:,}"))


@app.command("list")
def list_labels(moderator: Whose = None, limit: Limit = 50, as_json: AsJson = False) -> None:
    """Show the posts' labels that stand, the most recently changed first."""
    from feedsift.labels.files import exported

    with _labels() as labels:
        standing = (one for one in _recent(labels, moderator) if moderator in (None, one.by))
        found = list(
            islice((label for label in standing if label.standing and not label.entity), limit)
        )
        total = labels.count()
    if as_json:
        return print_json(map(exported, found))
    rows = [(one.id, in_words(one.labels), one.by, local_time(one.at), one.text) for one in found]
    print_table(("id", "labels", "by", "when", "text"), rows)
    return print(f"Shown: {len(found):,} of {total:,} labels.")


@app.command()
def history(
    post_id: Annotated[str | None, typer.Argument(metavar="[ID]")] = None,
    moderator: Whose = None,
    limit: Limit = 50,
    as_json: AsJson = False,
) -> None:
    """Show who answered what and when, undone answers too."""
    with _labels() as labels:
        if post_id is None:
            found = list(islice(_recent(labels, moderator), limit))
        elif label := labels.get(post_id):
            found = [label]
        else:
            raise FeedsiftError(f"post {post_id} has no label")
    answers = [(one, answer) for one in found for answer in reversed(one.answers)]
    answers = [(one, answer) for one, answer in answers if moderator in (None, answer.by)][:limit]
    if as_json:
        return print_json(
            msgspec.to_builtins(said) | {"id": one.id, "answer": said.id} for one, said in answers
        )
    rows = [
        (
            one.id,
            in_words(said.labels),
            said.by,
            local_time(said.at),
            said.undone_by or "",
            one.text,
        )
        for one, said in answers
    ]
    return print_table(("id", "answer", "by", "when", "undone by", "text"), rows)


def _recent(labels: "Labels", moderator: str | None) -> "Iterator[Label]":
    page = labels.history(moderator, limit=200)
    yield from page.labels
    while page.before is not None:
        page = labels.history(moderator, page.before, 200)
        yield from page.labels


@app.command("import")
@layout_options(labels=True)
def import_labels(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...")],
    by: Annotated[
        str | None, typer.Option(metavar="NAME", help="For rows without labelled_by.")
    ] = None,
    settle: Annotated[
        bool, typer.Option("--settle", help="Also give the posts and their campaigns verdicts.")
    ] = False,
    *,
    layout: Layout,
) -> None:
    """Add the labels of files, for the model to learn. Importing a file again changes nothing."""
    from feedsift.cli.reading import Reading

    stored = blank = 0
    taught: set[str] = set()
    with Reading(files, layout) as reading, _labels() as labels:
        posts = reading.labelled()
        while rows := list(islice(posts, IMPORT_STEP)):
            labelled = [_unescaped(post) for post in rows if post["labels"]]
            blank += len(rows) - len(labelled)
            results = labels.restore(labelled, _name(by), settle)
            for post, result in zip(labelled, results, strict=True):
                if isinstance(result, FeedsiftError):
                    reading.bad_rows += 1
                    name = post.get("id") or f'"{post["text"][:40]}"'
                    print(printable(f"feedsift: {name}: {result}"), file=sys.stderr)
                else:
                    stored += 1
                    taught.update(post["labels"])
        print(f"Labels imported: {stored:,}." + f" Rows without a label: {blank:,}." * bool(blank))
        if taught and taught.isdisjoint(acting := _acting_detectors(labels)):
            reading.say(_changes_no_action(sorted(taught), acting))


def _acting_detectors(labels: "Labels") -> list[str]:
    from feedsift.settings.policy import Thresholds

    policy = labels.services.policy()
    idle = {name for name, levels in policy.thresholds.items() if levels == Thresholds()}
    elsewhere = policy.model_copy(update={"thresholds": {}}).detectors  # in sources and rules
    return sorted(policy.thresholds_for().keys() - idle | elsewhere)


def _changes_no_action(taught: list[str], acting: list[str]) -> str:
    words = f"these labels teach only {', '.join(taught)}, on which the policy does not act."
    if acting:
        words += f" If they answer {acting[0]}, import them with --detector {acting[0]}."
    return f"{words} To act on {taught[0]}, give it thresholds in the policy."


def _unescaped(post: Mapping[str, Any]) -> Mapping[str, Any]:
    """A row of an exported CSV, without the apostrophes that kept its cells from being formulas."""
    from feedsift.connectors.files.spreadsheet import original_cell

    if "labelled_at" not in post or not isinstance(post.get("answers"), str):
        return post
    guarded = (name for name in ("text", "source", "labelled_by") if post.get(name))
    return {**post, **{name: original_cell(post[name]) for name in guarded}}


@app.command()
def export(
    file: Annotated[Path | None, typer.Argument(help="By default, standard output.")] = None,
    kind: Annotated[
        Literal["jsonl", "csv"] | None, typer.Option("--format", help="By default, by its name.")
    ] = None,
) -> None:
    """Write every label that stands, with who gave it and when. `import` and `train` read it."""
    from feedsift.connectors.files.spreadsheet import SpreadsheetWriter
    from feedsift.labels.files import cells, exported, header

    with _labels() as labels, writing(file) as stream:
        if kind == "csv" or (kind is None and file and file.suffix.lower() == ".csv"):
            detectors = sorted(
                {name for label in labels.services.label_topic.current() for name in label.labels}
            )
            writer = SpreadsheetWriter(stream)
            writer.writerow(header(detectors))
            for label in labels.services.label_topic.current():
                writer.writerow(cells(label, detectors))
        else:
            print_json(map(exported, labels.services.label_topic.current()), stream)


@app.command()
def erase(
    post_ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...")] = None,
    author: Annotated[str | None, typer.Option(help="All that this author has posted.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the receipt as JSON.")] = False,
) -> None:
    """Remove posts from the labels, the review store and the next model. This cannot be undone."""
    from feedsift.review import erasure
    from feedsift.settings import load_settings

    receipt = erasure.erase(load_settings(), post_ids or (), author)
    if as_json:
        return print_json([receipt])
    counts = ", ".join(f"{place} {count:,}" for place, count in receipt.removed.items())
    print(f"Erased at {local_time(receipt.at)}. Posts removed: {counts}.\nCopies may remain in:")
    for copy in receipt.remaining:
        until = f"until {local_time(copy.until)}" if copy.until else "with no set end"
        print(f"  {copy.where}, {until}: {copy.note}")
    return None


@app.command()
def pool(limit: Limit = 20, as_json: AsJson = False) -> None:
    """Show the campaigns that wait for an answer, the most urgent first."""
    from feedsift.review.pool import Pool
    from feedsift.settings import load_settings

    with Pool(load_settings()) as waiting:
        items, stats = waiting.peek(limit), waiting.stats()
    if as_json:
        return print_json(items)
    rows = [
        (
            item.entity or item.verdict["id"],
            str(item.why),
            f"{item.count:,}",
            item.verdict["post"]["text"],
        )
        for item in items
    ]
    print_table(("id", "why", "posts", "text"), rows)
    dropped = sum(stats.dropped.values())
    return print(f"Posts: {stats.posts:,}. Campaigns: {stats.campaigns:,}. Dropped: {dropped:,}.")
