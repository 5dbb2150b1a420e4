"""An author's later turns in one conversation, as a campaign."""

from collections.abc import Mapping
from typing import Any

from feedsift.models.threads import thread_in
from feedsift.text.templates import Template, digest


def thread_key(thread: str, source: str | None, author: object, conversation: object) -> int:
    """The campaign of an author's later turns in a conversation."""
    name = conversation if isinstance(conversation, str | int) and conversation != "" else thread
    return digest("thread", source or "", str(author), str(name))


def goes_by_thread(own: Template) -> bool:
    """A later turn such as "Read them to me" means something only in its thread. One that gives a
    contact stays with the posts that share its template."""
    return not own.contacts


def thread_template(post: Mapping[str, Any], own: Template) -> Template | None:
    """In place of the post's `own`, if its campaign is its thread."""
    key = _key_in(post) if goes_by_thread(own) else None
    return Template(key, "", (), 0, 0, 0, False) if key else None


def is_thread(campaign: int, post: Mapping[str, Any]) -> bool:
    return campaign == _key_in(post)


def _key_in(post: Mapping[str, Any]) -> int | None:
    if not (post.get("context") and (thread := thread_in(post))):
        return None
    return thread_key(thread, post.get("source"), post["author"], post.get("conversation"))
