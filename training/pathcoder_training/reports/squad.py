"""Reads SQuAD 1.1 and 2.0 files. A paragraph's `coding`, our own addition, holds what the format lacks."""

import gzip
import json
from pathlib import Path
from typing import Any

from pathcoder.errors import InputError
from pathcoder.reports.questions import CORE_QUESTIONS
from pathcoder_training.reports.example import Example, Span, Tumor

_KEYS = {wording: key for key, wording in CORE_QUESTIONS.items()}


def read_squad(path: Path) -> list[Example]:
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
            articles = json.load(file)["data"]
        return [
            _example(paragraph, str(article.get("title", "")), f"{path}, article {number}")
            for number, article in enumerate(articles, 1)
            for paragraph in article["paragraphs"]
        ]
    except KeyError as error:
        raise InputError(f"{path} is not in SQuAD format: the field {error} is missing") from None
    except (OSError, EOFError, ValueError, TypeError, AttributeError):
        raise InputError(f"{path} cannot be read as a SQuAD file, which is one JSON object in UTF-8") from None


def _example(paragraph: dict[str, Any], title: str, place: str) -> Example:
    text, coding = paragraph["context"], paragraph.get("coding", {})

    def span(answer: dict[str, Any]) -> Span:
        start = int(answer["answer_start"])
        if start < 0 or not text.startswith(answer["text"], start):
            raise InputError(f"{place}: an answer's text is not at its answer_start")
        return start, start + len(answer["text"])

    tumor = Tumor(
        tuple(coding.get("sites", ())),
        tuple(coding.get("histologies", ())),
        coding.get("side"),
        [(start, end) for start, end in coding.get("mentions", ())],
        {
            _KEYS.get(each["question"], each["question"]): list(dict.fromkeys(map(span, each["answers"])))
            for each in paragraph["qas"]
        },
    )
    unsure = [(start, end) for start, end in coding.get("unsure", ())]
    return Example(text, coding.get("verdict"), [] if coding.get("verdict") == "benign" else [tumor], unsure, title)
