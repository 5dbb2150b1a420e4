"""A private CA works under the strict X.509 checks that are the default from Python 3.13."""

import asyncio
import ssl
from contextlib import suppress

import aiohttp
import pytest

from feedsift.connectors.health import Health
from feedsift.connectors.smpp import receiver
from feedsift.connectors.web_client import web_session
from feedsift.health.presence import Presence
from feedsift.settings import Settings
from feedsift.settings.connectors import Smpp
from tests.certificates import certificates, make_strict_the_default


@pytest.fixture
def pems(tmp_path, monkeypatch):
    make_strict_the_default(monkeypatch)
    return certificates(tmp_path)


def first_bytes(pems, client):
    """What `client(port)` sends first to a server whose certificate the private CA signed."""

    async def run():
        heard = asyncio.get_running_loop().create_future()

        async def serve(reader, writer):
            heard.set_result(await reader.readexactly(24))
            writer.close()

        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(pems.server)
        server = await asyncio.start_server(serve, "127.0.0.1", 0, ssl=tls)
        calling = asyncio.create_task(client(server.sockets[0].getsockname()[1]))
        await asyncio.wait([heard, calling], timeout=60, return_when="FIRST_COMPLETED")
        server.close()
        calling.cancel()
        with suppress(asyncio.CancelledError, aiohttp.ServerDisconnectedError):
            await calling
        return heard.result()

    return asyncio.run(run())


def test_web_client_trusts_a_private_ca_only_once_it_is_named(pems, monkeypatch):
    async def post(port):
        async with web_session() as session:
            await session.post(f"https://127.0.0.1:{port}/flags")

    with pytest.raises(aiohttp.ClientConnectorCertificateError):
        first_bytes(pems, post)
    monkeypatch.setenv("SSL_CERT_FILE", str(pems.authority))
    assert first_bytes(pems, post).startswith(b"POST /flags")


def test_smpp_binds_behind_a_private_ca(pems, monkeypatch, tmp_path):
    def bind(port):
        options = Smpp(host="127.0.0.1", port=port, tls=True, system_id="feedsift", password="pw")
        return receiver.run(settings, options, None, Health(Presence(settings, "connect:smpp")))

    settings = Settings(home=tmp_path)
    monkeypatch.setenv("SSL_CERT_FILE", str(pems.authority))
    assert first_bytes(pems, bind).endswith(b"feedsift")
