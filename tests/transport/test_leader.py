from feedsift.transport.leader import LeaderLock
from feedsift.transport.redis import connect_redis


def test_one_holds_the_lock_and_the_next_gets_it_when_that_one_leaves(settings, eventually):
    second = LeaderLock(settings, "job")
    with LeaderLock(settings, "job") as first:
        second.__enter__()
        assert (first.held, second.held, second.taken) == (True, False, True)
    eventually(lambda: second.held)
    second.__exit__()


def test_a_holder_notices_that_it_has_lost_the_lock(settings, eventually):
    with LeaderLock(settings, "job") as lock, connect_redis(settings) as redis:
        redis.set(settings.key("lease", "job"), "a rival", px=1500)
        eventually(lambda: lock.taken)
        eventually(lambda: lock.held)
