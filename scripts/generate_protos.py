"""Regenerate services/pathcoder/v1 from protos/."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent


def main() -> None:
    outputs = [f"--{kind}_out=services" for kind in ("python", "pyi")]
    protos = sorted(str(path.relative_to(ROOT)) for path in ROOT.glob("protos/pathcoder/v1/*.proto"))
    subprocess.run([sys.executable, "-m", "grpc_tools.protoc", "-Iprotos", *outputs, *protos], cwd=ROOT, check=True)


if __name__ == "__main__":
    main()
