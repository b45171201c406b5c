"""Start the four services, send them the examples, and stop them."""

import shlex
import subprocess

from scripts.processes import PATHCODER, Service

COMMANDS = [
    ["code", "examples/lung.txt", "examples/reports.jsonl"],
    ["code", "examples/feed.hl7"],
    ["patients", "examples/feed.hl7"],
    ["ask", "What is the grade of the tumor?", "examples/lung.txt"],
    ["aspirate", "examples/synopses.jsonl", "--explain"],
]


def main() -> None:
    print("$ pathcoder serve &", flush=True)
    with Service("") as services:
        services.ready()
        for command in COMMANDS:
            arguments = [*command, "--server", services.address]
            print(f"$ pathcoder {shlex.join(arguments)}", flush=True)
            subprocess.run([*PATHCODER, *arguments], check=True)


if __name__ == "__main__":
    main()
