"""`feedsift lookup`"""

from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from feedsift.cli.listings import in_words, local_time, print_json
from feedsift.cli.terminal import printable
from feedsift.errors import FeedsiftError

if TYPE_CHECKING:
    from feedsift.review.entity_answers import Profile
    from feedsift.review.lookup import Case

app = typer.Typer(add_completion=False)

QUERY = "A post's id, a sender, or a domain, number, handle or wallet."
EXPORT = "Print all that is held about this author, as JSON Lines."


@app.command()
def lookup(
    query: Annotated[str, typer.Argument(metavar="ID|ENTITY", help=QUERY)],
    limit: Annotated[int, typer.Option(min=1, help="Show at most this many posts.")] = 20,
    export: Annotated[bool, typer.Option("--export", help=EXPORT)] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON Lines.")] = False,
) -> None:
    """Show posts with each verdict and answer that they have had, as for an appeal."""
    from feedsift.review.answering import Labels
    from feedsift.review.entity_answers import EntityAnswers
    from feedsift.review.lookup import Lookup
    from feedsift.settings import load_settings

    settings = load_settings()
    with Lookup(settings) as store:
        cases = store.of_author(query) if export else store.cases(query, limit)
        if export or as_json:
            return print_json(cases)
        blocks = list(map(_lines, cases))
        with suppress(FeedsiftError):  # the query names no entity
            profile = EntityAnswers(Labels(store.services)).profile(query)
            if profile.counts or profile.answers:
                blocks.insert(0, _entity_lines(profile))
    if not blocks:
        raise FeedsiftError(
            f"no post for {query}; the store has those that were flagged, reviewed or reported in "
            f"the last {settings.learning.keep_hours:g} hours, and labelled ones"
        )
    return print("\n\n".join("\n".join(map(printable, lines)) for lines in blocks))


def _entity_lines(profile: "Profile") -> Iterator[str]:
    state = "a wave that waits for an answer" if profile.wave else "no answer stands"
    if profile.expires_at:
        state = f"{in_words(profile.labels)} until {local_time(profile.expires_at)}"
    yield f"{profile.entity}: {state}"
    if counts := profile.counts:
        yield (
            f"  {counts.posts_10m:,} posts in ten minutes, {counts.posts_24h:,} in a day, mean "
            f"score {counts.mean_score}; first seen {local_time(counts.first_at)}"
        )


def _lines(case: "Case") -> Iterator[str]:
    author = case.post.get("author")
    yield f"{case.id}: {case.action}" + (f", from {author}" if author is not None else "")
    yield f"  {case.post['text']}"
    events = []
    for verdict in case.verdicts:
        reasons = [
            str(one.get("rule") or f'"{one.get("text")}" {one.get("weight"):+}')
            for one in verdict["reasons"]
        ]
        what = (
            "reported"
            if verdict.get("why") == "report"
            else f"{verdict['action']} by {verdict['by']}"
        )
        events.append((verdict["at"], f"{what}: {', '.join(reasons)}".removesuffix(": ")))
    for answer in case.answers:
        said = in_words(answer.labels)
        where = "" if answer.post == case.id else f", on {answer.post}"
        note = f": {answer.note}" if answer.note else ""
        events.append(
            (answer.at, f"{answer.by} answered {said} for the {answer.scope}{where}{note}")
        )
        if answer.undone_at:
            events.append((answer.undone_at, f"{answer.undone_by} undid {said}"))
    for at, what in sorted(events):
        yield f"  {local_time(at)}  {what}"
