"""Signs: the parts that a post is made of, such as "has an unknown link" or "names a bank".

A window's features include every pair of its signs. Pairs carry over to sources and languages
that words do not: a bank, a threat and an unknown link mean the same in any wording.
"""

import numpy as np

from feedsift.text.compiled import Indices, leading_zeros, step, trailing_zeros
from feedsift.text.hashing import Lookup, look_up

(
    NO_LINK,
    FAMILIAR_LINK,
    UNKNOWN_LINK,
    SHORTENED_LINK,
    CHAT_LINK,
    RENTED_HOST,
    USUAL_ENDING,
    RARE_ENDING,
    HYPHEN_IN_HOST,
    DIGIT_IN_HOST,
    SUBDOMAIN,
    LONG_HOST,
    LONG_PATH,
    BRAND_IN_HOST,
    LURE_IN_HOST,
    ADDRESS,
    PHONE_NUMBER,
    LONG_NUMBER,
    SHORT_NUMBER,
    MASKED_NUMBER,
    CLOCK,
) = (1 << bit for bit in range(21))
FIRST_WORD_SIGN = 21  # the bits from here on are the lists of words/general.toml, in order
SIGNS = 64
SIGN_ROWS = 64 * 64
MOST_SIGNS = 20  # of a window; more would cost time and tell nothing
MOST_PAIRS = MOST_SIGNS * (MOST_SIGNS + 1) // 2


@step
def listed_sign(lexicon: Lookup, key: int) -> int:
    """The sign of the list that has this key, or 0."""
    return (1 << look_up(lexicon, key)) & ~1


@step
def list_pairs(signs: int, rows: Indices, start: int) -> int:
    """Write a row for each sign, and one for each pair, from `start`. Returns where they end."""
    if signs & UNKNOWN_LINK:
        signs &= ~FAMILIAR_LINK  # or a phish would gain by also linking to the real site
    elif not signs & FAMILIAR_LINK:
        signs |= NO_LINK
    for _ in range(_count_bits(signs) - MOST_SIGNS):
        signs &= ~(1 << (63 - leading_zeros(signs)))
    # One loop over all pairs: with one inside another, the CPU mispredicts each inner one's end.
    count = _count_bits(signs)
    end, later, earlier = start + count * (count + 1) // 2, signs, signs
    for at in range(np.uint64(start), np.uint64(end)):
        rows[at] = trailing_zeros(later) << 6 | trailing_zeros(earlier)
        is_last = earlier & -earlier == later & -later
        later = later & (later - 1) if is_last else later
        earlier = signs if is_last else earlier & (earlier - 1)
    return end


@step
def _count_bits(bits: int) -> int:
    count = 0
    while bits:  # the compiler makes this one instruction
        bits &= bits - 1
        count += 1
    return count
