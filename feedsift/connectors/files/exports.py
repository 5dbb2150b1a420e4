"""The JSON that apps export, and where each keeps the fields of a post.

Every value is a JMESPath, with the functions of `paths.py`. Beside an item's own keys, it can use
`within`, the keys that lead to the item's list, and `wrapper`, the fields beside that list
(in a large document, only those before it).
"""

from typing import Any, NamedTuple

from feedsift.connectors.files.paths import expression
from feedsift.connectors.files.rows import Record


class Export:
    """`when` tells its items from others. `lists` lead to them, where a document wraps them.

    `data` is an object whose keys are read as columns are.
    """

    def __init__(
        self, when: str, lists: tuple[str, ...] = (), data: str = "`{}`", **fields: str
    ) -> None:
        self.lists = lists
        self._when = when
        pairs = ", ".join(f"{field}: {path}" for field, path in fields.items())
        self._reshaping = f"merge({{{pairs}}}, {data})"

    def fits(self, item: Record) -> bool:
        return bool(expression(self._when)(item))

    def record(self, item: Record) -> Record:
        found: dict[str, Any] = expression(self._reshaping)(item)
        return {key: value for key, value in found.items() if value is not None}


class Wrapper(NamedTuple):
    within: str = ""
    fields: Record = {}  # noqa: RUF012 (never changed)
    size: int = 0  # of the fields, which each item may copy


_EMBED = "[author.name, title, description, fields[].[name, value], footer.text, url]"
_ANNOTATION = "(annotations[?ground_truth] || annotations[?!was_cancelled])[-1]"
_MMS_PARTS = "__parts[?ct == 'text/plain'].text"

EXPORTS = {
    "X posts": Export(
        "tweet.id_str && tweet.full_text != null",
        source="'x'",
        id="key(['x', tweet.id_str])",
        text="x_text(tweet.full_text, tweet.entities.urls[].[url, expanded_url])",
        media="media(tweet.extended_entities.media[].type)",
        created_at="moment(tweet.created_at)",
    ),
    "X long posts": Export(
        "noteTweet.noteTweetId",
        source="'x'",
        id="key(['x', noteTweet.noteTweetId])",
        text="x_text(noteTweet.core.text, noteTweet.core.urls[].[shortUrl, expandedUrl])",
        created_at="noteTweet.createdAt",
    ),
    "X messages": Export(
        "within == 'dmConversation.messages'",
        lists=("dmConversation.messages",),
        source="'x'",
        id="key(['x', messageCreate.id])",
        text="x_text(messageCreate.text, messageCreate.urls[].[url, expanded])",
        author="messageCreate.senderId",
        recipient="messageCreate.recipientId",
        conversation="wrapper.conversationId",
        created_at="messageCreate.createdAt",
    ),
    "Telegram Desktop": Export(
        "wrapper.id && type && date && (date_unixtime || from_id || actor_id)",
        lists=("messages", "chats.list.messages", "left_chats.list.messages"),
        source="'telegram'",
        id="key(['telegram', wrapper.id, id])",
        text="""shown(
            [rich_text(text), rich_texts(rich_message), rich_text(poll.question)],
            [rich_texts(poll.answers), contact_information.phone_number,
             inline_bot_buttons[].lines([text, (type == 'url' && data) || null])])""",
        media="media([(photo && 'image') || null, mime_type])",
        author="from_id || from",
        author_name="from",
        conversation="wrapper.id",
        created_at="moment(date_unixtime) || date",
        revision="edited_unixtime",
    ),
    "Discord": Export(
        "author.id && timestamp && content != null && embeds != null",
        lists=("messages",),
        source="'discord'",
        id="key(['discord', id])",
        text=f"""shown(
            [content, forwardedMessage.content],
            [[embeds, forwardedMessage.embeds][] | [?@].lines({_EMBED}),
             components[].components[].lines([label, url])])""",
        media="media(attachments[].not_null(content_type, 'file'))",
        author="author.id",
        author_name="author.name || author.username",
        conversation="wrapper.channel.id || channel_id",
        created_at="timestamp",
        revision="epoch_ms(timestampEdited || edited_timestamp)",
    ),
    "SMS Import / Export": Export(
        "_id && thread_id && date && (type || msg_box) && (body != null || m_type)",
        source="'sms'",
        id=f"""key(['sms', digest([
            address || __sender_address.address, date, type || msg_box,
            lines([body, {_MMS_PARTS}])])])""",
        text=f"shown([body, {_MMS_PARTS}], [subject, sub])",
        media="media(__parts[].ct)",
        author="(type == '1' && address) || (msg_box == '1' && __sender_address.address) || null",
        recipient="(type != '1' && address) || __recipient_addresses[0].address",
        conversation="thread_id",
        created_at="moment(date)",
    ),
    "Mastodon's outbox": Export(
        "within == 'orderedItems' && actor && object",
        lists=("orderedItems",),
        source="'mastodon'",
        id="key(['mastodon', object.id])",
        text="""shown(
            [object.summary, html(object.content)],
            [object.attachment[].name, (object.oneOf || object.anyOf)[].name])""",
        media="media(object.attachment[].mediaType)",
        author="actor",
        created_at="object.published",
        revision="epoch_ms(object.updated)",
    ),
    "Label Studio": Export(
        "type(data) == 'object' && type(annotations) == 'array'",
        data="data",
        id="id",
        labels=f"{_ANNOTATION}.result[].value.choices[] || `[]`",
        labelled_by=f"{_ANNOTATION}.completed_by | email || id || @",
        labelled_at=f"{_ANNOTATION} | updated_at || created_at",
    ),
}
