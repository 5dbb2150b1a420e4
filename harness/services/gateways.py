"""Callers that do as Twilio, Kannel and Mastodon's webhooks do, with retries turned on."""

import asyncio
import hmac
import json
import threading
from contextlib import suppress
from itertools import count
from urllib.parse import urlencode
from uuid import uuid4

import aiohttp
from anyio.from_thread import start_blocking_portal
from twilio.request_validator import RequestValidator
from yarl import URL

from feedsift.stack.ports import free_port

CALLS_AT_ONCE = 64


class _Gateway:
    def __init__(self):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.acknowledged = 0
        self.flowing = threading.Event()
        self.flowing.set()
        self._numbers = count()
        self._calls = asyncio.Queue()
        self._loop = start_blocking_portal()
        self._portal = self._loop.__enter__()
        self._session = self._portal.call(aiohttp.ClientSession)
        self._callers = [self._portal.start_task_soon(self._caller) for _ in range(CALLS_AT_ONCE)]

    def offer(self, texts):
        calls = [self.call(text) for text in texts]
        self._portal.call(lambda: [self._calls.put_nowait(call) for call in calls])

    def cut(self):
        old, self._session = self._session, self._portal.call(aiohttp.ClientSession)
        self._portal.call(old.close)

    def close(self):
        for caller in self._callers:
            caller.cancel()
        self._portal.call(self._session.close)
        self._loop.__exit__(None, None, None)

    async def _caller(self):
        while True:
            method, url, headers, body = await self._calls.get()
            while not self.flowing.is_set():
                await asyncio.sleep(0.01)
            while not await self._try(method, URL(url, encoded=True), headers, body):
                await asyncio.sleep(0.3)
            self.acknowledged += 1

    async def _try(self, method, url, headers, body):
        with suppress(aiohttp.ClientError, OSError):
            async with self._session.request(method, url, headers=headers, data=body) as response:
                await response.read()
                return response.status == 200
        return False


class Twilio(_Gateway):
    TOKEN = "0123456789abcdef0123456789abcdef"
    PUBLIC_URL = "https://sms.example.com/twilio"

    def __init__(self):
        super().__init__()
        self.options = {"port": self.port, "auth_token": self.TOKEN, "public_url": self.PUBLIC_URL}

    def form(self, text):
        sid = f"SM{next(self._numbers):032x}"
        places = ("City", "State", "Zip", "Country")
        return {
            **{f"{end}{place}": "" for end in ("From", "To") for place in places},
            **dict.fromkeys(("MessageSid", "SmsSid", "SmsMessageSid"), sid),
            "AccountSid": "AC" + "0" * 32,
            "ApiVersion": "2010-04-01",
            "SmsStatus": "received",
            "NumMedia": "0",
            "NumSegments": "1",
            "From": "+15550100",
            "To": "+15550199",
            "Body": text,
        }

    def signed(self, url, form):
        return {"X-Twilio-Signature": RequestValidator(self.TOKEN).compute_signature(url, form)}

    def call(self, text):
        form = self.form(text)
        headers = self.signed(self.PUBLIC_URL, form)
        headers["Content-Type"] = "application/x-www-form-urlencoded"
        return "POST", f"{self.url}/", headers, urlencode(form).encode()


class Kannel(_Gateway):
    SECRET = "fedcba9876543210fedcba9876543210"

    def __init__(self):
        super().__init__()
        self.options = {"port": self.port, "secret": self.SECRET}

    def address(self, **fields):
        usual = {"secret": self.SECRET, "id": uuid4(), "from": "+15550100", "to": "+15550199"}
        query = usual | {"time": 1798876800, "coding": 0, "charset": "UTF-8"} | fields
        given = {name: value for name, value in query.items() if value is not None}
        return f"{self.url}/?{urlencode(given)}"

    def call(self, text):
        return "GET", self.address(text=text), {}, None


class MastodonWebhook(_Gateway):
    SECRET = "00112233445566778899aabbccddeeff00112233"

    def __init__(self):
        super().__init__()
        self.options = {"port": self.port, "secret": self.SECRET}

    def status(self, text, **fields):
        status = {"id": str(next(self._numbers)), "content": f"<p>{text}</p>"}
        return status | {"account": {"acct": "ann"}, "visibility": "public"} | fields

    def signed(self, event, about, secret=SECRET):
        """The headers and the body."""
        body = json.dumps({"event": event, "created_at": "2027-01-02T08:00:00Z", "object": about})
        signature = hmac.new(secret.encode(), body.encode(), "sha256").hexdigest()
        headers = {"Content-Type": "application/json", "X-Hub-Signature": f"sha256={signature}"}
        return headers, body.encode()

    def call(self, text):
        return "POST", f"{self.url}/", *self.signed("status.created", self.status(text))
