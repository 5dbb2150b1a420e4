from recipe.conversations import SCAMMER, lessons, read_conversations
from recipe.sources import CONVERSATIONS, written_posts


def conversation(*turns, **fields):
    turns = [{"author": author, "text": text} for author, text in turns]
    return {"scam": "shows_at" in fields, "kind": "sale", "language": "en", "turns": turns} | fields


def test_a_scam_is_learned_as_the_scammers_thread_from_the_turn_that_shows_it():
    scam = conversation(("a", "Hi"), ("b", "Yes?"), ("a", "Code?"), ("b", "No"), shows_at=2)
    assert list(lessons(scam)) == [
        ("Hi", False),
        ("Yes?", False),
        ("Hi\nCode?", True),
        ("Yes?\nNo", False),
        ("No", False),
    ]


def test_an_honest_turn_is_learned_both_alone_and_in_its_thread():
    honest = conversation(("a", "Hi"), ("a", "Cash?"))
    assert list(lessons(honest)) == [("Hi", False), ("Hi\nCash?", False), ("Cash?", False)]


def test_every_written_scam_shows_at_a_turn_of_the_scammer():
    written = [each for path in CONVERSATIONS.iterdir() for each in read_conversations(path)]
    authors = {each["turns"][each["shows_at"]]["author"] for each in written if each["scam"]}
    assert authors == {SCAMMER}


def test_conversations_are_not_read_as_single_posts():
    assert {path.parent.name for path in written_posts()} == {"supplement", "ads", "languages"}
