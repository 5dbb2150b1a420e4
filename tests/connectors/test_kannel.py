import socket

import httpx


def test_each_charset_is_read_and_no_reply_is_sent(service, connect, arrived):
    kannel = service("kannel")
    connect("kannel", kannel.options)
    ucs2 = "Приз 🎁".encode("utf-16-be")
    with httpx.Client(trust_env=False) as client:
        responses = [
            client.get(kannel.address(id="1", text="1+1 = 2 & €  5")),
            client.get(kannel.address(id="2", text=ucs2, coding=2, charset="UTF-16BE")),
            client.get(kannel.address(id="3", text=b"\x80 caf\xe9", charset="WINDOWS-1252")),
            client.get(kannel.address(id="4", text=b"\x01\xffbad.example", coding=1)),
            client.post(
                kannel.address(id="5", coding=None, charset=None),
                content=ucs2,
                headers={"X-Kannel-Coding": "2"},
            ),
            *(client.get(kannel.address(id=None, text="no id", time=at)) for at in (1, 1, 2)),
        ]
    replies = {(got.status_code, got.headers["content-type"], got.content) for got in responses}
    assert replies == {(200, "text/plain", b"")}
    posts = {post["id"]: post for post in arrived(8)}
    assert [posts[f"kannel:{number}"]["text"] for number in range(1, 6)] == [
        "1+1 = 2 & €  5",
        "Приз 🎁",
        "€ café",
        "\x01ÿbad.example",
        "Приз 🎁",
    ]
    assert posts["kannel:1"]["created_at"] == "2027-01-02T08:00:00Z"
    assert len(posts) == 7  # a retry keeps its id, and the same words sent later get another


def test_bad_calls_are_refused_and_leave_no_secret_in_the_log(
    service, connect, launch, environment, settings, stored
):
    kannel = service("kannel")
    process = connect("kannel", kannel.options)
    with httpx.Client(trust_env=False) as client:
        responses = [
            client.get(kannel.address(text="private", secret=None)),
            client.get(kannel.address(text="private", secret="é" * 16)),
            client.get(kannel.address()),
            client.post(kannel.address(), content=b"private" * 100_000),
            client.get(kannel.address(text="private") + "&a=" * 200),
        ]
    with socket.create_connection(("127.0.0.1", kannel.port)) as raw:
        raw.sendall(f"GET /?secret={kannel.SECRET}&text=private words HTTP/1.1\r\n\r\n".encode())
        assert b" 400 " in raw.recv(100)

    assert [(got.status_code, got.content) for got in responses] == [
        (status, b"") for status in (403, 403, 400, 413, 400)
    ]
    assert stored(settings) == []
    assert "add &text=%b" in process.log()
    assert "could not serve a call" in process.log()
    assert kannel.SECRET not in process.log()
    assert "private" not in process.log()

    second = launch("kannel", kannel.options, environment)
    assert second.wait() == 1
    assert f"cannot listen on 127.0.0.1 port {kannel.port}" in second.log()
