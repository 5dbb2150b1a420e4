"""The latest turns of each conversation, which become the context of its next post."""

from collections import OrderedDict
from collections.abc import Iterable
from sys import getsizeof
from typing import NamedTuple

from feedsift.models.threads import MOST_TURNS, TURN_LENGTH, turn_texts
from feedsift.pipeline.decode import Batch
from feedsift.schema import MAX_ID_LENGTH, Turn

MEMORY = 64 * 2**20  # bytes; the conversations that have been quiet for longest go first
KEPT_TURNS = 2 * MOST_TURNS  # of all who take part
MOST_DELETED = 100_000
_BYTES_PER_TURN = 600  # at worst, without its strings


class _Turn(NamedTuple):
    id: str
    turn: Turn
    size: int


class Conversations:
    def __init__(self, memory: int = MEMORY) -> None:
        self._room = memory
        self._turns: OrderedDict[int, list[_Turn]] = OrderedDict()
        self._deleted: OrderedDict[int, None] = OrderedDict()

    def follow(self, batch: Batch) -> None:
        """Give each post of a conversation the turns before it, and remember it."""
        names = batch.column("conversation")
        if names.count(None) == len(names):
            return
        columns = batch.column("source"), batch.column("author"), batch.texts
        posts = zip(names, batch.ids, *columns, batch.column("context"), strict=True)
        for row, (name, post_id, source, author, text, given) in enumerate(posts):
            if name is None or name == "" or len(str(author)) > MAX_ID_LENGTH:
                continue
            turn = Turn(author=author, text=text[-TURN_LENGTH:])
            before = self._add(hash((source, str(name))), post_id, turn)
            if before and not any(isinstance(one, dict) for one in given or ()):
                # A turn that the producer quotes as a bare text is known here with its author.
                known = {one["text"] for one in before}
                quoted = [one for one in turn_texts(given) or () if one not in known]
                batch.recalled[row] = [*before, *quoted]

    def forget(self, ids: Iterable[str]) -> None:
        self._deleted.update(dict.fromkeys(map(hash, ids)))
        while len(self._deleted) > MOST_DELETED:
            self._deleted.popitem(last=False)

    def _add(self, conversation: int, post_id: str, turn: Turn) -> list[Turn]:
        """Remember a turn, and return the turns before it. An edit or a redelivery replaces the
        turn with the same id."""
        turns = self._turns.pop(conversation, [])
        size = _BYTES_PER_TURN + sum(map(getsizeof, (post_id, turn["author"], turn["text"])))
        at = next((at for at, one in enumerate(turns) if one.id == post_id), len(turns))
        self._room += sum(one.size for one in turns[at : at + 1]) - size
        turns[at : at + 1] = [_Turn(post_id, turn, size)]
        before = [one.turn for one in turns[:at] if hash(one.id) not in self._deleted]
        if len(turns) > KEPT_TURNS:
            self._room += turns.pop(0).size
        self._turns[conversation] = turns
        while self._room < 0:
            self._room += sum(one.size for one in self._turns.popitem(last=False)[1])
        return before
