"""What a post's record shows, by the `app.bsky` Lexicons.

Authors write their own records, and the Lexicons allow fields and types that they do not name. So
each facet and each embed is read separately, and a malformed one does not hide the others.
"""

from collections.abc import Iterator
from typing import Any

from feedsift.connectors.changes import spell_out
from feedsift.connectors.shown import Attached, objects_in

# Past this, links are cut, or padding them would take the post over the size limit unscored.
MOST_LINK_CHARACTERS = 10_000
CUT_LINK_LENGTH = 200
_EMBED = "app.bsky.embed."
_LINK = "app.bsky.richtext.facet#link"
# A tool that saves events may drop `$type`. Then an embed's kind is told by its main field.
_KINDS = {
    "external": "external",
    "images": "images",
    "video": "video",
    "items": "gallery",
    "media": "recordWithMedia",
    "record": "record",
}


def read_embed(embed: object, attached: Attached) -> str | None:
    """Add the embed's card and media to `attached`. Returns the URI of a quoted record."""
    if not isinstance(embed, dict):
        return None
    kind = _kind(embed)
    if kind == "recordWithMedia":
        if isinstance(media := embed.get("media"), dict):
            _read_media(_kind(media), media, attached)
        return uri_in(embed.get("record"), "record")
    _read_media(kind, embed, attached)
    return uri_in(embed, "record") if kind == "record" else None


def uri_in(holder: object, field: str) -> str | None:
    """`holder[field]["uri"]`, if that is a string."""
    reference = holder.get(field) if isinstance(holder, dict) else None
    uri = reference.get("uri") if isinstance(reference, dict) else None
    return uri if isinstance(uri, str) else None


def _kind(embed: dict[str, Any]) -> str | None:
    if isinstance(name := embed.get("$type"), str):
        return name.removeprefix(_EMBED).removesuffix("#main")
    return next((kind for field, kind in _KINDS.items() if field in embed), None)


def _read_media(kind: str | None, embed: dict[str, Any], attached: Attached) -> None:
    if kind == "external" and isinstance(card := embed.get("external"), dict):
        attached.add_card(card.get("uri"), card)
    elif kind == "video":
        attached.add_file("video", embed.get("alt"))
    elif kind in ("images", "gallery"):
        for item in objects_in(embed.get("images" if kind == "images" else "items")):
            attached.add_file("image", item.get("alt"))


def with_full_links(text: str, facets: object) -> str:
    """Spell out each link facet. One whose byte range is invalid is added at the end."""
    links = sorted(_links(facets))
    if sum(len(uri) + 1 for _, _, uri in links) > MOST_LINK_CHARACTERS:
        starts = dict.fromkeys(uri[:CUT_LINK_LENGTH] for _, _, uri in links)
        return f"{text} {' '.join(starts)[:MOST_LINK_CHARACTERS]}"
    encoded = text.encode()
    pieces, misplaced = [], []
    done = 0
    for start, end, uri in links:
        if not (done <= start < end <= len(encoded) and _between_characters(encoded, start, end)):
            misplaced.append(uri)
            continue
        shown = encoded[start:end].decode()
        pieces.append(encoded[done:start].decode())
        pieces.append(spell_out(shown, uri))
        done = end
    pieces.append(encoded[done:].decode())
    return " ".join(["".join(pieces), *misplaced])


def _links(facets: object) -> Iterator[tuple[int, int, str]]:
    for facet in objects_in(facets):
        index = facet.get("index")
        index = index if isinstance(index, dict) else {}
        start, end = index.get("byteStart"), index.get("byteEnd")
        if not (isinstance(start, int) and isinstance(end, int)):
            start = end = 0
        for feature in objects_in(facet.get("features")):
            uri = feature.get("uri")
            if uri and isinstance(uri, str) and feature.get("$type", _LINK) == _LINK:
                yield start, end, uri


def _between_characters(encoded: bytes, *offsets: int) -> bool:
    return all(offset == len(encoded) or encoded[offset] & 0xC0 != 0x80 for offset in offsets)
