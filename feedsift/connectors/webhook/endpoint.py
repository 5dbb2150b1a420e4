"""The user's endpoint, which gets verdicts signed as Standard Webhooks."""

import asyncio
from datetime import UTC, datetime
from hashlib import sha256

import aiohttp
from standardwebhooks import Webhook as Signer

from feedsift.connectors.health import Health
from feedsift.connectors.retrying import TRANSIENT, Backoff, cause
from feedsift.connectors.web_client import server_of
from feedsift.settings.connectors import Webhook

LONGEST_RETRY_AFTER_S = 600
BAD_CONTENT = (413, 422)
BUSY = (408, 429, 502, 503, 504)


class Endpoint:
    def __init__(self, session: aiohttp.ClientSession, options: Webhook, health: Health) -> None:
        assert options.url and options.secret
        self._session = session
        self._health = health
        self._url = options.url.get_secret_value()
        self._signer = Signer(options.secret.get_secret_value())
        self._refusals = options.refusals
        self._slots = asyncio.Semaphore(options.concurrency)
        self._accepted = 0
        self.name = server_of(self._url)

    async def deliver(self, verdict: bytes) -> str | None:
        """Try until the endpoint takes it, or return why it never will.

        An error counts against the verdict only if the endpoint took others in the meantime.
        Otherwise it is down, or has the wrong secret, and every verdict would fail alike.
        """
        backoff, refusals, accepted_before = Backoff(), 0, None
        while True:
            pause_s = 0
            try:
                status, pause_s = await self._post(verdict)
            except TRANSIENT as error:
                why = cause(error)
            else:
                if 200 <= status < 300:
                    self._accepted += 1
                    self._health.count("delivered")
                    return None
                why = f"HTTP {status}"
                works = accepted_before is not None and self._accepted > accepted_before
                refusals += status in BAD_CONTENT or (works and status not in BUSY)
                if refusals >= self._refusals:
                    return f"the webhook at {self.name} kept answering {why}"
            accepted_before = self._accepted
            self._health.count("failed_attempts")
            self._health.warn("endpoint", f"{self.name}: {why}; trying again")
            await backoff.wait(pause_s)

    async def _post(self, verdict: bytes) -> tuple[int, int]:
        """The status, and the seconds of its Retry-After."""
        async with (
            self._slots,
            self._session.post(
                self._url, data=verdict, headers=self._headers(verdict), allow_redirects=False
            ) as response,
        ):
            async for _ in response.content.iter_any():  # so that the connection can be kept
                pass
            asked = response.headers.get("Retry-After", "")[:9]
        pause_s = int(asked) if asked.isdecimal() else 0
        return response.status, min(pause_s, LONGEST_RETRY_AFTER_S)

    def _headers(self, verdict: bytes) -> dict[str, str]:
        message_id = f"msg_{sha256(verdict).hexdigest()[:32]}"
        now = datetime.now(UTC)
        return {
            "content-type": "application/json",
            "webhook-id": message_id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": self._signer.sign(message_id, now, verdict),
        }
