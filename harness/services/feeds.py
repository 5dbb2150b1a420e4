"""A Jetstream and a Mastodon server."""

import json
import logging
import socket
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qsl, urlsplit

from websockets.exceptions import ConnectionClosed
from websockets.frames import Frame, Opcode
from websockets.protocol import State
from websockets.sync.server import serve

DID = "did:plc:aaaaaaaaaaaaaaaaaaaaaaaa"
COLLECTION = "app.bsky.feed.post"


class _Feed:
    """Streams `frames` from where `_start` says. They are framed ahead, to spare the CPU."""

    def __init__(self):
        self.frames = []
        self.requests = []  # path and query
        self.connections = set()
        self.flowing = threading.Event()
        self.flowing.set()
        self._server = serve(
            self._stream,
            "127.0.0.1",
            0,
            process_request=self._note,
            ping_interval=None,
            logger=logging.Logger("unheard", logging.CRITICAL),
        )
        self.address = f"127.0.0.1:{self._server.socket.getsockname()[1]}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def send(self, event):
        raw = event if isinstance(event, bytes) else json.dumps(event).encode()
        self.frames.append(Frame(Opcode.TEXT, raw).serialize(mask=False))

    def cut(self):
        for connection in list(self.connections):
            with suppress(OSError):
                connection.socket.shutdown(socket.SHUT_RDWR)

    def close(self):
        self.cut()
        self._server.shutdown()

    def _note(self, connection, request):
        address = urlsplit(request.path)
        connection.query = dict(parse_qsl(address.query))
        connection.sent = self._start(connection.query)
        self.requests.append((address.path, connection.query))
        return self._answer(connection, address.path, request.headers)

    def _stream(self, connection):
        self.connections.add(connection)
        with suppress(OSError, ConnectionClosed):
            while connection.state is State.OPEN:
                frames = self.frames[connection.sent : connection.sent + 1000]
                if frames and self.flowing.is_set():
                    connection.socket.sendall(b"".join(frames))
                    connection.sent += len(frames)
                else:
                    time.sleep(0.01)
        self.connections.discard(connection)


class Jetstream(_Feed):
    def __init__(self):
        self.times = []
        self.now_us = time.time_ns() // 1000
        self.refuses_cursors = False
        super().__init__()
        self.options = {"url": f"ws://{self.address}/subscribe"}

    def offer(self, texts):
        for text in texts:
            self.commit("create", f"r{len(self.times)}", {"text": text})

    def uri(self, rkey):
        return f"at://{DID}/{COLLECTION}/{rkey}"

    def commit(self, operation, rkey, record=None):
        self.now_us += len(self.times) % 2  # pairs share a time, as on a busy server
        commit = {"rev": "3mptbypcq372f", "operation": operation, "collection": COLLECTION}
        commit["rkey"] = rkey
        if record is not None:
            commit["record"] = {"$type": COLLECTION, "createdAt": "2027-01-02T08:00:00Z", **record}
            commit["cid"] = "bafyrei" + "a" * 52
        self.send({"did": DID, "time_us": self.now_us, "kind": "commit", "commit": commit})

    def send(self, event):
        self.times.append(self.now_us)
        super().send(event)

    def _start(self, query):
        if "cursor" in query and not self.refuses_cursors:
            cursor = int(query["cursor"])
            later = (at for at, time_us in enumerate(self.times) if time_us >= cursor)
            return next(later, len(self.frames))
        return len(self.frames)

    def _answer(self, connection, path, headers):
        if self.refuses_cursors and "cursor" in connection.query:
            return connection.respond(400, '{"error": "CursorTooOld"}')
        return None


class Mastodon(_Feed):
    TOKEN = "token-of-the-moderator"

    def __init__(self):
        self.statuses = []
        self.notifications = []
        self.timeline_status = 200
        self.access = {}  # `timelines_access`
        self.permissions = 1 << 16  # of the token's role
        super().__init__()
        self.streaming_address = self.address
        self.options = {"url": f"http://{self.address}", "token": self.TOKEN}

    def offer(self, texts):
        for text in texts:
            self.event("update", self.publish(f"<p>{text}</p>"))

    def publish(self, content, **fields):
        """Put a status on the timeline, ten seconds after the last one."""
        number = 1_798_876_800_000 + 10_000 * len(self.statuses) << 16
        status = {"id": str(number), "content": content, "account": {"acct": "ann"}, **fields}
        self.statuses.append(status)
        return status

    def notify(self, kind, content):
        """A notification whose status is on no timeline."""
        number = len(self.notifications) + 1
        status = {"id": str(number), "content": content, "account": {"acct": "bo@other.example"}}
        self.notifications.append({"id": str(number), "type": kind, "status": status})
        return self.notifications[-1]

    def event(self, name, payload):
        payload = payload if isinstance(payload, str) else json.dumps(payload)
        self.send({"stream": ["public"], "event": name, "payload": payload})

    def _start(self, query):
        return len(self.frames)

    def _answer(self, connection, path, headers):
        if path == "/api/v2/instance":
            urls = {"streaming": f"ws://{self.streaming_address}"}
            configuration = {"urls": urls, "timelines_access": self.access}
            return connection.respond(200, json.dumps({"configuration": configuration}))
        if headers.get("Authorization") != f"Bearer {self.TOKEN}":
            return connection.respond(401, "")
        if path == "/api/v1/streaming":
            return None
        if path == "/api/v1/accounts/verify_credentials":
            role = {"permissions": str(self.permissions)}
            return connection.respond(200, json.dumps({"role": role}))
        items = self.notifications if path == "/api/v1/notifications" else self.statuses
        page = self._page(items, connection.query)
        response = connection.respond(self.timeline_status, json.dumps(page))
        response.headers["X-RateLimit-Reset"] = (
            datetime.now(UTC) + timedelta(seconds=1)
        ).isoformat()
        return response

    def _page(self, items, query):
        limit = min(int(query.get("limit", 20)), 40)
        statuses = sorted(items, key=lambda status: int(status["id"]))
        if "min_id" not in query:
            return statuses[-limit:][::-1]
        later = [status for status in statuses if int(status["id"]) > int(query["min_id"])]
        return later[:limit][::-1]
