import itertools
import subprocess
import sys

import pytest

import pathcoder
from pathcoder import InputError, Record
from pathcoder.limits import MAX_TEXT_BYTES
from scripts.processes import HOST, free_port


@pytest.fixture(params=["local", "remote"])
def client(request):
    return request.getfixturevalue(request.param)


def test_bad_inputs_get_errors_in_their_places(client, lung_report):
    inputs = [
        lung_report,
        "",
        Record("r", error="unreadable"),
        "é" * MAX_TEXT_BYTES * 10,
        None,
        "Colon\ud83d: carcinoma",
    ]

    responses = list(client.code_many(inputs))

    assert [each.id for each in responses] == ["1", "2", "r", "4", "5", "6"]
    assert [each.error.code for each in responses] == ["", *["INVALID_ARGUMENT"] * 4, ""]


def test_one_bad_input_or_option_raises(client):
    with pytest.raises(InputError, match="empty"):
        client.code(" \n")
    with pytest.raises(InputError, match="laterality"):
        client.code("Colon: carcinoma", findings=["colour"])
    with pytest.raises(InputError, match="question"):
        client.ask("", "Colon: carcinoma")


def test_one_string_is_not_taken_for_many(client):
    with pytest.raises(TypeError):
        next(client.code_many("Colon: carcinoma"))


def test_an_endless_input_is_read_only_a_little_ahead(client):
    numbers = itertools.count()
    responses = client.code_many(f"Colon {number}: carcinoma" for number in numbers)

    assert next(responses).id == "1"
    responses.close()
    assert next(numbers) < 2000


def test_no_inputs_give_no_responses(client):
    assert list(client.code_many([])) == []


def test_a_synopsis_is_most_like_itself(client, root):
    cases = list(pathcoder.read(root / "examples/synopses.jsonl"))

    matches = client.similar(cases[0].text, client.index(cases), count=2)

    assert len(matches) == 2
    assert (matches[0].id, matches[0].similarity) == (cases[0].id, pytest.approx(1, abs=1e-4))


def test_an_address_that_never_answers_is_named():
    address = f"{HOST}:{free_port()}"
    with (
        pathcoder.connect(address, retry_seconds=0.2) as client,
        pytest.raises(pathcoder.UnavailableError, match=address),
    ):
        list(client.code_many(["Colon: carcinoma"]))


def test_local_use_imports_no_training_or_server_library():
    script = "import pathcoder, sys; pathcoder.load().code('Colon: carcinoma'); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert {"torch", "transformers", "grpc", "redis", "prometheus_client"}.isdisjoint(modules)
