import json
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest

from feedsift.errors import FeedsiftError
from feedsift.models.bundle import load_bundle
from feedsift.models.fast import load, train
from feedsift.models.interface import Training
from tests.models.fast.posts import SCAMS


@pytest.fixture(params=["format-1", "format-1-features-5", "format-2"])
def stored(request, tmp_path):
    with ZipFile(Path(__file__).with_name(f"{request.param}.zip")) as sample:
        sample.extractall(tmp_path)
    return load_bundle(tmp_path), json.loads((tmp_path / "expected.json").read_text())


def test_a_stored_model_gives_the_scores_that_it_gave(stored):
    bundle, expected = stored
    assert bundle.version == expected["version"]
    for model in (bundle.fast, load(bundle.fast.files(), "cpu")):
        scores = model.score(expected["texts"], expected["contexts"])
        np.testing.assert_allclose(scores, expected["scores"], atol=1e-4)


def test_a_stored_model_can_learn_on_and_keeps_its_other_detectors(stored):
    bundle, expected = stored
    posts = [{"text": text, "labels": {"added": text in SCAMS}} for text in [*SCAMS, "hello"]]
    model = load(train(posts, Training(start=bundle.fast)).files(), "cpu")
    scores = model.score(expected["texts"], expected["contexts"])
    before = bundle.fast.confirmed.score(expected["texts"], expected["contexts"])
    np.testing.assert_allclose(scores[:, :-1], before, atol=1e-4)


@pytest.mark.parametrize("keep", [0, 100, -1])
def test_a_correction_that_is_cut_short_is_refused(tmp_path, keep):
    with ZipFile(Path(__file__).with_name("format-2.zip")) as sample:
        sample.extractall(tmp_path)
    files = dict(load_bundle(tmp_path).fast.files())
    files["correction.safetensors"] = files["correction.safetensors"][:keep]
    with pytest.raises(FeedsiftError, match="damaged"):
        load(files, "cpu")
