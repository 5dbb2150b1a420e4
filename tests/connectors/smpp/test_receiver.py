import signal

from harness.services.smsc import deliver_sm, in_parts, packet


def heard(smsc, command):
    return [pdu for pdu in smsc.heard if pdu.command == command]


def test_part_that_was_acknowledged_survives_a_kill(service, connect, arrived, eventually):
    smsc = service("smpp")
    first_part, last_part = in_parts(b"Your parcel is held: pay here", 15, 7)
    process = connect("smpp", smsc.options)
    smsc.waiting.append(first_part)
    eventually(lambda: smsc.statuses == [0])
    process.kill()
    process.wait()
    smsc.waiting.append(last_part)
    connect("smpp", smsc.options)
    assert [post["text"] for post in arrived(1)] == ["Your parcel is held: pay here"]


def test_session_answers_every_kind_of_packet(service, connect, arrived, eventually):
    smsc = service("smpp")
    process = connect("smpp", smsc.options | {"part_timeout_s": 0.1})
    (bind,) = heard(smsc, "bind_receiver")
    assert (bind.system_id, bind.interface_version) == (b"feedsift", 0x34)

    whole = deliver_sm(short_message=b"cut short")
    smsc.waiting += [
        deliver_sm(esm_class=0x04, short_message=b"stat:DELIVRD"),
        (len(whole) - 3).to_bytes(4) + whole[4:-3],
        in_parts(b"never ends", 5, 7)[0],
    ]
    eventually(lambda: smsc.statuses == [0, 0x65, 0])
    assert [post["text"] for post in arrived(1)] == ["never"]
    assert "not an SMPP message" in arrived(1, "dead")[0]["reason"]

    smsc.send(packet("enquire_link", 71) + packet("submit_sm", 72) + packet("unbind", 73))
    eventually(lambda: process.log().count("bound to") == 2)
    assert [(pdu.command, pdu.sequence) for pdu in smsc.heard[1:4]] == [
        ("enquire_link_resp", 71),
        ("generic_nack", 72),
        ("unbind_resp", 73),
    ]
    process.send_signal(signal.SIGTERM)
    assert process.wait() == 0
    assert eventually(lambda: heard(smsc, "unbind"))


def test_smsc_that_stops_answering_is_bound_again(service, connect, eventually):
    smsc = service("smpp")
    connect("smpp", smsc.options | {"enquire_link_s": 0.3})
    eventually(lambda: heard(smsc, "enquire_link"))
    smsc.answers_enquiries = False
    assert eventually(lambda: len(heard(smsc, "bind_receiver")) >= 2)


def test_wrong_password_is_not_tried_again(service, launch, environment):
    smsc = service("smpp")
    process = launch("smpp", smsc.options | {"password": "wrong"}, environment)
    assert process.wait() == 1
    assert "refuses the system_id or the password" in process.log()
    assert len(smsc.heard) == 1
