"""Features for detectors that read a whole post with its context, as sarcasm does.

The same word means different things in a reply, a remark and a headline, so each word gets a
second row that depends on the post's register.
"""

from feedsift.models.fast.features import Extent, Extractor, Scratch, extract, text_row
from feedsift.models.fast.windows import Ranges, unbroken
from feedsift.text.characters import ALNUM, CODE, Cells
from feedsift.text.compiled import Indices, glue, leading_zeros, step
from feedsift.text.hashing import CONTEXT, TONE, mix, pair

CONTEXT_READ = 160  # characters, from the end of the last turn
_REMARK, _HEADLINE, _REPLY, _ADDRESSED_REPLY = range(4)
_LONGEST_HEADLINE = 120
_AT = ord("@")


@glue
def read_context(codes: Cells, extractor: Extractor, scratch: Scratch, rows: Indices) -> int:
    """Write a row for each token of the last turn. It uses up `scratch`, so it comes first."""
    if not len(codes):
        return 0
    tokens = min(extract(codes, extractor, scratch).tokens, len(rows))
    for token in range(tokens):
        rows[token] = text_row(pair(CONTEXT, scratch.keys[token]))
    return tokens


@step
def _register(scratch: Scratch, extent: Extent, turns: int) -> int:
    if turns:
        return _ADDRESSED_REPLY if scratch.cells[1] & CODE == _AT else _REPLY
    length = extent.words_at
    is_bare = not extent.has_capitals and scratch.cells[length] & ALNUM
    return _HEADLINE if is_bare and length < _LONGEST_HEADLINE else _REMARK


@step
def _magnitude(number: int) -> int:
    return leading_zeros(number * number + 1)


@step
def describe_tone(
    scratch: Scratch, extent: Extent, start: int, turns: int, context: Indices
) -> Ranges:
    """Write the rows of the channels of tone, context and outline, from `start` on."""
    rows, keys, tokens = scratch.rows, scratch.keys, extent.tokens
    register = mix(TONE, _register(scratch, extent, turns))
    for token in range(tokens):
        rows[start + token] = text_row(pair(register, keys[token]))
    context_at = start + tokens
    for token in range(len(context)):
        rows[context_at + token] = context[token]
    outline_at = end = context_at + len(context)
    if tokens:
        first, last = keys[0], keys[tokens - 1]
        opening, close = pair(first, keys[min(1, tokens - 1)]), pair(last, keys[max(tokens - 2, 0)])
        sizes = _magnitude(tokens), min(turns, 5), _magnitude(len(context))
        for kind, key in enumerate((first, opening, last, close, *sizes)):
            rows[end] = text_row(pair(mix(TONE, ~kind), key))
            rows[end + 1] = text_row(pair(mix(register, ~kind), key))
            end += 2
    return unbroken(start, context_at), unbroken(context_at, outline_at), unbroken(outline_at, end)
