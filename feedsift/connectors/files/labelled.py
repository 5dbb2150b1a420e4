"""Posts with people's answers, for training, evaluation and import."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, cast

import msgspec

from feedsift.connectors.files import label_words as words
from feedsift.connectors.files.fields import as_text
from feedsift.connectors.files.layout import Layout
from feedsift.connectors.files.names import listed, named_column, plain
from feedsift.connectors.files.reader import read_posts
from feedsift.connectors.files.rows import Problem, Record, Rows
from feedsift.errors import FeedsiftError
from feedsift.schema import DETECTOR_NAME, LabelledPost

Report = Callable[[Problem], None]
# Placeholders among a post's labels, for words whose meaning depends on the rest of their column.
_HARMLESS = "?harmless"
_SPAM_AS_SCAM = "?spam"  # `spam`, in a column that is said to answer `scam`
# doccano joins labels with #, and pandas writes a list as Python shows it.
_BETWEEN_WORDS = re.compile(r"""[#,;|\[\]'"]+""")


def _refuse(problem: Problem) -> None:
    raise FeedsiftError(str(problem))


def read_labelled(
    paths: Iterable[Path | str], layout: Layout | None = None, report: Report = _refuse
) -> list[LabelledPost]:
    """Every labelled post of the files. Without `report`, a bad row is an error."""
    layout = layout or Layout()
    return [
        post for path in paths for post in stream_labelled(read_posts(path, layout), layout, report)
    ]


def stream_labelled(
    batches: Iterable[Rows], layout: Layout, report: Report = _refuse
) -> Iterator[LabelledPost]:
    """The posts of one file, in order. A row whose labels are blank has none.

    What `ham` denies depends on the file's other labels, so from the first such word on, posts
    are buffered until the file ends.
    """
    held: list[LabelledPost] = []
    named: set[str] = set()
    affirmed: set[str] = set()
    for post in _labelled_posts(batches, layout, report):
        labels = post["labels"]
        named.update(labels)
        affirmed.update(filter(labels.get, labels))
        if held or _HARMLESS in labels or _SPAM_AS_SCAM in labels:
            held.append(post)
        else:
            yield post
    denied = sorted(named - {_HARMLESS, _SPAM_AS_SCAM}) or ["spam"]
    for post in held:
        if post["labels"].pop(_HARMLESS, False):
            post["labels"] = dict.fromkeys(denied, False) | post["labels"]
        if post["labels"].pop(_SPAM_AS_SCAM, False):  # if the file has scams too, spam is not one
            post["labels"].setdefault("scam", "scam" not in affirmed)
        yield post


def _labelled_posts(
    batches: Iterable[Rows], layout: Layout, report: Report
) -> Iterator[LabelledPost]:
    if layout.detector and not re.fullmatch(DETECTOR_NAME, layout.detector):
        raise FeedsiftError("--detector takes a name of lower-case letters, digits and _")
    columns = _LabelColumns(layout)
    for rows in batches:
        posts = list(_decoded(rows))
        try:
            columns.learn([post for _, post in posts])
            labelled = list(columns.label(posts, rows))
        except FeedsiftError as error:
            raise FeedsiftError(f"{rows.name}: {error}") from None
        for problem in sorted(rows.problems):
            report(problem)
        yield from labelled


def _decoded(rows: Rows) -> Iterator[tuple[int, Record]]:
    batch = rows.decode(str)
    for position, raw in zip(batch.positions, batch.records, strict=True):
        line = rows.lines[position]
        try:
            yield line, msgspec.json.decode(raw)
        except ValueError as error:  # `decode` does not check extra fields
            rows.reject(line, str(error))


class _LabelColumns:
    """Which columns hold labels, and the detector that each answers, if its name says so."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._meanings = _meanings(layout.label_word or (), layout.detector)
        self._any_read = False
        self._seen: dict[str, None] = {}
        self._columns: dict[str, str | None] = {}

    def learn(self, posts: list[Record]) -> None:
        known = len(self._seen)
        for post in posts:
            self._seen.update(dict.fromkeys(post))
        if len(self._seen) > known:
            self._columns = self._choose(self._seen)

    def _choose(self, columns: Collection[str]) -> dict[str, str | None]:
        detector = self._layout.detector
        if self._layout.label:
            column = named_column(self._layout.label, columns, "--label")
            return {column: detector or words.detector_of(column)}
        if "labels" in columns:
            return {"labels": detector}
        named = {column: words.detector_of(column, detector) for column in columns}
        named = {column: found for column, found in named.items() if found}
        if named and (not detector or detector in named.values()):
            return named
        for name in words.COLUMN_NAMES:
            for column in columns:
                if plain(column) == name:
                    return {column: detector}
        raise FeedsiftError(f"no label column among {listed(columns)}; name one with --label")

    def label(self, posts: list[tuple[int, Record]], rows: Rows) -> Iterator[LabelledPost]:
        reason = None
        for line, post in posts:
            labels: dict[str, bool] = {}
            try:
                for column, detector in self._columns.items():
                    labels |= _answers(post.pop(column, None), column, detector, self._meanings)
            except (ValueError, RecursionError) as error:
                reason = str(error)
                rows.reject(line, reason)
            else:
                self._any_read = True
                yield cast(LabelledPost, post | {"labels": labels})
        if reason and len(posts) > 1 and not self._any_read:
            raise FeedsiftError(f"no row has a label ({reason}), or name another --label")


def _meanings(pairs: Sequence[str], detector: str | None) -> dict[str, str]:
    """What the user's own words stand for."""
    meanings = {}
    for pair in pairs:
        word, _, meaning = (part.strip() for part in pair.casefold().rpartition("="))
        try:
            _answers(meaning if word and meaning else "=", "", detector, {})
        except (ValueError, FeedsiftError):
            raise FeedsiftError(
                f'--label-word "{pair}": write it as removed=scam or approved=ham; '
                "with --detector, also as removed=yes"
            ) from None
        meanings[word] = meaning
    return meanings


def _answers(
    value: Any, column: str, detector: str | None, meanings: dict[str, str]
) -> dict[str, bool]:
    if isinstance(value, str) and value.startswith("{"):
        value = msgspec.json.decode(value)
    if isinstance(value, dict) and value.keys() == {"choices"}:  # in Label Studio's CSV
        value = value["choices"]
    if isinstance(value, dict):
        return _each_answer(value, meanings)
    if isinstance(value, list):
        return _agreed(_answers(each, column, detector, meanings) for each in value)
    word = as_text(value).strip().casefold()
    if word in meanings:
        return _answers(meanings[word], column, detector, {})
    if word in words.UNKNOWN:
        return {}
    if (answer := words.yes_or_no(word)) is not None:
        if not detector:
            raise FeedsiftError(
                f'column "{column}" says "{word}", but not to what; name the detector, '
                "as in --detector spam"
            )
        return {detector: answer}
    if _BETWEEN_WORDS.search(word):
        return _answers(_BETWEEN_WORDS.split(word), column, detector, meanings)
    return _class_answers(word, column, detector)


def _agreed(several: Iterable[dict[str, bool]]) -> dict[str, bool]:
    said = {pair for answers in several for pair in answers.items()}
    agreed = dict(sorted(said))
    if len(agreed) < len(said) or {(_HARMLESS, True), ("spam", True)} <= said:
        raise ValueError("its labels contradict each other")
    return agreed


def _each_answer(labels: Record, meanings: dict[str, str]) -> dict[str, bool]:
    answers: dict[str, bool] = {}
    for name, said in labels.items():
        if not re.fullmatch(DETECTOR_NAME, name) or isinstance(said, dict):
            raise ValueError(f'"{name[:40]}" in labels is not a detector with a yes or a no')
        answers |= {name: said} if isinstance(said, bool) else _answers(said, name, name, meanings)
    return answers


def _class_answers(word: str, column: str, detector: str | None) -> dict[str, bool]:
    if plain(word) in words.HARMLESS:
        return {detector: False} if detector else {_HARMLESS: True}
    answer = words.class_answer(word, detector)
    if answer is None:
        raise ValueError(
            f'"{word[:30]}" in column "{column}" is no label; say what it means, as in '
            f'--label-word "{word[:30]}=scam" or "{word[:30]}=ham"'
        )
    named, positive = answer
    if detector == "scam" and answer == ("spam", True):
        return {_SPAM_AS_SCAM: True}
    if not detector and answer == ("scam", True):
        return {"scam": True, "spam": True}  # spam is bulk advertising or a scam
    return {detector or named: positive}
