"""A batch's verdicts as columns, and as JSON."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import repeat
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from feedsift.models.bundle import Bundle
from feedsift.models.threads import SCAM
from feedsift.pipeline.answers import Said
from feedsift.pipeline.decode import Batch
from feedsift.pipeline.json_columns import Column, escaped, joined, score_objects
from feedsift.pipeline.policy import ACTIONS, Decisions, Judge
from feedsift.schema import MAX_ID_LENGTH, Action, Rule, Span
from feedsift.text.index import Mentions

_encode = msgspec.json.Encoder().encode
_MIDDLE = b'","revision":%d,"action":%b,"scores":'  # between the id and the scores
_BY_THREAD = Rule(rule="it was scored together with its author's earlier turns")
_ACTIONS = list(map(_encode, ACTIONS))
_FIRST_MIDDLES = np.array([_MIDDLE % (0, action) for action in _ACTIONS], object)


@dataclass(frozen=True)
class Verdicts:
    batch: Batch
    mentions: Mentions
    bundle: Bundle
    judge: Judge
    scores: NDArray[np.float64]
    decisions: Decisions
    deep_rows: Sequence[int]  # those that the deep model scored
    by_thread: Container[int]  # those that scored higher with their author's earlier turns
    at: int

    @property
    def detectors(self) -> tuple[str, ...]:
        return self.bundle.detectors

    @property
    def actions(self) -> NDArray[np.int8]:
        return self.decisions.actions

    def lines(self) -> bytes:
        """Every plain verdict, as JSON Lines."""
        return b"\n".join([*self._plain, b""])

    def encode(
        self,
        rows: Sequence[int] | None = None,
        reasons: bool = False,
        post: bool = False,
        extras: Iterable[Mapping[str, Any]] | None = None,
    ) -> list[bytes]:
        """The JSON verdict of each row. `extras` holds more fields for each."""
        plain = self._plain[:] if rows is None else [self._plain[row] for row in rows]
        if not (plain and (reasons or post or extras)):
            return plain
        rows = range(len(plain)) if rows is None else rows
        parts: list[bytes | Column] = [[verdict[:-1] for verdict in plain]]
        if post:
            parts += [b',"post":', self._posts(rows)]
        if reasons:
            parts += [b',"reasons":', map(_encode, self._reasons(rows))]
        return joined(*parts, map(_last_fields, extras) if extras else b"}")

    def reasons(self, rows: Sequence[int]) -> list[list[Rule | Span]]:
        """For each row, the rule that decided, then the spans that moved the score most."""
        return list(map(msgspec.to_builtins, self._reasons(rows))) if len(rows) else []

    def _reasons(self, rows: Sequence[int]) -> Iterator[list[Any]]:
        chosen = np.asarray(rows, np.intp)
        levels = self.decisions.levels[chosen]
        detectors = self.judge.deciding_detectors(self.scores[chosen], levels).tolist()
        texts, contexts = self.batch.texts, self.batch.contexts
        spans = self.bundle.fast.spans(
            [texts[row] for row in rows], detectors, contexts and [contexts[row] for row in rows]
        )
        tables = self.decisions.tables[chosen].tolist()
        thresholds = list(zip(tables, detectors, levels.max(axis=1).tolist(), strict=True))
        rules = {each: Rule(rule=self.judge.describe(*each)) for each in set(thresholds)}
        rulings, answers = self.decisions.rulings, self.decisions.answers
        for row, threshold, found in zip(rows, thresholds, spans, strict=True):
            decided = rulings.get(row) or (row in answers and answers[row][0])
            rule = Rule(rule=decided.rule) if decided else rules[threshold]
            is_raised = row in self.by_thread and self.detectors[threshold[1]] == SCAM
            yield [rule, _BY_THREAD, *found] if is_raised else [rule, *found]

    def _posts(self, rows: Sequence[int]) -> Column:
        batch = self.batch
        if batch.shape.standard and not batch.recalled:
            return map(batch.records.__getitem__, rows)  # checked, so they can be spliced in
        return map(_encode, batch.posts(rows))

    @cached_property
    def _plain(self) -> list[bytes]:
        ids = escaped(self.batch.ids, self.batch.keys)
        scores = score_objects(self.detectors, self.scores)
        return joined(b'{"id":"', ids, self._middles(), scores, self._endings())

    def _middles(self) -> Column:
        middles: list[bytes] = _FIRST_MIDDLES.take(self.actions).tolist()
        for row, revision in self.batch.edits.items():
            middles[row] = _MIDDLE % (revision, _ACTIONS[self.actions[row]])
        return middles

    def _endings(self) -> Column:
        """Most rows differ only by their source, so each different ending is encoded once."""
        sources, decisions = self.batch.column("source"), self.decisions
        ending = cache(self._ending)
        usual = {source: ending(source) for source in set(sources)}
        special = {*decisions.rulings, *decisions.answers, *decisions.shadowed, *self.deep_rows}
        special.update(decisions.shadow_rules)
        if len(usual) == 1 and not special:
            return repeat(usual[sources[0]])
        endings, deep = list(map(usual.__getitem__, sources)), set(self.deep_rows)
        for row in special:
            marks = (row in decisions.rulings, row in decisions.shadowed, row in deep)
            named = decisions.answers.get(row), decisions.shadow_rules.get(row, ())
            endings[row] = ending(sources[row], *named, *marks)
        return endings

    def _ending(
        self,
        source: str | None,
        answer: tuple[Said, Action] | None = None,
        shadow_rules: tuple[str, ...] = (),
        ruled: bool = False,
        shadowed: bool = False,
        deep: bool = False,
    ) -> bytes:
        by = "rule" if ruled else "model"
        fields: dict[str, Any] = {"model": self.bundle.version, "by": by, "at": self.at}
        if source is not None:
            fields["source"] = source[:MAX_ID_LENGTH]
        if answer:
            fields |= {"by": "moderator", "answer": answer[0].answer, "model_action": answer[1]}
        if shadowed:
            fields["shadow"] = "flag"
        if shadow_rules:
            fields["shadow_rules"] = shadow_rules
        if self.bundle.deep:
            fields["scored_by"] = "deep" if deep else "fast"
        return _last_fields(fields)


def _last_fields(fields: Mapping[str, Any]) -> bytes:
    """These fields as the end of a JSON object: a comma, the fields and the closing brace."""
    return b"," + _encode(fields)[1:] if fields else b"}"
