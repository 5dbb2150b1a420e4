"""Campaigns: posts that differ only in names, amounts, link paths or disguise.

Most names are recognised within one post, so a template's key needs no state. Others, as in scripts
without capitals, are found only by comparing two posts. `Campaigns` remembers recent posts for
that.
"""

import re
from collections import OrderedDict
from collections.abc import Sequence
from math import inf
from os.path import commonprefix

from feedsift.text.names import cue_lists
from feedsift.text.skeletons import NAMED_LETTERS, SLOT, letters_in
from feedsift.text.tables import plain_letters, skeleton_of
from feedsift.text.templates import Template, in_hex, templates_of

_BUCKET_SIZE = 8  # campaigns that are kept for each prefix or suffix hash
_LONGEST_COMPARED = 1000
_NAME_LETTERS = 20
_GREETING_LETTERS = 12
_CASED = re.compile(r"[a-z\u00c0-\u058f]")


def _folded(words: str) -> list[str]:
    return plain_letters(words).split()


_BEFORE_NAME = _folded("คุณ เรียน สวัสดี السيد عزيزي مرحبا שלום श्री प्रिय नमस्ते 尊敬的 亲爱的")
_AFTER_NAME = _folded("先生 女士 您好 你好 様 さん さま 님 जी")
_PIVOTS = frozenset(map(skeleton_of, cue_lists()["pivots"]))
_CASELESS_PIVOTS = _folded("ไม่ ห้าม อย่า 不 勿 别 ない नहीं")


def campaigns_of(texts: Sequence[str]) -> list[str]:
    """Each text's campaign, as far as the text shows it by itself."""
    return [in_hex(template.key) for template in templates_of(texts, [""] * len(texts))]


class Campaigns:
    """Names each post's campaign, with a memory of at most `size` recent templates, or of all."""

    def __init__(self, size: int | None = 100_000) -> None:
        self._size = size or inf
        self._joined: OrderedDict[int, int] = OrderedDict()
        # Only a campaign's first post is compared, so that it cannot drift step by step.
        self._firsts: OrderedDict[int, tuple[tuple[Template, int], ...]] = OrderedDict()

    def assign(self, template: Template) -> int:
        campaign = self.find(template)
        if campaign is None:
            self._add_first(template, template.key)
            return template.key
        if campaign != template.key:
            self._join(template, campaign)
        return campaign

    def remember(self, template: Template, campaign: int) -> None:
        """Make posts like this one join a campaign that already has a key."""
        self._join(template, campaign)
        self._add_first(template, campaign)

    def find(self, template: Template) -> int | None:
        if template.key in self._joined:
            return self._joined[template.key]
        for end in _ends(template):
            for first, campaign in self._firsts.get(end, ()):
                if first.key == template.key or _resembles(template, first):
                    return campaign
        return None

    def _join(self, template: Template, campaign: int) -> None:
        self._joined[template.key] = campaign
        if len(self._joined) > self._size:
            self._joined.popitem(last=False)

    def _add_first(self, template: Template, campaign: int) -> None:
        for end in _ends(template):
            rivals = self._firsts.pop(end, ())
            if rivals and rivals[0][0].key == template.key:
                rivals = rivals[1:]
            self._firsts[end] = ((template, campaign), *rivals[: _BUCKET_SIZE - 1])
            if len(self._firsts) > self._size:
                self._firsts.popitem(last=False)


def _ends(template: Template) -> tuple[int, ...]:
    """Posts are compared if they share their contacts, and one end of their wording."""
    if template.letters < NAMED_LETTERS or len(template.skeleton) > _LONGEST_COMPARED:
        return ()
    contacts = hash(template.contacts)
    ends = (template.tail ^ contacts, template.head ^ contacts)
    return (*ends, contacts) if template.contacts else ends


def _resembles(one: Template, other: Template) -> bool:
    if abs(one.letters - other.letters) > 4 * _NAME_LETTERS or one.contacts != other.contacts:
        return False
    if _fills_slots(one.skeleton, other) or _fills_slots(other.skeleton, one):
        return True
    return not one.skeleton.isascii() and _renamed(one.skeleton, other.skeleton)


def _letters(skeleton: str) -> int:
    return sum(map(letters_in, map(ord, skeleton)))


def _fills_slots(slotted: str, other: Template) -> bool:
    """Whether `other` is `slotted` with names that its letter case had hidden."""
    if SLOT not in slotted:
        return False
    filled = other.skeleton
    first, *rest = slotted.split(SLOT)
    if not filled.startswith(first):
        return False
    at = len(first)
    for part in rest:
        found = filled.find(part, at + 1, at + _NAME_LETTERS + len(part)) if part else len(filled)
        name = filled[at:found]
        if found <= at or len(name) > _NAME_LETTERS or _has_pivot(name):
            return False
        if name != SLOT and at > _GREETING_LETTERS and not other.hides_names:
            return False
        at = found + len(part)
    return at == len(filled)


def _has_pivot(stretch: str) -> bool:
    """The stretch has lost its spaces, so short pivots count only when they are all of it."""
    return stretch in _PIVOTS or any(len(word) > 4 and word in stretch for word in _PIVOTS)


def _renamed(one: str, other: str) -> bool:
    """Whether the two differ in one short stretch, where a script without capitals has a name."""
    start = len(commonprefix([one, other]))  # noqa: RUF071 (these are not paths)
    tail = len(commonprefix([one[start:][::-1], other[start:][::-1]]))  # noqa: RUF071
    before, after = one[:start], one[len(one) - tail :]
    names = one[start : len(one) - tail], other[start : len(other) - tail]
    if any(_CASED.search(name) or len(name) > _NAME_LETTERS for name in names):
        return False
    longest = max(map(_letters, names))
    if longest > _NAME_LETTERS or _letters(before + after) < max(NAMED_LETTERS, 3 * longest):
        return False
    if any(pivot in name for name in names for pivot in _CASELESS_PIVOTS):
        return False
    # Two names may begin or end alike, so a title need not touch the stretch that differs.
    if any(title in after[:6] for title in _AFTER_NAME):
        return True
    greeted = len(before) <= 3 * _GREETING_LETTERS and any(
        title in before[-_GREETING_LETTERS:] for title in _BEFORE_NAME
    )
    return all(names) and (greeted or _letters(before) <= 3)
