import asyncio

import httpx
from fastapi import FastAPI, Request

from feedsift.console.access import turns

LARGE = bytes(turns.LARGE_BYTES + 1)


def test_large_bodies_wait_until_silent_callers_lose_their_turns_but_small_ones_pass(monkeypatch):
    monkeypatch.setattr(turns, "SILENCE_S", 0.2)
    app, answers = FastAPI(), []

    @app.post("/")
    async def measure(request: Request):
        return len(await request.body())

    async def silent():
        yield LARGE
        await asyncio.Future()

    async def call(client, body):
        reply = await client.post("http://console/", content=body)
        answers.append(reply.json() if reply.is_success else reply.status_code)

    async def crowd():
        async with httpx.AsyncClient(transport=httpx.ASGITransport(turns.Turns(app))) as client:
            bodies = [*(silent() for _ in range(turns.AT_ONCE)), LARGE, b"small"]
            await asyncio.gather(*(call(client, body) for body in bodies))

    asyncio.run(crowd())
    assert answers[:2] == [len(b"small"), 408]
    assert sorted(answers[1:]) == [408] * turns.AT_ONCE + [len(LARGE)]
