from tests.streams.client import CHAT, SCAM, lag, post, send, standing


def test_a_worker_that_takes_a_partition_over_rereads_its_turns(settings, spawn, eventually):
    send(settings, [post(1, SCAM, author="sam", conversation="c")])
    first = spawn("worker")
    eventually(lambda: lag(settings) == 0)
    first.terminate()
    first.wait()
    for number, author in ((2, "vic"), (3, "sam")):
        send(settings, [post(number, CHAT, author=author, conversation="c")])
    spawn("worker")
    eventually(lambda: lag(settings) == 0)
    actions = {name: one["action"] for name, one in standing(settings).items()}
    assert actions == {"p1": "flag", "p2": "pass", "p3": "flag"}
