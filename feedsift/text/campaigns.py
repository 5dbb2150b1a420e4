"""Campaigns: posts that differ only in names, amounts, link paths or disguise.

Most names show in the post itself, so `campaign_of` needs no state. The rest, as in scripts
without capitals, show only beside another post; `Campaigns` remembers recent ones for that.
"""

import re
from collections import OrderedDict
from os.path import commonprefix

from feedsift.schema import Post
from feedsift.text.contacts import read
from feedsift.text.tables import plain_letters
from feedsift.text.templates import (
    NAMED_LETTERS,
    PIVOTS,
    SLOT,
    Template,
    digest,
    letters,
    template_of,
)

_END = 10  # posts are compared if they share their contacts, or else this much of one end
_RIVALS = 8  # how many campaigns are kept for one such end
_LONGEST_COMPARED = 1000
_NAME_LETTERS = 20
_GREETING_LETTERS = 12
_CASED = re.compile(r"[a-z\u00c0-\u058f]")


def _folded(words: str) -> list[str]:
    return plain_letters(words).split()


_BEFORE_NAME = _folded("คุณ เรียน สวัสดี السيد عزيزي مرحبا שלום श्री प्रिय नमस्ते 尊敬的 亲爱的")
_AFTER_NAME = _folded("先生 女士 您好 你好 様 さん さま 님 जी")
_CASELESS_PIVOTS = _folded("ไม่ ห้าม อย่า 不 勿 别 ない नहीं")


def campaign_of(text: str, sender: str = "") -> str:
    """A short, generic text such as "ok" is a campaign only with others from the same sender."""
    return _name(template_of(text), sender)


def contacts_of(text: str) -> frozenset[str]:
    """The link domains, call-back numbers and handles that set a campaign apart."""
    return frozenset(read(text).names())


def sender_of(post: Post) -> str:
    """The author, or else the post's own id, which it shares with no other."""
    author = post.get("author")
    return str(post.get("id") if author is None else author)


def same_campaign(one: Template, other: Template) -> bool:
    if one.contacts != other.contacts:
        return False
    if _fills_slots(one.skeleton, other) or _fills_slots(other.skeleton, one):
        return True
    return _renamed(one.skeleton, other.skeleton)


class Campaigns:
    """Names each post's campaign, with a memory of at most `size` recent templates."""

    def __init__(self, size: int = 100_000) -> None:
        self._size = size
        self._named: OrderedDict[str, str] = OrderedDict()
        # Only a campaign's first post is compared, so that it cannot drift step by step.
        self._firsts: OrderedDict[str, list[tuple[Template, str]]] = OrderedDict()

    def assign(self, post: Post) -> str:
        template = template_of(post["text"])
        own = _name(template, sender_of(post))
        campaign = self._named.get(own) or self._resembled(template) or own
        self._keep(own, template, campaign)
        return campaign

    def remember(self, post: Post, campaign: str) -> None:
        """Let this post's like join a campaign that was named earlier, or elsewhere."""
        template = template_of(post["text"])
        self._keep(_name(template, sender_of(post)), template, campaign)

    def _resembled(self, template: Template) -> str | None:
        for end in _ends(template):
            for first, campaign in self._firsts.get(end, ()):
                if same_campaign(template, first):
                    return campaign
        return None

    def _keep(self, own: str, template: Template, campaign: str) -> None:
        self._named[own] = campaign
        self._named.move_to_end(own)
        if len(self._named) > self._size:
            self._named.popitem(last=False)
        for end in _ends(template):
            rivals = self._firsts.setdefault(end, [])
            if all(campaign != rival for _, rival in rivals):
                rivals[:] = [(template, campaign), *rivals[: _RIVALS - 1]]
            self._firsts.move_to_end(end)
            if len(self._firsts) > self._size:
                self._firsts.popitem(last=False)


def _name(template: Template, sender: str) -> str:
    return digest(template.skeleton, *template.contacts, sender if template.generic else "")


def _ends(template: Template) -> list[str]:
    skeleton = template.skeleton
    if len(skeleton) > _LONGEST_COMPARED or letters(skeleton) < NAMED_LETTERS:
        return []
    where = " ".join(template.contacts)
    ends = [f"{skeleton[-_END:]}>{where}", f"{skeleton[:_END]}<{where}"]
    return [*ends, where] if where else ends


def _fills_slots(slotted: str, other: Template) -> bool:
    """Whether `other` is `slotted` with names that its letter case had hidden."""
    filled = other.skeleton
    first, *rest = slotted.split(SLOT)
    if not rest or not filled.startswith(first):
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
    return stretch in PIVOTS or any(len(word) > 4 and word in stretch for word in PIVOTS)


def _renamed(one: str, other: str) -> bool:
    """Whether the two differ in one short stretch, where a script without capitals has a name."""
    start = len(commonprefix([one, other]))  # noqa: RUF071 (these are not paths)
    tail = len(commonprefix([one[start:][::-1], other[start:][::-1]]))  # noqa: RUF071
    before, after = one[:start], one[len(one) - tail :]
    names = one[start : len(one) - tail], other[start : len(other) - tail]
    if letters(before + after) < max(NAMED_LETTERS, 3 * max(map(letters, names))):
        return False
    if any(letters(name) > _NAME_LETTERS or _CASED.search(name) for name in names):
        return False
    if any(pivot in name for name in names for pivot in _CASELESS_PIVOTS):
        return False
    # Two names may begin or end alike, so a title need not touch the stretch that differs.
    if any(title in after[:6] for title in _AFTER_NAME):
        return True
    greeted = len(before) <= 3 * _GREETING_LETTERS and any(
        title in before[-_GREETING_LETTERS:] for title in _BEFORE_NAME
    )
    return all(names) and (greeted or letters(before) <= 3)
