import json
import subprocess
import sys

import pytest


@pytest.fixture(scope="module")
def installed(root, tool, tmp_path_factory):
    """A new environment with a wheel of the checkout, and only the dependencies that it declares."""
    folder = tmp_path_factory.mktemp("installed")
    tool(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, root)
    tool(sys.executable, "-m", "venv", "--without-pip", folder)
    pip(tool, folder, "--constraint", root / "constraints.txt", *folder.glob("*.whl"))
    return folder


def pip(tool, folder, *arguments):
    tool(sys.executable, "-m", "pip", "--python", folder / "bin/python", "install", "--no-compile", *arguments)


def first_site(tool, folder, report):
    output = tool(str(folder / "bin/pathcoder"), "code", "-", "--format", "jsonl", input=report, cwd=folder)
    return json.loads(output)["tumors"][0]["site"]["candidates"][0]["code"]


def test_the_wheel_codes_outside_the_checkout(installed, tool, lung_report):
    assert first_site(tool, installed, lung_report).startswith("C34")


def test_the_wheel_holds_all_that_the_services_import(installed, tool):
    modules = ("gateway", "model_service", "server", "supervisor", "remote")
    tool(str(installed / "bin/python"), "-c", "; ".join(f"import pathcoder.serving.{each}" for each in modules))


def test_training_without_its_extra_says_how_to_get_it(installed):
    done = subprocess.run([installed / "bin/pathcoder", "train", "reports"], capture_output=True, text=True)
    assert done.returncode == 1
    assert 'pip install ".[train]"' in done.stderr


def test_an_install_from_git_codes_outside_the_checkout(installed, root, tool, lung_report):
    pip(tool, installed, "--force-reinstall", "--no-deps", f"git+{root.as_uri()}")
    assert first_site(tool, installed, lung_report).startswith("C34")


def test_the_generated_messages_match_the_protos(root, tool, tmp_path):
    protos = sorted((root / "protos/pathcoder/v1").glob("*.proto"))
    tool(sys.executable, "-m", "grpc_tools.protoc", f"-I{root}/protos", f"--python_out={tmp_path}", *protos)
    for made in (tmp_path / "pathcoder/v1").iterdir():
        assert made.read_text() == (root / "services/pathcoder/v1" / made.name).read_text(), "run `make protos`"
