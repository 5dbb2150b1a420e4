def turn(name, text, author="sam", conversation="c"):
    return {"id": name, "text": text, "author": author, "conversation": conversation}


def test_a_thread_is_one_item_and_one_answer_settles_it_alone(desk):
    desk.post(turn("1", "0.5 I sent you a code by mistake"), turn("v", "0 Which code?", "vic"))
    desk.post(turn("2", "0 It has six digits"), turn("3", "0 Read them to me"))
    assert desk.waiting() == {"1": 1, "3": 2}
    [item] = [one for one in desk.pool.peek() if one.count == 2]
    assert [one["author"] for one in item.verdict["post"]["context"]] == ["sam", "vic", "sam"]

    desk.answer("3", scam=True)
    desk.catch_up()
    desk.post(turn("4", "0 Hurry up"), turn("w", "0 No way", "vic"))
    desk.post(turn("5", "0 Any letters?", "mum", "d"), turn("6", "0 Read them to me", "mum", "d"))
    assert {name for name, action in desk.actions().items() if action == "flag"} == {"2", "3", "4"}
