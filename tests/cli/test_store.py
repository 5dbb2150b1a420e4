import shutil
from contextlib import closing
from subprocess import PIPE

from feedsift.health.presence import Presence, roster
from feedsift.review.services import STORE_DETAIL, Services


def test_a_part_that_would_open_another_store_says_what_to_set(
    settings, environment, spawn, eventually, tmp_path
):
    elsewhere = shutil.copytree(settings.home, tmp_path / "home")
    environment |= {"FEEDSIFT_HOME": str(elsewhere), "FEEDSIFT_CONSOLE__PORT": "0"}
    with Presence(settings, "trainer") as trainer, closing(Services(settings)) as services:
        trainer.details[STORE_DETAIL] = services.describe_store()
        eventually(lambda: any(STORE_DETAIL in part.details for part in roster(settings)))
        commands = (["console"], ["trainer"], ["labels", "pool"])
        for part in [spawn(*each, env=environment, stderr=PIPE, text=True) for each in commands]:
            last_words = part.communicate(timeout=120)[1].splitlines()[-1]
            assert part.returncode == 1
            assert last_words.startswith(f"feedsift: the trainer's review store is {settings.home}")
            assert "the same FEEDSIFT_DATABASE=postgresql://" in last_words
    assert not (elsewhere / "review").exists()
