"""JSON Lines: each response with its proto names, and with false and empty values printed."""

import json
from typing import Any, TextIO

from google.protobuf.json_format import MessageToDict

from pathcoder.writers.results import Response, Results


def write_jsonl(results: Results, output: TextIO) -> None:
    for _, response in results:
        print(json.dumps(as_json(response)), file=output, flush=True)


def as_json(response: Response) -> dict[str, Any]:
    fields = MessageToDict(response, preserving_proto_field_name=True, always_print_fields_with_no_presence=True)
    if "error" in fields:
        # With the other fields, a failure would read as "no tumour, no review needed".
        return {"id": response.id, "error": fields["error"]}
    for tumor in fields.get("tumors", ()):
        tumor["findings"] = dict(sorted(tumor["findings"].items()))
    return {"id": response.id, **fields}
