"""Scores batches while the next ones are read, and prints them in order."""

import sys
from collections import deque
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor

from feedsift.cli.outputs import Output
from feedsift.connectors.files import Rows
from feedsift.pipeline.conversations import Conversations
from feedsift.pipeline.decode import Batch
from feedsift.pipeline.step import Pipeline

SCORERS = 2  # the fast model's kernel releases the GIL for about half of the work


def score_in_order(pipeline: Pipeline, batches: Iterable[Rows], output: Output) -> None:
    """The scorers print too, so a verdict is shown even while reading waits for more input."""

    def serve(rows: Rows, batch: Batch, previous: Future[None] | None) -> None:
        verdicts = pipeline.run(batch)
        if previous:
            previous.result()
        output.write(rows, verdicts)
        sys.stdout.flush()

    conversations = Conversations()
    running: deque[Future[None]] = deque()
    with ThreadPoolExecutor(1 if pipeline.bundle.deep else SCORERS) as scorers:
        for rows in batches:
            if batch := rows.decode(rows.place):
                conversations.follow(batch)
                running.append(scorers.submit(serve, rows, batch, running[-1] if running else None))
            while running and (len(running) > SCORERS or running[0].done()):
                running.popleft().result()
        for task in running:
            task.result()
