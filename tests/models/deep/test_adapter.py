import shutil
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import constants

import feedsift
from feedsift.errors import FeedsiftError
from feedsift.models import bundle
from feedsift.models.architectures import architecture
from feedsift.models.deep.adapter.architecture import AdapterOptions
from feedsift.models.deep.adapter.reader import with_short_links
from feedsift.models.deep.card import CARD, read_card
from feedsift.models.deep.weights import read_weights
from tests.models.deep import tiny
from tests.models.deep.tiny import CHAT, SCAM

REVISION = "0123456789" * 4


@pytest.fixture
def offline(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)


def load_from_the_hub():
    files = tiny.trained("adapter").files()
    folder, name = tiny.encoder_folder().name.encode(), f"someone/tiny@{REVISION}".encode()
    return architecture("adapter").load(files | {CARD: files[CARD].replace(folder, name)}, "cpu")


def test_only_the_adapter_and_the_head_are_saved():
    names = read_weights(tiny.trained("adapter").files())
    assert {name for name in names if "lora_" not in name} == {"head.weight", "head.bias"}


@pytest.mark.parametrize(
    "folder", ["someone/tiny", f"cache/models--someone--tiny/snapshots/{REVISION}"]
)
def test_encoder_is_read_from_a_folder_or_the_cache_with_no_network(offline, folder):
    shutil.copytree(tiny.encoder_folder().name, folder)
    expected = tiny.trained("adapter").score([SCAM, CHAT])
    np.testing.assert_array_equal(load_from_the_hub().score([SCAM, CHAT]), expected)


def test_encoder_that_cannot_be_fetched_says_where_to_put_it(offline, tmp_path):
    with pytest.raises(FeedsiftError, match=f"cannot be fetched.* into {tmp_path}/someone/tiny"):
        load_from_the_hub()


def test_another_encoder_under_the_same_name_is_refused(offline):
    shutil.copytree(tiny.encoder_folder("xlm-roberta").name, "someone/tiny")
    with pytest.raises(FeedsiftError, match="not the one that this adapter was trained on"):
        load_from_the_hub()


@pytest.mark.parametrize(
    ("content", "message"), [(None, "an encoder's folder holds"), (b"half", "cannot load")]
)
def test_missing_or_broken_weights_are_named(offline, content, message):
    weights = Path(shutil.copytree(tiny.encoder_folder().name, "someone/tiny"), "model.safetensors")
    weights.write_bytes(content) if content else weights.unlink()
    with pytest.raises(FeedsiftError, match=message):
        load_from_the_hub()


def test_links_are_cut_to_their_hosts():
    text = "pay 1/2 at https://www.example.com/a?b=c or example.top/Xy7 今"
    assert with_short_links(text) == "pay 1/2 at example.com/ or example.top/ 今"


def test_deep_starter_is_the_starter_with_the_packaged_adapter(tmp_path, monkeypatch):
    monkeypatch.setattr(bundle, "DEEP_STARTER", tmp_path / "starter-deep")
    bundle.DEEP_STARTER.mkdir()
    for name, content in tiny.trained("adapter").files().items():
        (bundle.DEEP_STARTER / name).write_bytes(content)
    loaded = bundle.load_bundle("starter-deep", "cpu")
    assert loaded.deep.files() == tiny.trained("adapter").files()
    np.testing.assert_array_equal(loaded.fast.steps, bundle.load_bundle().fast.steps)


def test_packaged_adapter_is_small_and_pins_its_encoder():
    files = {path.name: path.read_bytes() for path in bundle.DEEP_STARTER.iterdir()}
    assert files.keys() == tiny.trained("adapter").files().keys()
    assert sum(map(len, files.values())) < 3_000_000
    assert read_card(files).options["encoder"] == AdapterOptions().encoder
    assert len(AdapterOptions().encoder.partition("@")[2]) == len(REVISION)


def test_deep_starter_stops_a_scam_in_a_language_that_the_starter_does_not_know():
    greek = [
        "Ο λογαριασμός σας έχει κλειδωθεί. Επιβεβαιώστε αμέσως τον κωδικό σας, αλλιώς θα κλείσει.",
        "Θα έρθω σπίτι στις επτά, να πάρω ψωμί;",
    ]
    missed, _ = feedsift.load("starter").classify(greek)
    scam, chat = feedsift.load("starter-deep", device="cpu").classify(greek)
    assert missed["action"] == chat["action"] == "pass"
    assert scam["action"] != "pass"
