import pytest

from feedsift.models.architectures import architecture
from feedsift.models.deep.examples import split_examples
from feedsift.models.interface import Training
from feedsift.models.self_training import guess, train_with_unlabelled
from tests.models.deep import tiny
from tests.models.deep.tiny import CHAT, posts_about, score

LABELLED = posts_about("scam", 40, scam=True) + posts_about("chat", 40, scam=False)


@pytest.mark.parametrize("name", ["fast", "cnn"])
def test_words_seen_only_beside_a_known_scam_become_suspect(name):
    pairs = zip(posts_about("scam", 60, seed=2), posts_about("casino", 60), strict=True)
    unlabelled = [{"text": f"{scam['text']} {casino['text']}"} for scam, casino in pairs]
    unlabelled += posts_about("chat", 60, seed=2)
    training = Training(unlabelled=unlabelled, options=tiny.options_for(name))
    models = (train_with_unlabelled(architecture(name), LABELLED, training, n) for n in (0, 1))
    before, after = (score(model, "scam", "jackpot bonus spins roulette", CHAT) for model in models)
    assert after[0] > before[0]
    assert after[1] < 0.2


def test_guesses_keep_the_proportion_of_the_labels():
    unlabelled = posts_about("scam", 10, seed=2) + posts_about("chat", 200, seed=2)
    answers = [post["labels"]["scam"] for post in guess(tiny.trained("cnn"), LABELLED, unlabelled)]
    assert answers.count(True) == answers.count(False) == 10


def test_guesses_are_never_held_out_to_calibrate_by():
    labelled = tiny.labelled_posts(200)
    guessed = guess(tiny.trained("cnn"), labelled, tiny.labelled_posts(100, seed=8))
    _, _, held_out = split_examples(labelled + guessed, Training(), padded=0.08)
    assert set(held_out.texts) <= {post["text"] for post in labelled}
