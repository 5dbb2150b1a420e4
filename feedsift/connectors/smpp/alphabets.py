"""The text that a message's bytes stand for, by its `data_coding`."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE

from gsm0338 import Codec

GSM = "gsm"
UCS2 = "utf-16-be"  # phones send emoji as surrogate pairs
OCTETS = "latin-1"  # keeps every byte, and the links in binary messages readable
_SMPP_CODINGS = {
    0x06: "iso8859-5",
    0x07: "iso8859-8",
    0x08: UCS2,
    0x0A: "iso2022-jp",
    0x0E: "euc-kr",
}
# A phone ignores an escape before any other character, so it must not hide that character.
_INVALID_ESCAPE = re.compile(rb"\x1b(?![\x0a\x14\x28\x29\x2f\x3c\x3d\x3e\x40\x65])")
_GSM_CODEC = Codec()


def alphabet_of(coding: int, default: str) -> str:
    if coding == 0:
        return default
    if coding < 0x10:
        return _SMPP_CODINGS.get(coding, OCTETS)
    # The rest are GSM 03.38's own coding groups.
    if coding < 0x80:
        return (GSM, OCTETS, UCS2, GSM)[coding >> 2 & 3]
    if coding >= 0xF0:
        return OCTETS if coding & 0x04 else GSM
    return UCS2 if coding >= 0xE0 else GSM


def decode_text(data: bytes, alphabet: str) -> str:
    if alphabet == GSM:
        return str(_GSM_CODEC.decode(_INVALID_ESCAPE.sub(b"", data), errors="replace")[0])
    if alphabet == UCS2 and data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        return data.decode("utf-16", errors="replace").replace("\ufeff", "")  # each part has a BOM
    return data.decode(alphabet, errors="replace")
