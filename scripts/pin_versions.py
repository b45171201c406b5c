"""Print constraints.txt: the installed version of every package."""

from importlib.metadata import distributions

UNPINNED = {"pathcoder", "pip"}


def main() -> None:
    # A local suffix such as +cpu names one build, which other machines may not have.
    versions = {each.name.lower().replace("_", "-"): each.version.partition("+")[0] for each in distributions()}
    runtime = versions.get("onnxruntime") or versions["onnxruntime-gpu"]
    pins = {name: version for name, version in versions.items() if name not in UNPINNED}
    print("# The versions that development and the images use. Written by `make constraints`.")
    for name, version in sorted({**pins, "onnxruntime": runtime, "onnxruntime-gpu": runtime}.items()):
        print(f"{name}=={version}")


if __name__ == "__main__":
    main()
