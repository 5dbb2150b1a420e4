import random

from feedsift.review.bursts import Bursts
from feedsift.settings.learning import Learning

CHATTER = {"morning": 0.08, "codes": 0.1, "rare": 0.005}


def minutes(bursts, start, count, shares, seed=0, action="pass"):
    """Three hundred samples a minute. Gives each campaign's last burst and its first time."""
    chance, found, first = random.Random(seed), {}, {}
    for at in range(start * 60_000, (start + count) * 60_000, 200):
        weights = [*shares.values(), 1 - sum(shares.values())]
        (campaign,) = chance.choices([*shares, f"single {at}"], weights)
        if burst := bursts.see(campaign, at, action != "flag", "a.com" in campaign):
            found[campaign] = burst
            first.setdefault(campaign, at - start * 60_000)
    return found, first


def test_new_campaign_of_five_percent_is_first_within_a_minute():
    for seed in range(20):
        bursts = Bursts(Learning())
        minutes(bursts, 0, 2, CHATTER, seed)
        found, first = minutes(bursts, 2, 1, CHATTER | {"new": 0.05}, seed + 100)
        assert first["new"] < 60_000
        assert max(found.values(), key=lambda burst: burst.urgency).campaign == "new"


def test_steady_chatter_stops_bursting():
    bursts = Bursts(Learning(burst_minutes=5))
    minutes(bursts, 0, 8, CHATTER)
    assert minutes(bursts, 8, 30, CHATTER, seed=1)[0] == {}


def test_missed_burst_goes_before_one_that_is_already_flagged():
    bursts = Bursts(Learning())
    caught = minutes(bursts, 0, 1, {"see a.com": 0.5}, action="flag")[0]["see a.com"]
    missed = minutes(bursts, 1, 1, {"small": 0.05})[0]["small"]
    assert missed.urgency > caught.urgency
