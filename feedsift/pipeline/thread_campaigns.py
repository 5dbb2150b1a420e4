"""An author's later turns in one conversation, as a campaign."""

from collections.abc import Mapping
from typing import Any

from feedsift.models.threads import thread_in
from feedsift.pipeline.answers import Said
from feedsift.text.templates import Template, digest
from feedsift.times import now_ms


def thread_key(thread: str, source: str | None, author: object, conversation: object) -> int:
    """The campaign of an author's later turns in a conversation."""
    name = conversation if isinstance(conversation, str | int) and conversation != "" else thread
    return digest("thread", source or "", str(author), str(name))


def goes_by_thread(own: Template, said: Mapping[str, Said]) -> bool:
    """Whether a later turn's campaign is its thread. `said` holds the answers on its own text.

    A turn such as "Read them to me" means something only in its thread. It keeps the campaign of
    its text if that has a contact, or was answered yes.
    """
    return not (own.contacts or any(one.value and one.until > now_ms() for one in said.values()))


def thread_template(
    post: Mapping[str, Any], own: Template, said: Mapping[str, Said] | None = None
) -> Template | None:
    """The template to use in place of the post's `own`, if its campaign is its thread."""
    key = _key_in(post)
    return (
        Template(key, "", (), 0, 0, 0, False) if key and goes_by_thread(own, said or {}) else None
    )


def is_thread(campaign: int, post: Mapping[str, Any]) -> bool:
    return campaign == _key_in(post)


def _key_in(post: Mapping[str, Any]) -> int | None:
    if not (post.get("context") and (thread := thread_in(post))):
        return None
    return thread_key(thread, post.get("source"), post["author"], post.get("conversation"))
