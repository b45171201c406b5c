import socket

import hl7
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pathcoder.intake.acknowledgement import NOT_STORED, STORED, UNSUPPORTED, Header
from pathcoder.intake.mllp import FramingError, Link
from scripts.feeds import message


class Pieces:
    """A connection that brings its bytes in exactly these pieces."""

    def __init__(self, pieces):
        self.pieces = filter(None, pieces)
        self.setsockopt = self.settimeout = lambda *_: None

    def recv(self, _):
        return next(self.pieces, b"")


@given(st.lists(st.binary(max_size=60).filter(lambda each: b"\x1c\r" not in each), max_size=5), st.integers(1, 70))
def test_messages_are_found_however_the_stream_is_cut_and_a_long_one_costs_no_other(contents, size):
    stream = b"".join(b"\x0b" + each + b"\x1c\r\n" for each in contents) + b"\x0bcut short"
    link = Link(Pieces(stream[at : at + size] for at in range(0, len(stream), size)), max_bytes=10)
    for content in contents:
        if len(content) > 10:
            with pytest.raises(FramingError, match="over the limit of 10 bytes"):
                link.receive(60)
        else:
            assert link.receive(60) == content
    with pytest.raises(EOFError):
        link.receive(60)


def test_an_abandoned_message_is_dropped_and_a_vertical_tab_is_kept():
    whole = message("S2", "Colon:\x0badenocarcinoma.")
    assert Link(Pieces([b"\x0b" + message("S1")[:90], b"\x0b" + whole + b"\x1c\r"]), 1000).receive(60) == whole


def test_a_silent_connection_times_out():
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        socket.create_connection(server.getsockname()) as silent,
        pytest.raises(TimeoutError),
    ):
        Link(silent, 10).receive(0.01)


@pytest.mark.parametrize(
    ("mode", "codes"),
    [
        ("|", ["AA", "AR", "AR"]),
        ("AL|NE", ["CA", "CR", "CE"]),
        ("AL|AL", ["CA", "CR", "CE"]),
        ("NE|AL", ["AA", "AR", "AR"]),
        ("ER|NE", [None, "CR", "CE"]),
        ("SU|NE", ["CA", None, None]),
        ("|ER", [None, "AR", "AR"]),
        ("NE|NE", [None, None, None]),
    ],
)
def test_the_answer_is_the_one_that_the_sender_asks_for(mode, codes):
    header = Header(message("S1", mode=mode))
    assert [header.code_for(each) for each in (STORED, UNSUPPORTED, NOT_STORED)] == codes


def test_an_acknowledgement_is_addressed_back_in_the_senders_own_separators():
    header = Header(message("S1").replace(b"|", b"#").replace(b"^", b"*"))
    answer = hl7.parse(header.acknowledgement(UNSUPPORTED, "a #reason").decode())
    fields = ("MSH.3", "MSH.6", "MSH.9.1.2", "MSH.12", "MSA.1", "MSA.2", "MSA.3", "ERR.3.1.1")
    assert [answer[each] for each in fields] == [
        "REGISTRY",
        "GENERAL",
        "R01",
        "2.5.1",
        "AR",
        "S1F.1",
        "a  reason",
        "200",
    ]


def test_a_resent_message_may_bear_a_new_time_but_a_reused_control_id_is_no_resend():
    first = message("S1", control_id="1")
    assert Header(first).digest == Header(first.replace(b"20250107090000", b"20250108").rstrip()).digest
    assert Header(first).digest != Header(message("S2", control_id="1")).digest


@given(st.binary(max_size=40), st.integers(0, 90))
def test_any_bytes_get_a_header_that_can_answer(noise, at):
    content = message("S1")
    header = Header(content[:at] + noise + content[at:])
    answer = header.acknowledgement(STORED)
    assert header.sender and len(header.digest) == 32
    assert answer is None or answer.startswith(b"MSH")
