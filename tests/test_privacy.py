"""A hospital's tool tells nobody. Each test starts from an empty home folder, and none of this shell's variables."""

import ipaddress
import os
import re
import sys

import pytest

# Every way in: the command, the library, and the services with both of their transports.
USE = """
import http.client, subprocess, sys
import pathcoder
from scripts.processes import HOST, PATHCODER, Service

report = sys.argv[1]
subprocess.run([*PATHCODER, "code", report], check=True)
with pathcoder.load() as local:
    local.label("Plasma cells: 60%.")
with Service("") as services, pathcoder.connect(services.ready().address) as remote:
    remote.code("Colon: adenocarcinoma.")
    web = http.client.HTTPConnection(HOST, services.http_port)
    web.request("POST", "/v1/reports", "Skin: melanoma.", {"Content-Type": "text/plain"})
    assert web.getresponse().status == 200
"""
# Stops at the import, before the library can start.
FIRST_IMPORT = """
import os, runpy, sys

def watch(event, arguments):
    if event == "import" and arguments[0].startswith("onnxruntime"):
        print(os.environ.get("ORT_DISABLE_TELEMETRY"), flush=True)
        os._exit(0)

sys.addaudithook(watch)
runpy.run_module(sys.argv[1])
"""


@pytest.fixture
def home(tmp_path):
    (tmp_path / "home").mkdir()
    return tmp_path / "home"


@pytest.fixture
def bare(home):
    return {"HOME": str(home), **{name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}}


@pytest.mark.parametrize("module", ["pathcoder.graph", "pathcoder.serving.batching", "pathcoder_export.int8"])
def test_telemetry_is_off_before_onnx_runtime_is_imported(root, tool, bare, module):
    assert tool(sys.executable, "-c", FIRST_IMPORT, module, env=bare, cwd=root) == "1\n"


def test_the_product_leaves_no_file_at_home_and_reaches_nothing_beyond_loopback(root, tool, bare, home, tmp_path):
    trace = ["--follow-forks", "--seccomp-bpf", "--trace=connect,sendto,sendmsg,sendmmsg", "-o", tmp_path / "trace"]

    tool("strace", *trace, sys.executable, "-c", USE, root / "examples/lung.txt", env=bare, cwd=root)

    calls = (tmp_path / "trace").read_text()
    found = re.findall(r'(?:inet_addr\(|inet_pton\(AF_INET6, )"(?:::ffff:)?([^"]+)"', calls)
    assert found and [each for each in found if not ipaddress.ip_address(each).is_loopback] == []
    # A name server on loopback would pass a question on.
    assert "htons(53)" not in calls
    assert list(home.iterdir()) == []
