import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from feedsift.console.access.keyring import signed_in_link


@pytest.fixture
def console(shared_console):
    return shared_console


@pytest.fixture
def neighbour():
    """Another site on another port of the same host. It notes the headers that it is sent."""
    seen = []

    class Site(BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append(str(self.headers))
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        yield f"http://127.0.0.1:{server.server_port}", seen
        server.shutdown()


def test_the_link_signs_in_and_its_secret_is_left_nowhere(console, new_page):
    link, page, addresses = signed_in_link(console.settings, console.url), new_page(), []
    page.on("request", lambda request: addresses.append(request.url.partition("#")[0]))
    page.goto(link)
    expect(page.get_by_role("heading", name="Nothing to review")).to_be_visible()
    entries = page.context.new_cdp_session(page).send("Page.getNavigationHistory")["entries"]
    kept = [page.context.storage_state(), [entry["url"] for entry in entries], addresses]
    assert link.rpartition(".")[2] not in str(kept)
    assert all(address.startswith(console.url) for address in addresses)
    page.reload()
    expect(page.get_by_role("heading", name="Nothing to review")).to_be_visible()


def test_a_token_signs_in_to_its_own_pages_until_it_is_revoked(console, new_page):
    page = new_page()
    page.goto(f"{console.url}/#link.admin.1.a.b")
    expect(page.get_by_text("That link has expired.")).to_be_visible()
    page.keyboard.type("wrong\n")
    expect(page.get_by_text("That token is unknown or revoked.")).to_be_visible()
    page.get_by_label("Token").fill(console.token("moderator", "ana"))
    page.keyboard.press("Enter")
    pages = ["Review", "Flagged", "Look-up", "Waves", "Lists", "Try a text", "History", "API"]
    expect(page.get_by_role("navigation").get_by_role("link")).to_have_text(pages)
    assert console.token("moderator", "ana") not in str(page.context.storage_state())
    console.backend.keyring.tokens.revoke("ana")
    expect(page.get_by_text("Your session has ended.")).to_be_visible()


def test_signing_out_ends_the_session(console, open_page):
    page = open_page("history")
    session = page.evaluate("localStorage['feedsift.session']")
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("Token")).to_be_focused()
    assert console.client_with(session).get("/v1/session").status_code == 401


def test_a_site_on_another_port_can_neither_read_nor_label(console, open_page, neighbour):
    address, seen = neighbour
    page = open_page("history")
    expect(page.get_by_role("heading", name="No labels yet")).to_be_visible()
    other = page.context.new_page()
    other.goto(address)
    outcome = other.evaluate(
        """async (url) => {
            const body = JSON.stringify([{text: "a", labels: {scam: true}}]);
            const sent = {method: "POST", mode: "no-cors", credentials: "include", body};
            await fetch(`${url}/v1/labels`, sent).catch(() => {});
            const read = fetch(`${url}/v1/review`, {credentials: "include"});
            return [await read.then(() => "read", () => "refused"), localStorage.length];
        }""",
        console.url,
    )
    other.set_content(f'<iframe src="{console.url}/"></iframe>')
    assert outcome == ["refused", 0]
    assert not other.frames[1].url.startswith(console.url)
    assert "cookie" not in "".join(seen).lower()
    assert console.backend.labels.count() == 0


def test_the_api_page_describes_the_routes(console, open_page):
    page = open_page("review", "ingest")
    page.goto(f"{console.url}/docs")
    page.get_by_text("/v1/classify", exact=True).click()
    expect(page.get_by_text("[Post | string]")).to_be_visible()


def test_a_post_is_shown_as_it_is(open_page):
    page = open_page("api")

    def shown(text, *spans):
        return page.evaluate(
            """async ([text, spans]) => {
                const module = new URL("posts/text.js", document.scripts[0].src);
                const element = (await import(module)).postText(text, {spans});
                const texts = (tag) => [...element.querySelectorAll(tag)].map(e => e.textContent);
                return {dir: element.dir, marks: texts("mark"), unseen: texts(".invisible"),
                        text: element.textContent};
            }""",
            [text, [{"start": start, "end": end, "weight": 1} for start, end in spans]],
        )

    assert shown("😀𝐁 pay now", (3, 6), (7, 99))["marks"] == ["pay", "now"]
    assert shown("a\u200bb\u202ec\u00ad\u00add\U000e0041\u3164 \x1b")["unseen"] == [
        *("U+200B", "U+202E", "U+00AD ×2", "U+E0041 U+3164", "U+001B")
    ]
    assert "\u202e" not in shown("a\u202eb")["text"]
    assert shown("top" + "\n" * 50 + "end")["unseen"] == ["U+000A ×50"]
    for honest in ("👨\u200d👩\u200d👧 ❤\ufe0f 1\ufe0f\u20e3", "می\u200cخواهم", "a\r\nb\tc"):
        assert shown(honest)["text"] == honest
    assert shown("DHL: تم تعليق شحنتك اليوم")["dir"] == "rtl"
    assert shown("שלום, your parcel is waiting")["dir"] == "ltr"
    assert shown("a" * 5000)["text"].endswith("a… Show all 5,000 characters")


def test_a_loader_never_draws_a_reply_to_an_earlier_query(open_page):
    drawn = open_page("api").evaluate(
        """async () => {
            const {Loader} = await import(new URL("loader.js", document.scripts[0].src));
            let [seed, query] = [18, 0];
            const random = () => (seed = (seed * 48271) % 2147483647) % 8;
            const after = (ms, value) => new Promise((done) => setTimeout(done, ms, value));
            const drawn = [];
            const loader = new Loader({
                signal: new AbortController().signal,
                read: () => after(random(), query),
                draw: (reply) => void drawn.push([reply, query]),
            });
            while (query < 100) {
                await after(random());
                query++;
                loader.restart();
            }
            while (loader.element.dataset.state !== "current") await after(1);
            return drawn;
        }"""
    )
    assert all(reply == query for reply, query in drawn)
    assert drawn[-1] == [100, 100]
