import grpc
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pathcoder
from pathcoder.errors import InputError
from pathcoder.serving import packs, remote
from pathcoder.v1.gateway_pb2 import CodeReportResponse
from tests.services.serving.wire import report

SIZES = st.sampled_from([0, 1, 5000, packs.MOST_BYTES - 5, packs.MOST_BYTES - 4, packs.MOST_BYTES + 1])


@given(st.lists(SIZES.map(lambda size: b"\n" * size), max_size=40))
def test_messages_come_out_as_they_went_in_and_no_pack_is_large(messages):
    sent = list(packs.packed(messages))
    assert [message for each in sent for message in packs.unpacked(each)] == messages
    assert all(len(each) <= packs.MOST_BYTES or each in messages for each in sent)


@pytest.mark.parametrize("end", [2, 7, 10])
def test_a_pack_that_is_cut_short_is_refused(end):
    (pack,) = packs.packed([b"abc", b"def"])
    with pytest.raises(InputError):
        packs.unpacked(pack[:end])


def test_a_bad_request_in_a_pack_costs_no_other_and_a_bad_pack_ends_its_stream(front, running):
    method = running(grpc.insecure_channel(front.address)).stream_stream("/pathcoder.v1.Gateway/CodeReports")
    good = report("Colon: adenocarcinoma")
    (pack,) = packs.packed([good, b"\xff", good])

    received = [each for message in method(iter([pack]), metadata=[packs.HEADER]) for each in packs.unpacked(message)]

    assert [CodeReportResponse.FromString(each).error.code for each in received] == ["", "INVALID_ARGUMENT", ""]
    assert method(iter([pack[:-1]]), metadata=[packs.HEADER]).code() == grpc.StatusCode.INVALID_ARGUMENT


@pytest.mark.parametrize("is_known", [True, False])
def test_the_client_packs_only_for_a_gateway_that_takes_packs(front, running, monkeypatch, is_known):
    if not is_known:
        monkeypatch.setattr(packs, "HEADER", ("unknown-to-the-gateway", "1"))
    sent, messages = [], remote._messages
    monkeypatch.setattr(remote, "_messages", lambda *given: (sent.append(each) or each for each in messages(*given)))

    responses = running(pathcoder.connect(front.address)).code_many(["Colon: adenocarcinoma"] * 200)

    assert [each.id for each in responses if each.tumors] == [str(number) for number in range(1, 201)]
    assert any(each.startswith(b"\0") for each in sent) == is_known
