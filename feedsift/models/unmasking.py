"""A deep model has never seen fr33 pr1z3s, so it reads a disguised post in plain letters."""

from collections.abc import Sequence

from feedsift.text.strings import fold_all

_DISGUISED = 0.2  # a post is disguised if folding changes more than this share of its words


def unmasked(texts: Sequence[str]) -> list[str]:
    """Other posts stay as they are, since folding loses case and garbles Cyrillic and Greek."""
    plain = (folded.plain[1:].lower() for folded in fold_all(texts))
    return [
        folded if _is_disguised(text.lower(), folded) else text
        for text, folded in zip(texts, plain, strict=True)
    ]


def _is_disguised(written: str, plain: str) -> bool:
    if plain == written:
        return False
    words = plain.split()
    latin = words if plain.isascii() else list(filter(str.isascii, words))
    if 4 * len(latin) < 3 * len(words):
        return False
    changed = len(latin) - sum(map(set(written.split()).__contains__, latin))
    return changed > _DISGUISED * len(words)
