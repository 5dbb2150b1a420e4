"""`feedsift demo`: `up`, with a sample feed to watch."""

import threading
from concurrent.futures import ThreadPoolExecutor
from typing import cast

import typer
from rich.console import Console
from rich.text import Text

from feedsift.cli.terminal import printable
from feedsift.cli.up import Port, Workers, running
from feedsift.errors import FeedsiftError
from feedsift.schema import Post, Span, Verdict

app = typer.Typer(add_completion=False)

INTRODUCTION = (
    "This sample feed is model-written: nobody sent these posts. Each goes through Kafka and a "
    "worker. The number is its scam score; the words that counted most are underlined."
)
STYLES = {"flag": "bold red", "review": "yellow", "pass": "dim"}


class Screen:
    """One line for each post."""

    def __init__(self) -> None:
        self._console = Console(highlight=False)

    def see(self, post: Post, verdict: Verdict, in_campaign: bool) -> None:
        action = verdict["action"]
        text = Text(printable(post["text"]))
        for span in cast(list[Span], verdict.get("reasons", [])):
            if span.get("weight", 0) > 0:  # a rule has none
                text.stylize("underline", span["start"], span["end"])
        score = verdict["scores"].get("scam", max(verdict["scores"].values()))
        head = f"{action.upper():<6} {score:.2f} {'*' if in_campaign else ' '} "
        line = Text.assemble(head, text, style=STYLES[action])
        if self._console.is_terminal:
            line.truncate(self._console.width, overflow="ellipsis")
        self._console.print(line, soft_wrap=True)

    def hear(self, news: str) -> None:
        self._console.print(Text(f"\n{printable(news)}\n", style="bold cyan"))


@app.command()
def demo(port: Port = None, workers: Workers = None) -> None:
    """Run the whole system, and watch it flag scams in a model-written sample feed."""
    from feedsift.settings import load_settings
    from feedsift.stack.signals import until_signalled

    with until_signalled():
        settings = load_settings(console={"port": port}, stack={"workers": workers})
        if settings.kafka or settings.redis or settings.database:
            raise FeedsiftError(
                "the demo would write sample posts and labels to your own servers; unset "
                "FEEDSIFT_KAFKA, FEEDSIFT_REDIS and FEEDSIFT_DATABASE (or those in feedsift.toml)"
            )
        from feedsift.stack.demo.show import Show

        screen, stop = Screen(), threading.Event()
        with running(settings) as supervisor, ThreadPoolExecutor(1) as thread:
            try:
                screen.hear(INTRODUCTION)
                show = thread.submit(Show(settings, screen).run, stop)
                while not show.done():
                    supervisor.tend()
                show.result()
            finally:
                stop.set()
