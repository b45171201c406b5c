"""The real command, with an independent MLLP client."""

import dataclasses
import json
import socket
import ssl
import subprocess

import pytest

from pathcoder.errors import InputError
from pathcoder.intake.settings import Settings
from pathcoder.readers.source import MAX_DOCUMENT_BYTES
from scripts.feeds import BENIGN, Registry, Sender, message, trial_by_kills
from scripts.processes import HOST, PATHCODER, Listener, gateway, wait_until

MESSAGES, KILLS = 200, 4


def run(*arguments):
    return subprocess.run([*PATHCODER, *map(str, arguments)], capture_output=True, text=True, timeout=60)


def test_nothing_acknowledged_is_lost_to_kills_or_to_an_outage_of_the_registry(tmp_path):
    checks = trial_by_kills(tmp_path / "review.db", MESSAGES, KILLS)
    assert all(checks.values()), checks


def test_a_feed_reaches_patients_and_bad_input_costs_nothing_else(tmp_path, running):
    path, codes = tmp_path / "review.db", tmp_path / "codes.txt"
    codes.write_text("C44 8090/3\n")
    registry = running(Registry())
    listener = running(Listener(path, "--forward", registry.address, "--reportable-codes", codes, "--keep-days", 0))
    cancer, local_cancer = message("S1"), message("S2", "Skin, nose, shave biopsy: basal cell carcinoma.", mode="AL|NE")
    with Sender(listener.ready().port) as sender:
        assert [sender.code(each) for each in (cancer, cancer, message("B1", BENIGN))] == ["AA"] * 3
        refused = [
            sender.send(message("S3").replace(b"ORU^R01", b"ADT^A01")),
            sender.send(b"Colon: adenocarcinoma"),
            sender.send(message("S4", "adenocarcinoma " + "x" * MAX_DOCUMENT_BYTES)),
        ]
        assert sender.code(local_cancer) == "CA"
    assert [each["MSA.1"] for each in refused] == ["AR", "AE", "AE"]
    assert refused[2]["MSA.2"] == "S4F.1" and "limit" in refused[2]["MSA.3"]
    with socket.create_connection((HOST, listener.port), 60) as browser:
        browser.sendall(b"POST / HTTP/1.1\r\n\r\n\x0b" + message("S5") + b"\x1c\r")
        assert b"takes MLLP" in browser.makefile("rb").read()

    wait_until(lambda: len(registry.accepted) == 2 and listener.metric("listener_erased_total"))
    assert registry.accepted == [cancer, local_cancer]
    assert [listener.metric("listener_messages_total", outcome=each) for each in ("stored", "resent")] == [3, 1]
    first, *_ = map(json.loads, run("patients", "--db", path, "--format", "jsonl").stdout.splitlines())
    assert (first["mrn"], first["primaries"][0]["histology"]) == ("MRNS1", "8140/3")
    assert "another listener" in run("listen", "--mllp-port", 0, "--db", path).stderr

    path.rename(tmp_path / "moved.db")
    with Sender(listener.port) as sender:
        assert sender.code(message("S6")) == "AR"
    assert listener.stop() == 0
    told = "".join(map(str, refused)) + json.dumps(listener.logs())
    assert "carcinoma" not in told and "MRN" not in told


def test_it_catches_up_when_the_gateway_comes(tmp_path, running, backends):
    front = running(gateway(**backends)).ready()
    front.kill()
    listener = running(Listener(tmp_path / "review.db", "--server", front.address)).ready()
    with Sender(listener.port) as sender:
        assert sender.code(message("S1")) == "AA"
    assert listener.metric("listener_backlog", stage="coding") == 1
    front.start()
    wait_until(lambda: listener.metric("listener_reports_total", case_finding="reportable"))


def test_tls_needs_a_client_certificate_both_ways_and_connections_are_limited(tmp_path, running, secrets):
    ca, cert, key = (secrets / "tls" / each for each in ("ca.crt", "tls.crt", "tls.key"))
    serving = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=ca)
    serving.verify_mode = ssl.CERT_REQUIRED
    serving.load_cert_chain(cert, key)
    registry = running(Registry(tls=serving))
    options = ["--tls-cert", cert, "--tls-key", key, "--tls-client-ca", ca, "--max-connections", 1]
    listener = running(Listener(tmp_path / "review.db", *options, "--forward", registry.address, "--forward-ca", ca))
    context = ssl.create_default_context(cafile=ca)

    def send(accession):
        plain = socket.create_connection((HOST, listener.ready().port), 60)
        connection = running(context.wrap_socket(plain, server_hostname=HOST))
        connection.sendall(b"\x0b" + message(accession) + b"\x1c\r")
        if not (answer := connection.recv(1000)):
            raise ConnectionError
        return answer

    with pytest.raises(OSError):
        send("S1")
    wait_until(lambda: listener.metric("listener_refused_connections_total") > listener.metric("listener_connections"))
    context.load_cert_chain(cert, key)
    assert b"MSA|AA" in send("S2")
    with pytest.raises(OSError):
        send("S3")
    wait_until(lambda: registry.accepted == [message("S2")])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"host": "0.0.0.0"}, "needs TLS with client certificates"),
        ({"forward": "registry.invalid:2575"}, "forwarding to registry.invalid needs TLS"),
        ({"forward": "localhost"}, "HOST:PORT"),
        ({"forward": "localhost:2575"}, "itself"),
        ({"encoding": "unheard-of"}, "encoding is unknown"),
    ],
)
def test_unsafe_or_mistaken_options_are_refused(options, cause):
    """Only the settings are made, so nothing is opened even if a check fails."""
    plain = dict.fromkeys(each.name for each in dataclasses.fields(Settings)) | {"host": HOST, "mllp_port": 2575}
    with pytest.raises(InputError, match=cause):
        Settings(**plain | options)
