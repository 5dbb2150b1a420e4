"""The lists of words and hosts, as the table that a model carries."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from feedsift.models.fast import signs
from feedsift.models.fast.contacts import BRAND, LURE
from feedsift.models.fast.features import stem_length
from feedsift.text import scan
from feedsift.text.hashing import CONTACT, HOST_PART, STEM, Lookup, build_lookup, key_of, pair_of
from feedsift.text.hosts import read_lists
from feedsift.text.tables import contact_entries, plain_letters, word_key

WORDS = Path(__file__).with_name("words")

_IN_HOSTS = {  # the lists to look for inside the name of an unknown host
    LURE: "parcel penalty account blocked intrusion verify prize claim refund owed crypto casino",
    BRAND: "bank carrier brand authority",
}
_CONTACTS = {scan.WALLET: "crypto", scan.SERVICE_CODE: "bundle"}  # these count as a list's word
_BROKEN_UP = "messenger"  # filters look for these names, so senders write "Whats-App"


def build_lexicon() -> Lookup:
    general = read_lists(WORDS / "general.toml")
    bits = {name: bit for bit, name in enumerate(general, signs.FIRST_WORD_SIGN)}
    if signs.FIRST_WORD_SIGN + len(bits) > signs.SIGNS:
        raise ValueError("general.toml has more lists than there are signs")
    # A key that two languages put in different lists means nothing certain.
    claims = defaultdict(set)
    for path in sorted(WORDS.glob("*.toml")):
        for name, key in _keys(read_lists(path)):
            claims[key].add(bits[name])
    values = {key: min(claimed) for key, claimed in claims.items() if len(claimed) == 1}
    values |= {key: bits[name] for name, key in _keys(general)}
    for kind, names in _IN_HOSTS.items():
        values |= {word_key(word, HOST_PART): kind for n in names.split() for word in general[n]}
    values |= {key_of(CONTACT, chr(kind)): bits[name] for kind, name in _CONTACTS.items()}
    return build_lookup(values | contact_entries())


def _keys(lists: dict[str, list[str]]) -> Iterator[tuple[str, int]]:
    for name, entries in lists.items():
        for entry in entries:
            first, *more = entry.split("_")
            if more:
                yield name, _pair_key(first, more[0])
                continue
            yield name, word_key(entry)
            plain = plain_letters(entry)
            if not plain.isascii() and len(plain) >= (length := stem_length(ord(plain[0]))):
                yield name, word_key(plain[:length], STEM)
            for cut in range(2, len(plain) - 1) if name == _BROKEN_UP else ():
                yield name, _pair_key(plain[:cut], plain[cut:])


def _pair_key(first: str, second: str) -> int:
    return pair_of(word_key(first), word_key(second))
