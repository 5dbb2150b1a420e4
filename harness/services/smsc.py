"""An SMSC whose packets are written and read by smpplib, which shares no code with feedsift."""

import socket
import threading
from collections import deque
from contextlib import suppress
from itertools import count
from select import select
from types import SimpleNamespace

from smpplib import consts, smpp

_UNNUMBERED = SimpleNamespace(sequence=0, next_sequence=lambda: 0)


def packet(command, sequence=1, status=0, **fields):
    pdu = smpp.make_pdu(command, client=_UNNUMBERED, **fields)
    pdu.sequence, pdu.status = sequence, status
    return pdu.generate()


def parse(raw):
    return smpp.parse_pdu(raw, client=_UNNUMBERED)


def deliver_sm(**fields):
    addresses = {"source_addr_ton": 1, "source_addr": "15550100", "destination_addr": "4040"}
    return packet("deliver_sm", **addresses | fields)


def in_parts(data, size, reference, **fields):
    pieces = [data[start : start + size] for start in range(0, len(data), size)]
    return [
        deliver_sm(
            esm_class=consts.SMPP_GSMFEAT_UDHI,
            short_message=bytes([5, 0, 3, reference % 256, len(pieces), number]) + piece,
            **fields,
        )
        for number, piece in enumerate(pieces, 1)
    ]


class Smsc:
    """Delivers a packet again on the next bind unless it was answered, and never after."""

    PASSWORD = "s3cr3tpw"

    def __init__(self):
        self.window = 10  # unanswered packets; a usual limit
        self.waiting = deque()
        self.statuses = []  # of each answer to a delivery
        self.heard = []  # every other packet
        self.answers_enquiries = True
        self.flowing = threading.Event()
        self.flowing.set()
        self._references = count()
        self._connection = None
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.options = {"host": "127.0.0.1", "port": self._listener.getsockname()[1]}
        self.options |= {"system_id": "feedsift", "password": self.PASSWORD}
        threading.Thread(target=self._accept, daemon=True).start()

    @property
    def acknowledged(self):
        return len(self.statuses)

    def offer(self, texts):
        """Every other message comes in parts, however short."""
        for text in texts:
            data, reference = text.encode("utf-16-be"), next(self._references)
            if reference % 2 or len(data) > 140:
                size = min(len(data) // 2 + 1, 134)
                self.waiting += in_parts(data, size, reference, data_coding=8)
            else:
                self.waiting.append(deliver_sm(short_message=data, data_coding=8))

    def send(self, raw):
        self._connection.sendall(raw)

    def cut(self):
        with suppress(OSError, AttributeError):
            self._connection.shutdown(socket.SHUT_RDWR)

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self.cut()

    def _accept(self):
        with suppress(OSError):
            while True:
                self._connection, _ = self._listener.accept()
                self._connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                unanswered = {}
                with self._connection, suppress(OSError):
                    self._serve(unanswered)
                self.waiting.extendleft(reversed(unanswered.values()))

    def _serve(self, unanswered):
        sequences, buffer, bound = count(1), b"", False
        while True:
            packets = []
            while (
                bound and self.flowing.is_set() and self.waiting and len(unanswered) < self.window
            ):
                raw, sequence = self.waiting.popleft(), next(sequences)
                unanswered[sequence] = raw
                packets.append(raw[:12] + sequence.to_bytes(4) + raw[16:])
            self.send(b"".join(packets))
            if not select([self._connection], [], [], 0.01)[0]:
                continue
            if not (data := self._connection.recv(65536)):
                return
            buffer += data
            while len(buffer) >= 16 and len(buffer) >= (length := int.from_bytes(buffer[:4])):
                pdu, buffer = parse(buffer[:length]), buffer[length:]
                bound |= self._take(pdu, unanswered)

    def _take(self, pdu, unanswered):
        """Whether the packet was a bind that is accepted."""
        if pdu.command == "deliver_sm_resp":
            del unanswered[pdu.sequence]
            self.statuses.append(pdu.status)
            return False
        self.heard.append(pdu)
        if pdu.command == "enquire_link" and self.answers_enquiries:
            self.send(packet("enquire_link_resp", pdu.sequence))
        if pdu.command != "bind_receiver":
            return False
        accepted = pdu.password == self.PASSWORD.encode()
        status = consts.SMPP_ESME_ROK if accepted else consts.SMPP_ESME_RINVPASWD
        self.send(packet("bind_receiver_resp", pdu.sequence, status, system_id="smsc"))
        return accepted
