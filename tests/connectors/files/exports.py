"""Model-written exports, shaped as each app writes them."""

import json

AT = "2026-03-04T10:00:00+00:00"
EPOCH = 1772618400
LINK = "https://prize.example/c"


def javascript(name, items):
    return f"window.YTD.{name}.part0 = {json.dumps(items, indent=2)}"


def chosen(*words, **more):
    result = [{"type": "choices", "from_name": "kind", "value": {"choices": list(words)}}]
    return {"result": result, "was_cancelled": False, "ground_truth": False} | more


TWEET = {
    "id_str": "11",
    "created_at": "Wed Mar 04 10:00:00 +0000 2026",
    "full_text": "Tom &amp; Jo https://t.co/Ab1",
    "entities": {"urls": [{"url": "https://t.co/Ab1", "expanded_url": LINK}]},
}
NOTE = {"noteTweetId": "12", "createdAt": AT, "core": {"text": "At length", "urls": []}}
DIRECT = {
    "id": "13",
    "senderId": "1",
    "recipientId": "2",
    "createdAt": AT,
    "text": "See https://t.co/Cd2",
    "urls": [{"url": "https://t.co/Cd2", "expanded": LINK}],
}
DIALOGUE = {
    "conversationId": "1-2",
    "messages": [{"joinConversation": {}}, {"messageCreate": DIRECT}],
}
SENT = {"type": "message", "date": "2026-03-04T11:00:00", "date_unixtime": str(EPOCH)}
SENT |= {"from": "Zoë", "from_id": "user5"}
TELEGRAM = {
    "name": "Choir",
    "type": "private_group",
    "id": 70,
    "messages": [
        SENT | {"id": 1, "type": "service", "action": "pin_message", "text": ""},
        SENT
        | {
            "id": 2,
            "edited_unixtime": "1772618500",
            "text": ["Pa", {"type": "bold", "text": "y "}, {"text": "here", "href": LINK}],
            "inline_bot_buttons": [[{"type": "url", "text": "Go", "data": "https://go.example"}]],
        },
        SENT | {"id": 3, "text": "", "poll": {"question": "When?", "answers": [{"text": "Now"}]}},
        SENT | {"id": 4, "rich_message": {"blocks": [{"text": {"text": [{"text": "Deep"}]}}]}},
    ],
}
EMBED = {"title": "Prize", "url": LINK, "fields": [{"name": "Fee", "value": "£5"}]}
DISCORD = {
    "guild": {"id": "1", "name": "Choir"},
    "channel": {"id": "2", "topic": "long " * 1000},
    "messages": [
        {"id": "31", "timestamp": AT, "content": "Look", "embeds": [EMBED]}
        | {"author": {"id": "4", "name": "zoe"}},
        {"id": "32", "timestamp": AT, "content": "", "embeds": [], "author": {"id": "4"}},
    ],
    "messageCount": 2,
}
SMS = {"_id": "1", "thread_id": "3", "address": "+15550100", "date": f"{EPOCH}000", "type": "1"}
MMS = {
    "_id": "1",
    "thread_id": "4",
    "date": str(EPOCH),
    "msg_box": "1",
    "m_type": "132",
    "sub": "Parcel",
    "__sender_address": {"address": "+15550111"},
    "__parts": [{"ct": "application/smil", "text": "<smil/>"}, {"ct": "text/plain", "text": "Pay"}],
}
MESSAGES = [SMS | {"body": "Café?"}, SMS | {"_id": "2", "type": "2", "body": "Yes"}, MMS]
TOOT = {
    "id": "https://toot.example/1",
    "published": AT,
    "summary": "Money",
    "content": f'<p>Go <a href="{LINK}">here</a></p>',
    "attachment": [{"name": "A coin", "mediaType": "image/png"}],
    "oneOf": [{"name": "Heads"}],
}
ACTOR = {"actor": "https://toot.example/zoe"}
OUTBOX = {
    "@context": ["https://www.w3.org/ns/activitystreams"],
    "id": "outbox.json",
    "orderedItems": [
        ACTOR | {"type": "Create", "object": TOOT},
        ACTOR | {"type": "Announce", "object": "https://other.example/9"},
    ],
}
TASKS = [
    {
        "id": 1,
        "data": {"title": "Prize", "body": "Pay £5"},
        "annotations": [
            chosen("ham", completed_by=1),
            chosen("scam", "spam", completed_by={"id": 2, "email": "z@a.example"}, updated_at=AT),
            chosen("ham", was_cancelled=True),
        ],
        "predictions": [chosen("sarcasm")],
    },
    {
        "id": 2,
        "data": {"title": "Oak", "body": None},
        "annotations": [chosen("ham", completed_by=1)],
    },
    {"id": 3, "data": {"title": "New", "body": ""}, "annotations": []},
]

# By its name in `EXPORTS`: the file's name, its JSON, and some fields of each of its posts.
SAMPLES = {
    "X posts": (
        "data/tweets.js",
        [{"tweet": TWEET}],
        [{"id": "x:11", "text": f"Tom & Jo {LINK}", "source": "x", "created_at": AT}],
    ),
    "X long posts": (
        "data/note-tweet.js",
        [{"noteTweet": NOTE}],
        [{"id": "x:12", "text": "At length"}],
    ),
    "X messages": (
        "data/direct-messages.js",
        [{"dmConversation": DIALOGUE}],
        [{"text": f"See {LINK}", "author": "1", "recipient": "2", "conversation": "1-2"}],
    ),
    "Telegram Desktop": (
        "ChatExport/result.json",
        TELEGRAM,
        [
            {"text": f"Pay here {LINK} \n¶ Go\nhttps://go.example", "revision": 1772618500},
            {
                "text": "When?\n¶ Now",
                "id": "telegram:70:3",
                "author": "user5",
                "conversation": "70",
            },
            {"text": "Deep", "author_name": "Zoë", "created_at": AT},
        ],
    ),
    "Discord": (
        "Choir - general.json",
        DISCORD,
        [{"text": f"Look\n¶ Prize\nFee\n£5\n{LINK}", "author": "4", "conversation": "2"}],
    ),
    "SMS Import / Export": (
        "messages.ndjson",
        MESSAGES,
        [
            {"text": "Café?", "author": "+15550100", "conversation": "3", "created_at": AT},
            {"text": "Yes", "author": None, "recipient": "+15550100", "conversation": "3"},
            {"text": "Pay\n¶ Parcel", "media": None, "author": "+15550111", "created_at": AT},
        ],
    ),
    "Mastodon's outbox": (
        "outbox.json",
        OUTBOX,
        [
            {
                "text": f"Money\nGo here {LINK}\n¶ A coin\n¶ Heads",
                "author": ACTOR["actor"],
                "media": ["image"],
            }
        ],
    ),
    "Label Studio": (
        "project-1.json",
        TASKS,
        [
            {"text": "Prize\nPay £5", "labels": ["scam", "spam"], "labelled_by": "z@a.example"},
            {"text": "Oak", "id": "2", "labels": ["ham"], "labelled_by": 1},
            {"text": "New", "labels": []},
        ],
    ),
}


def written(name, document):
    if name.endswith(".js"):
        return javascript("tweets", document)
    if name.endswith(".ndjson"):
        return "\n".join(json.dumps(each, ensure_ascii=False) for each in document)
    return json.dumps(document, ensure_ascii=False, indent=None if "outbox" in name else 1)
