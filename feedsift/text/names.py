"""Which of a post's tokens are names, which a campaign may change from post to post."""

from functools import cache
from pathlib import Path

from feedsift.text.cells import is_code
from feedsift.text.characters import ALNUM, CODE, DOT, LETTER, SPACE, UPPER
from feedsift.text.compiled import Indices, step
from feedsift.text.hashing import Lookup, build_lookup, look_up
from feedsift.text.hosts import read_lists
from feedsift.text.scan import Buffers
from feedsift.text.tables import word_key
from feedsift.text.tokens import token_end

# What a token is to a campaign. A capitalised word is a likely name until the whole post is read.
WORDING, IGNORED, CODE_WORD, NAME, LIKELY_NAME = range(5)

# In the order of the lists in name_cues.toml.
PIVOT, GREETING, TITLE, DEED, YOU, AFTER_YOU, YOUR, AFTER_YOUR, REFERENCE, CODE_CUE, SCHEME = range(
    1, 12
)

_MOST_NAMES, _MOST_WORDS, _LONGEST = 4, 3, 24
_COMMA, _COLON, _BANG, _QUERY, _BRACKET, _HYPHEN, _ARABIC_COMMA = map(ord, ",:!?]-،")


@cache
def cue_lists() -> dict[str, list[str]]:
    return read_lists(Path(__file__).with_name("name_cues.toml"))


@cache
def cue_table() -> Lookup:
    lists = enumerate(cue_lists().values(), 1)
    return build_lookup({word_key(word): cue for cue, words in lists for word in words})


@step
def _cue(text: Buffers, token: int, tokens: int, cues: Lookup) -> int:
    return look_up(cues, text.keys[token]) if 0 <= token < tokens else 0


@step
def _first_cell(text: Buffers, token: int, tokens: int) -> int:
    return text.cells[text.starts[min(token, tokens)]]  # type: ignore[no-any-return]


@step
def is_capitalised(text: Buffers, token: int) -> bool:
    start, end = text.starts[token], token_end(text.cells, text.starts, token)
    if not text.cells[start] & UPPER or end - start > _LONGEST:
        return False
    has_small = False
    for at in range(start + 1, end):
        has_small |= text.cells[at] & (LETTER | UPPER) == LETTER
    return has_small


@step
def _is_said_of_a_person(text: Buffers, token: int, tokens: int, cues: Lookup) -> bool:
    cue, second = _cue(text, token, tokens, cues), _cue(text, token + 1, tokens, cues)
    third, fourth = _cue(text, token + 2, tokens, cues), _cue(text, token + 3, tokens, cues)
    is_owner = cue == YOUR and (third == AFTER_YOUR) | (fourth == AFTER_YOUR)
    return is_owner or cue == DEED or (cue == YOU and second == AFTER_YOU)


@step
def _ends_a_salutation(cell: int, after_comma: bool) -> bool:
    others = cell == DOT or is_code(cell, _BANG) if after_comma else is_code(cell, _COLON)
    return others or is_code(cell, _COMMA)


@step
def _opens_sentence(text: Buffers, token: int, first: int, tokens: int, cues: Lookup) -> bool:
    """Whether the token starts a sentence, where a capital letter does not indicate a name."""
    before = _first_cell(text, token - 1, tokens) if token > first else DOT
    if before == DOT:
        if token > first + 1 and _cue(text, token - 2, tokens, cues) == TITLE:
            return False
    elif before & CODE not in (_COMMA, _BANG, _QUERY, _COLON, _BRACKET):
        return False
    is_pair = token + 1 < tokens and is_capitalised(text, token + 1)
    after = _first_cell(text, token + 1 + is_pair, tokens)
    if _ends_a_salutation(after, is_code(before, _COMMA)):
        return False
    return not _is_said_of_a_person(text, token + 1, tokens, cues)


@step
def mark_greeted(text: Buffers, roles: Indices, first: int, tokens: int, cues: Lookup) -> None:
    """The few words between an opening greeting and a comma are a name in any letter case."""
    token = first
    while token < min(first + 3, tokens) and not _first_cell(text, token, tokens) & ALNUM:
        token += 1
    if _cue(text, token, tokens, cues) != GREETING:
        return
    start, words = token + 1 + is_code(_first_cell(text, token + 1, tokens), _COMMA), 0
    for end in range(start, min(start + 2 * _MOST_WORDS + 1, tokens)):
        cell = _first_cell(text, end, tokens)
        if cell & CODE in (_COMMA, _BANG, _COLON, _ARABIC_COMMA):
            for member in range(start, end):
                roles[member] = NAME if roles[member] == WORDING else roles[member]
            return
        words += cell & ALNUM != 0
        is_word = roles[end] == WORDING and _cue(text, end, tokens, cues) != PIVOT
        if words > _MOST_WORDS or (cell & ALNUM and not is_word):
            return


@step
def mark_capitalised(text: Buffers, roles: Indices, first: int, tokens: int, cues: Lookup) -> None:
    runs = words = start = 0
    for token in range(first, tokens + 1):
        cell = _first_cell(text, token, tokens)
        if words and is_code(cell, _HYPHEN) and text.cells[text.starts[token] + 1] & UPPER:
            continue
        if (
            cell & UPPER
            and roles[token] == WORDING
            and (words or text.cells[text.starts[token] - 1] & SPACE)
            and is_capitalised(text, token)
            and _cue(text, token, tokens, cues) != PIVOT
            and not _opens_sentence(text, token, first, tokens, cues)
        ):
            start, words = start if words else token, words + 1
        elif words:
            for member in range(start, token if words <= _MOST_WORDS else start):
                roles[member] = LIKELY_NAME
            runs, words = runs + 1, 0
    for token in range(first, tokens if runs else first):
        if roles[token] == LIKELY_NAME:  # many capitals are a style, or German
            roles[token] = NAME if runs <= _MOST_NAMES else WORDING
