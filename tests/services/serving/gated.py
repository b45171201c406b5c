"""`pathcoder serve`, with a real extractor that waits before each item while the file $GATE exists."""

import os
from dataclasses import replace
from pathlib import Path
from time import sleep

from pathcoder.cli import main
from pathcoder.serving.models import EXTRACTOR, MODELS


def build(*arguments):
    model = EXTRACTOR.build(*arguments)

    def compute(request):
        while request.inquiries and Path(os.environ["GATE"]).exists():
            sleep(0.01)
        return model.compute(request)

    return replace(model, compute=compute)


if __name__ == "__main__":
    MODELS[EXTRACTOR.name] = replace(EXTRACTOR, build=build)
    main()
