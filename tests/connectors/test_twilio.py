from urllib.parse import urlencode
from xml.etree import ElementTree

import httpx
import pytest


@pytest.fixture
def twilio(service):
    return service("twilio")


def test_only_what_twilio_signed_for_the_public_url_gets_in(twilio, connect, arrived):
    pasted = "https://ann:pw@sms.example.com/twilio?a=b%20c#rc=5&rp=all"
    signed_url = "https://sms.example.com/twilio?a=b%20c"
    process = connect("twilio", twilio.options | {"public_url": pasted})
    form = twilio.form("Win £100 + 🎁 & more\r\n")

    with httpx.Client(base_url=twilio.url, trust_env=False) as client:

        def call(fields, headers):
            return client.post("/behind/the/proxy?a=b%20c", data=fields, headers=headers)

        good = twilio.signed(signed_url, form)
        refused = [
            call(form, {}),
            call(form | {"Body": "forged"}, good),
            call(form, twilio.signed("https://other.example.com/twilio?a=b%20c", form)),
            call(form, good | {"X-Twilio-Webhooks-Signature-Settings": "algorithm=none"}),
            call(form | {"Body": "x" * 200_000}, good),
        ]
        status_callback = {"MessageSid": "SM1", "MessageStatus": "delivered"}
        accepted = [
            call(status_callback, twilio.signed(signed_url, status_callback)),
            call(status_callback, twilio.signed(f"{signed_url}#rc=5&rp=all", status_callback)),
            call(form, good),
            call(form, twilio.signed(signed_url.replace(".com", ".com:443"), form)),
        ]

    assert [response.status_code for response in refused] == [403, 403, 403, 403, 413]
    for response in accepted:
        assert (response.status_code, response.headers["content-type"]) == (200, "text/xml")
        assert len(ElementTree.fromstring(response.content)) == 0
    first, again = arrived(2)
    assert first["id"] == again["id"] == f"twilio:{form['MessageSid']}"
    assert (first["text"], first["author"]) == (form["Body"], "+15550100")
    assert "check auth_token" in process.log()


def test_without_a_public_url_the_proxy_says_what_was_called(twilio, connect, arrived):
    connect("twilio", twilio.options | {"public_url": ""})
    proxy = {"X-Forwarded-Proto": "https", "X-Forwarded-Host": "sms.example.com"}
    form, query = twilio.form("by POST"), urlencode(twilio.form("by GET"))
    form |= {"Label": "a place", "NumMedia": "1", "MediaContentType0": "image/jpeg"}
    with httpx.Client(base_url=twilio.url, headers=proxy, trust_env=False) as client:
        responses = [
            client.post("/twilio", data=form, headers=twilio.signed(twilio.PUBLIC_URL, form)),
            client.get(
                f"/twilio?{query}", headers=twilio.signed(f"{twilio.PUBLIC_URL}?{query}", {})
            ),
            client.post("/twilio", data=form, headers={"X-Forwarded-Host": "a:b"}),
        ]
    assert [response.status_code for response in responses] == [200, 200, 403]
    media = {post["text"]: post.get("media") for post in arrived(2)}
    assert media == {"by GET": None, "by POST\n¶ a place": ["image"]}
