"""JSON Lines: each response with its proto names, and with false and empty values printed."""

import json
from typing import Any

from google.protobuf.json_format import MessageToDict

from pathcoder.writers.results import Format, Response


def as_json(response: Response) -> dict[str, Any]:
    fields = MessageToDict(response, preserving_proto_field_name=True, always_print_fields_with_no_presence=True)
    if "error" in fields:
        # With the other fields, a failure would read as "no tumour, no review needed".
        return {"id": response.id, "error": fields["error"]}
    for tumor in fields.get("tumors", ()):
        tumor["findings"] = dict(sorted(tumor["findings"].items()))
    return {"id": response.id, **fields}


FORMAT = Format(lambda record, response, number: json.dumps(as_json(response)) + "\n")
