"""The pages in Firefox, and on two consoles behind a TLS proxy."""

import http.client
import itertools
import ssl
import threading
from collections import Counter
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from feedsift.console.access.keyring import signed_in_link
from harness.firefox import find_firefox, firefox
from tests.certificates import certificates

TEXTS = [
    "Your parcel waits, pay the fee at parcel-desk.com",
    "Lunch on Friday at the usual place?",
    "You have won a cruise, claim it at sea-prize.net",
]


@pytest.mark.skipif(not find_firefox(), reason="no Firefox is on PATH")
def test_every_page_works_in_firefox(console, eventually):
    scam, chat = console.stock(TEXTS[:2])
    with firefox() as tab:

        def shows(text):
            eventually(lambda: text in tab.text())

        tab.goto(signed_in_link(console.settings, console.url))
        shows(TEXTS[0])
        tab.type("y")
        shows(TEXTS[1])
        tab.type("n")
        eventually(lambda: console.corrections() == {scam: "flag", chat: "pass"})

        tab.click('nav a[href="#/flagged"]')
        shows("Select all")
        tab.click(".entry button.good")
        eventually(lambda: console.corrections() == {scam: "pass", chat: "pass"})

        for link in tab.evaluate("[...document.querySelectorAll('nav a')].map(a => a.hash)"):
            tab.goto(f"{console.url}/{link}")
            is_open = f"document.querySelector('nav [aria-current]').hash == '{link}'"
            is_loaded = (
                "!document.querySelector('[aria-busy=true]') && !!document.querySelector('h1')"
            )
            eventually(lambda both=f"{is_open} && {is_loaded}": tab.evaluate(both))
        assert tab.errors == []


@contextmanager
def tls_proxy(folder, upstreams):
    """Takes the consoles in turn, request by request. Yields its address, and a count for each."""
    turns, served = itertools.count(), Counter()

    class Proxy(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def forward(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            upstream = upstreams[next(turns) % len(upstreams)]
            with closing(http.client.HTTPConnection(upstream.removeprefix("http://"))) as console:
                try:
                    console.request(self.command, self.path, body, dict(self.headers))
                    response = console.getresponse()
                    content = response.read()
                except OSError:
                    return self.send_error(502)
            served[upstream] += self.path.startswith("/v1/")
            self.send_response_only(response.status)
            for header in response.getheaders():
                self.send_header(*header)
            self.end_headers()
            return self.wfile.write(content)

        do_GET = do_POST = forward

        def handle(self):
            with suppress(OSError):  # the browser has gone
                super().handle()

    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(certificates(folder).server)
    with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as server:
        server.socket = tls.wrap_socket(server.socket, True, do_handshake_on_connect=False)
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        try:
            yield f"https://127.0.0.1:{server.server_port}", served
        finally:
            server.shutdown()


def test_two_consoles_serve_one_page_through_a_tls_proxy_and_one_may_stop(
    console, serving, new_page, eventually, tmp_path
):
    scam, chat, prize = console.stock(TEXTS)
    page, upstreams = new_page(ignore_https_errors=True), [console.url]
    message = page.get_by_role("article").locator(".message")
    with tls_proxy(tmp_path, upstreams) as (url, served):
        with serving(console.settings) as second:
            upstreams.append(second.url)
            page.goto(url)
            page.get_by_label("Token").fill(console.token("moderator", "ana"))
            page.keyboard.press("Enter")
            expect(message).to_have_text(TEXTS[0])
            page.keyboard.type("yn")
            eventually(lambda: console.corrections() == {scam: "flag", chat: "pass"})
            assert served[console.url]
            assert served[second.url]

        expect(page.get_by_text("answered with error 502").first).to_be_visible()
        page.keyboard.press("y")
        upstreams[1] = console.url
        eventually(lambda: console.corrections() == {scam: "flag", chat: "pass", prize: "flag"})
        expect(page.get_by_text("answered with error 502")).to_have_count(0)
    assert [len(label.answers) for label in console.labels()] == [1, 1, 1]
