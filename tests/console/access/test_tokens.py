import stat

import pytest
from hypothesis import given
from hypothesis import strategies as st

from feedsift.console.access import keyring as keyring_module
from feedsift.console.access import tokens as tokens_module
from feedsift.console.access.keyring import Keyring
from feedsift.console.access.tokens import ADMIN_FILE, Tokens, admin_secret
from feedsift.errors import FeedsiftError
from feedsift.settings import Settings
from feedsift.transport.control import Control


@pytest.fixture
def offline(tmp_path):
    return Settings(home=tmp_path)


@pytest.fixture
def later(monkeypatch):
    real = keyring_module.time.time
    return lambda seconds: monkeypatch.setattr(
        keyring_module.time, "time", lambda: real() + seconds
    )


def test_the_admins_token_is_made_once_for_its_owner_alone(offline):
    assert admin_secret(offline) == admin_secret(offline)
    assert stat.S_IMODE((offline.home / ADMIN_FILE).stat().st_mode) == 0o600
    assert Keyring(offline).identify(admin_secret(offline)).role == "admin"


def test_a_configured_admins_token_ends_the_generated_one_and_its_sessions(offline):
    generated, session = admin_secret(offline), Keyring(offline).sign("session")
    keyring = Keyring(Settings(home=offline.home, token="chosen\n"))
    assert keyring.identify("chosen").name == "admin"
    assert keyring.identify(generated) is None
    assert keyring.identify(session) is None


def test_revoking_ends_a_token_and_its_sessions_for_good(offline):
    keyring = Keyring(offline)
    secret = Tokens(offline).create("ana", "moderator")
    session = keyring.sign("session", keyring.identify(secret))
    assert keyring.identify(session).name == "ana"
    Tokens(offline).revoke("ana")
    assert keyring.identify(Tokens(offline).create("ana", "admin")).role == "admin"
    assert keyring.identify(secret) is None
    assert keyring.identify(session) is None


@pytest.mark.parametrize("name", ["admin", "Admin", "ANA", "", "a b", "a/b", "\x1b[2J", "a" * 65])
def test_a_name_must_be_new_and_plain(offline, name):
    Tokens(offline).create("ana", "moderator")
    with pytest.raises(FeedsiftError, match="name"):
        Tokens(offline).create(name, "moderator")


def test_a_session_ends_in_time_or_on_signing_out_even_after_a_restart(offline, later):
    keyring = Keyring(offline)
    kept, left = keyring.sign("session"), keyring.sign("session")
    keyring.cut_short(left)
    assert Keyring(offline).identify(left) is None
    assert Keyring(offline).identify(kept)
    later(offline.console.session_hours * 3600 + 1)
    assert keyring.identify(kept) is None


def test_a_link_is_no_token_and_ends_soon_after_it_is_first_opened(offline, later):
    keyring = Keyring(offline)
    opened, unopened = keyring.sign("link"), keyring.sign("link")
    assert keyring.identify(opened) is None
    assert keyring.open_link(opened)
    later(keyring_module.OPENED_LINK_SECONDS - 60)
    assert keyring.open_link(opened)
    later(keyring_module.OPENED_LINK_SECONDS + 1)
    assert Keyring(offline).open_link(opened) is None
    assert keyring.open_link(unopened)


def test_an_altered_session_is_nobodys(offline):
    keyring = Keyring(offline)
    token = keyring.identify(keyring.tokens.create("ana", "moderator"))
    parts = keyring.sign("session", token).split(".")

    @given(st.integers(0, 4), st.sampled_from(["admin", "link", "9" * 12, ""]) | st.text())
    def check(index, other):
        altered = [*parts[:index], other, *parts[index + 1 :]]
        assert altered == parts or keyring.identify(".".join(altered)) is None

    check()


def test_homes_share_tokens_by_their_hashes_and_a_stale_copy_revives_none(settings, tmp_path):
    here, there = Tokens(settings), Tokens(settings.model_copy(update={"home": tmp_path}))
    secret = here.create("ana", "moderator")
    with Control(settings) as control:
        here.share(control)
        there.share(control)
        stale = {key: record.value for key, record in control.read().items()}
        there.revoke("ana")
        there.share(control)
        control.write(stale)
        there.share(control)
        here.share(control)
        stored = [record.value for record in control.read().values()]
    assert [bool(token.revoked_at) for token in here.all().values()] == [True]
    stored += [path.read_bytes() for path in settings.home.rglob("*") if path.is_file()]
    assert not any(secret.encode() in content for content in stored)


@pytest.mark.parametrize("role", ["ingest", "moderator", "metrics"])
def test_a_clients_token_in_the_variable_never_becomes_the_admins(offline, tmp_path, caplog, role):
    caplog.set_level("WARNING", "feedsift")
    secret = Tokens(offline).create("gateway", role)
    here = Keyring(Settings(home=offline.home, token=secret))
    assert here.identify(secret).role == role
    assert here.identify(admin_secret(offline)).name == "admin"
    assert Keyring(Settings(home=tmp_path / "other", token=secret)).identify(secret) is None
    assert "FEEDSIFT_TOKEN is ignored" in caplog.text


def test_a_token_with_no_role_in_its_prefix_loses_the_admins_rights_once_it_is_known(
    offline, monkeypatch
):
    secret = f"fs_{'0' * 64}"
    keyring = Keyring(Settings(home=offline.home, token=secret))
    session = keyring.sign("session")
    with monkeypatch.context() as patch:
        patch.setattr(tokens_module, "_new_secret", lambda role: secret)
        Tokens(offline).create("gateway", "ingest")
    assert keyring.identify(session) is None
    assert keyring.identify(secret).role == "ingest"


def test_a_named_admins_token_serves_in_the_variable_until_it_is_revoked(offline):
    secret = Tokens(offline).create("root", "admin")
    keyring = Keyring(Settings(home=offline.home, token=secret))
    assert keyring.identify(secret).name == "admin"
    Tokens(offline).revoke("root")
    assert keyring.identify(secret) is None


def test_signing_out_leaves_an_admins_token_that_has_dots_like_a_session(offline):
    keyring = Keyring(Settings(home=offline.home, token="my.long.pass.phrase.here"))
    keyring.cut_short("my.long.pass.phrase.here")
    assert keyring.identify("my.long.pass.phrase.here").name == "admin"
