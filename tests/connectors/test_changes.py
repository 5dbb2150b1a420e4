from feedsift.connectors.changes import Change, Recent, Threads


def context_of(threads, post_id, parent=None):
    post = {"id": post_id, "text": f"text {post_id}"}
    threads.follow(Change(post, parent=parent))
    return post.get("context")


def test_reply_gets_the_latest_turns_oldest_first():
    threads = Threads(turns=2)
    contexts = [context_of(threads, number, number - 1) for number in range(4)]
    assert contexts == [None, ["text 0"], ["text 0", "text 1"], ["text 1", "text 2"]]


def test_old_and_deleted_posts_are_forgotten():
    threads = Threads(size=2)
    for post_id in "abc":
        context_of(threads, post_id)
    threads.follow(Change(deleted="c"))
    assert context_of(threads, "x", "a") is None
    assert context_of(threads, "y", "c") is None


def test_a_quoted_post_is_the_last_turn_of_the_post_that_quotes_it_alone():
    threads, post = Threads(), {"id": "c", "text": "text c"}
    context_of(threads, "a")
    context_of(threads, "b")
    threads.follow(Change(post, parent="a", quoted="b"))
    assert post["context"] == ["text a", "text b"]
    assert context_of(threads, "d", "c") == ["text a", "text c"]


def test_recent_knows_the_latest_and_forgets_the_oldest():
    recent = Recent(size=2)
    assert all(map(recent.add, "abcde"))
    assert list(map(recent.add, "dea")) == [False, False, True]
