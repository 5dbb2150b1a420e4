def found(desk, query=""):
    return {item.verdict["id"]: item.count for item in desk.flagged.search(query)}


def test_flags_are_grouped_searched_overturned_and_restored(desk, parcel):
    desk.flag(*((f"a{number}", parcel(number)) for number in range(3)))
    desk.flag(("b", "Fr33 bitc0in (100%) at coin.cc"), ("c", "พัสดุของท่านถูกกักไว้"))
    desk.catch_up()
    assert found(desk) == {"a0": 3, "b": 1, "c": 1}
    assert found(desk, "CHIDI post-help") == {"a0": 3}
    assert found(desk, "free bitcoin (100%") == {"b": 1}
    assert found(desk, "ถูกกัก") == found(desk, "ถูกกัก พัสดุ") == {"c": 1}
    assert found(desk, "chidi bitcoin") == {}
    for word in ("parcel", "coin"):
        desk.answer(desk.flagged.search(word)[0], scam=False)
    desk.catch_up()
    assert found(desk) == {"c": 1}
    assert desk.actions("flagged") == dict.fromkeys(["a0", "a1", "a2", "b"], "pass") | {"c": "flag"}
    desk.labels.undo("a0", "ann")
    desk.catch_up()
    assert found(desk) == {"a0": 3, "c": 1}
    desk.answer(desk.flagged.search("parcel")[0], scam=True)
    assert desk.flagged.search("parcel")[0].labels == {"scam": True}


def test_precedence_holds_in_any_order_of_arrival(desk, parcel):
    overturned = desk.verdict("a", parcel(), "pass", None, by="moderator")
    edited = desk.verdict("b", "Second text, at b.cc", "flag", None, revision=1)
    desk.send(overturned, edited, topic="flagged")
    desk.catch_up()
    desk.flag(("a", parcel()), ("b", "First text, at b.cc"))
    desk.catch_up()
    assert [item.verdict["post"]["text"] for item in desk.flagged.search()] == [
        edited["post"]["text"]
    ]
