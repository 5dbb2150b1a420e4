"""How the starter's recipe does on sources that it has not seen. Takes about ten minutes.

Each of three rounds trains `scam` without some real sets, a feed, and a third of the model-written
posts, then scores those. It reads no `test` file.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from benchmarks.corpus import arguments
from feedsift.models.evaluation import Ranking
from feedsift.settings.policy import DEFAULT_THRESHOLDS
from recipe.build import build
from recipe.sources import Row, original_rows, varied_rows

# The first round has no real post in these sets' languages: the other sets lose theirs too.
WHOLE_LANGUAGES = {
    *("sms_bangladesh", "sms_china", "sms_mozambique", "sms_thailand", "sms_turkey"),
    *("telegram_brazil", "telegram_russian", "telegram_russian_2"),
}
_IN_THOSE = re.compile(
    r"[\u0400-\u04ff\u0980-\u09ff\u0e00-\u0e7f\u4e00-\u9fffğışã]"
    r"|\b(voc[eê]|nao|seu|sua conta|acesse|icin|için)\b",
    re.IGNORECASE,
)
LARGEST = "sms_reported"
ROUNDS = 3
FEWEST = 50  # scams, for a set to count in a mean

Scores = NDArray[np.float32]


def round_of_each(rows: Sequence[Row]) -> list[int]:
    """Languages and ads are cut into thirds in the order of their writing. Other files go whole."""
    rounds: list[int] = []
    for number, (source, same) in enumerate(groupby(rows, lambda row: row.source)):
        count = len(list(same))
        if source.count("/") == 2:
            rounds += [ROUNDS * at // count for at in range(count)]
        elif "/" in source:
            rounds += [number % ROUNDS] * count
        else:
            rounds += [0 if source in WHOLE_LANGUAGES else 2 if source == LARGEST else 1] * count
    return rounds


def score_unseen(rows: Sequence[Row]) -> Scores:
    rounds, scores = np.array(round_of_each(rows)), np.empty(len(rows), np.float32)
    for turn in range(ROUNDS):
        kept = [row for row, own in zip(rows, rounds, strict=True) if own != turn]
        if turn == 0:
            kept = [
                row for row in kept if _is_written(row) or not _IN_THOSE.search(row.post["text"])
            ]
        held = np.flatnonzero(rounds == turn)
        model = build([*kept, *varied_rows(kept)])
        scores[held] = model.score([rows[at].post["text"] for at in held])[:, 0]
    return scores


def _is_written(row: Row) -> bool:
    return row.source.startswith("supplement/")


def figures(scores: Scores, truth: NDArray[np.bool_]) -> list[float]:
    """ROC AUC, then the shares flagged and stopped: of the scams, and of the honest posts."""
    limits = DEFAULT_THRESHOLDS["scam"]
    shares = [
        np.mean(scores[rows] >= level) if rows.any() else np.nan
        for rows in (truth, ~truth)
        for level in (limits.flag, limits.review)
    ]
    return [Ranking(scores, truth).figures(0.5)["roc_auc"] or np.nan, *shares]


def show_row(name: str, counts: str, values: Sequence[float]) -> None:
    cells = f"{values[0]:7.3f}" + "".join(f"{value:9.1%}" for value in values[1:])
    print(f"{name:32}{counts:>14}{cells}".replace("nan%", "    ").replace("nan", "   "))


def show_heading(name: str) -> None:
    print(f"\n{'':53}{'scams':^18}{'honest':^18}")
    print(f"{name:32}{'scams  honest':>14}{'AUC':>7}" + f"{'flagged':>9}{'stopped':>9}" * 2)


def show(rows: Sequence[Row], scores: Scores, title: str, name_of: Callable[[str], str]) -> None:
    """A line for each name that `name_of` gives a source, and the mean of those with many scams."""
    truth, groups = np.array([row.post["labels"]["scam"] for row in rows]), defaultdict(list)
    for at, row in enumerate(rows):
        groups[name_of(row.source)].append(at)
    groups.pop("", None)
    show_heading(title)
    counted = []
    for name, own in sorted(groups.items()):
        values, scams = figures(scores[own], truth[own]), truth[own].sum()
        show_row(name, f"{scams}{len(own) - scams:8}", values)
        counted += [values] * (FEWEST <= int(scams) < len(own))
    if len(counted) > 1:
        show_row("mean", "", np.mean(counted, axis=0))


def _under(folder: str) -> Callable[[str], str]:
    return lambda source: source.rpartition("/")[2] if source.rpartition("/")[0] == folder else ""


def report(rows: Sequence[Row], scores: Scores) -> None:
    tables: dict[str, Callable[[str], str]] = {
        "real, language left out": lambda name: name * (name in WHOLE_LANGUAGES),
        "real, source left out": lambda name: _under("")(name) * (name not in WHOLE_LANGUAGES),
        "real feeds": _under("feeds"),
        "sarcasm sets": lambda name: "all" * name.startswith("ordinary/"),
        "model-written, by theme": _under("supplement"),
        "model-written, by language": _under("supplement/languages"),
        "model-written ads": lambda name: _under("supplement/ads")(name)[:2],
        "model-written ads, together": lambda name: "all" * name.startswith("supplement/ads/"),
    }
    for title, name_of in tables.items():
        show(rows, scores, title, name_of)


def main() -> None:
    rows = [
        row._replace(post=row.post | {"labels": {"scam": row.post["labels"]["scam"]}})
        for row in original_rows(arguments(__doc__).parse_args().data)
        if "scam" in row.post["labels"]
    ]
    report(rows, score_unseen(rows))


if __name__ == "__main__":
    main()
