"""A post's template: its text without names, amounts, link paths and disguise."""

import re
from collections.abc import Sequence
from hashlib import blake2b

from msgspec import Struct

from feedsift.schema import Post
from feedsift.text import skeletons
from feedsift.text.contacts import read_all

LINKED_LETTERS = 8  # with fewer beside a link, its path is all that the post says


class Template(Struct, frozen=True, array_like=True, gc=False):
    """`key` names the campaign, unless the post resembles an earlier one. `head` and `tail` are
    hashes of the skeleton's ends, by which such a post is found."""

    key: int
    skeleton: str
    contacts: tuple[str, ...]
    head: int
    tail: int
    letters: int
    hides_names: bool  # it has no capitalised words, so its names are in the skeleton


def templates_of(texts: Sequence[str], senders: Sequence[str]) -> list[Template]:
    """A short, generic text such as "ok" has the same key only from the same sender."""
    found = skeletons.skeletons_of(texts)
    facts = found.facts[:, : skeletons.BODY + 1].tolist()
    readings = read_all([text[row[-1] :] for text, row in zip(texts, facts, strict=True)])
    templates = []
    for skeleton, (head, tail, letters, hides_names, _), reading, sender in zip(
        found.texts(), facts, readings, senders, strict=True
    ):
        contacts = tuple(reading.names()) if reading.contacts else ()
        if letters < LINKED_LETTERS:
            contacts += tuple(reading.paths)
        is_generic = not contacts and letters < skeletons.GENERIC_LETTERS
        key = digest(skeleton, *contacts, sender if is_generic else "")
        templates.append(Template(key, skeleton, contacts, head, tail, letters, hides_names == 1))
    return templates


def sender_of(post: Post) -> str:
    """The author, or else the post's own id, which it shares with no other."""
    author = post.get("author")
    return str(post.get("id") if author is None else author)


def digest(*parts: str) -> int:
    """A signed 64-bit number, as databases store them."""
    joined = "\0".join(parts).encode(errors="replace")
    return int.from_bytes(blake2b(joined, digest_size=8).digest(), signed=True)


def in_hex(key: int) -> str:
    return key.to_bytes(8, signed=True).hex()


def from_hex(name: str) -> int:
    """0, which names no campaign, for what `in_hex` cannot have written."""
    is_key = re.fullmatch(r"[0-9a-f]{16}", name)
    return int.from_bytes(bytes.fromhex(name), signed=True) if is_key else 0
