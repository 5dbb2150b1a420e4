"""Large request bodies take turns, so that memory does not grow with the number of callers."""

import asyncio
from contextlib import AsyncExitStack

from fastapi import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LARGE_BYTES = 256 * 1024
AT_ONCE = 8
SILENCE_S = 30  # a caller that sends nothing for this long loses its turn


class Turns:
    """While a request waits, its body is not read, so TCP holds the sender back."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._turns = asyncio.Semaphore(AT_ONCE)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        size, has_turn, unfinished = 0, False, True

        async def in_turn() -> Message:
            nonlocal size, has_turn, unfinished
            try:
                async with asyncio.timeout(SILENCE_S if has_turn and unfinished else None):
                    message = await receive()
            except TimeoutError:
                raise HTTPException(408, f"no more of the body came for {SILENCE_S} s") from None
            size += len(message.get("body", b""))
            unfinished = message.get("more_body", False)
            if size > LARGE_BYTES and not has_turn:
                await held.enter_async_context(self._turns)
                has_turn = True
            return message

        async with AsyncExitStack() as held:
            await self._app(scope, in_turn, send)
