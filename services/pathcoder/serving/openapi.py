"""The OpenAPI document. Its schemas are made from the protos, so the two cannot drift apart."""

from typing import Any

from google.protobuf.descriptor import FieldDescriptor

from pathcoder import __version__
from pathcoder.serving.call import REQUEST_ID
from pathcoder.serving.http_messages import DOCUMENT_OPTIONS, DOCUMENT_TYPES, JSON, TIMEOUT_HEADER
from pathcoder.serving.tasks import ASK, CODE, LABEL, TASKS, Task
from pathcoder.v1.common_pb2 import Error

Json = dict[str, Any]

_SCALARS: dict[int, Json] = {
    FieldDescriptor.TYPE_STRING: {"type": "string"},
    FieldDescriptor.TYPE_BYTES: {"type": "string", "contentEncoding": "base64"},
    FieldDescriptor.TYPE_BOOL: {"type": "boolean"},
    FieldDescriptor.TYPE_DOUBLE: {"type": "number"},
    FieldDescriptor.TYPE_FLOAT: {"type": "number"},
    FieldDescriptor.TYPE_INT32: {"type": "integer"},
    FieldDescriptor.TYPE_UINT32: {"type": "integer", "minimum": 0},
}
_SUMMARIES: dict[Task[Any, Any], str] = {
    CODE: "Find a report's tumours and code them.",
    ASK: "Answer a question with a phrase of the report.",
    LABEL: "Label a marrow aspirate synopsis.",
}
_FAILURES = {
    "400": "Bad input, or a gateway without this job's models.",
    "401": "A missing or wrong token.",
    "413": "A body over 16 MiB.",
    "415": "An unknown Content-Type, or a compressed body.",
    "429": "The queue is full. Try again after Retry-After seconds.",
    "500": "A fault in pathcoder.",
    "503": "A model service is missing, or the gateway is stopping. Try again after Retry-After seconds.",
    "504": "The deadline passed, and the work was dropped.",
}


def openapi_document() -> Json:
    schemas: Json = {}
    schemas["Failure"] = {"type": "object", "properties": {"error": _message(Error.DESCRIPTOR, schemas)}}
    health = {
        "200": {"description": "Every model service is ready."},
        "503": {"description": "Not ready, or stopping."},
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "pathcoder", "version": __version__},
        "paths": {
            **{task.http_path: {"post": _operation(task, schemas)} for task in TASKS},
            "/health": {"get": {"operationId": "Health", "security": [], "responses": health}},
        },
        "components": {"schemas": schemas, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
        # A gateway without --token needs none.
        "security": [{"token": []}, {}],
    }


def _operation(task: Task[Any, Any], schemas: Json) -> Json:
    bodies: Json = {JSON: {"schema": _message(task.request_type.DESCRIPTOR, schemas)}}
    answer = _message(task.response_type.DESCRIPTOR, schemas)
    parameters = [
        _parameter("header", TIMEOUT_HEADER, {"type": "number"}, "The call's deadline."),
        _parameter("header", REQUEST_ID, {"type": "string"}, "Logged by every service, and returned."),
    ]
    description = "The result."
    if task is CODE:
        bodies |= {media_type: {} for media_type in DOCUMENT_TYPES}
        answer = {"oneOf": [answer, {"type": "array", "items": answer}]}
        description = "The result, or for a body that is not application/json, an array with one for each report."
        options = {**schemas["CodeReportRequest"]["properties"], **schemas["Payload"]["properties"]}
        parameters += [
            _parameter("query", name, options[name], "For a body that is not application/json.")
            for name in DOCUMENT_OPTIONS
        ]
    failure = {JSON: {"schema": _reference("Failure")}}
    return {
        "operationId": task.unary,
        "summary": _SUMMARIES[task],
        "parameters": parameters,
        "requestBody": {"required": True, "content": bodies},
        "responses": {
            "200": {"description": description, "content": {JSON: {"schema": answer}}},
            **{status: {"description": cause, "content": failure} for status, cause in _FAILURES.items()},
        },
    }


def _parameter(place: str, name: str, schema: Json, description: str) -> Json:
    return {"in": place, "name": name, "schema": schema, "description": description}


def _reference(name: str) -> Json:
    return {"$ref": f"#/components/schemas/{name}"}


def _message(message: Any, schemas: Json) -> Json:
    """A reference to a message descriptor's schema, which is added to `schemas` with all that it refers to."""
    if message.name not in schemas:
        schemas[message.name] = schema = dict[str, Any](type="object")
        schema["properties"] = {field.name: _field(field, schemas) for field in message.fields}
    return _reference(message.name)


def _field(field: Any, schemas: Json) -> Json:
    if field.message_type and field.message_type.GetOptions().map_entry:
        return {"type": "object", "additionalProperties": _field(field.message_type.fields_by_name["value"], schemas)}
    single = _message(field.message_type, schemas) if field.message_type else _SCALARS[field.type]
    return {"type": "array", "items": single} if field.is_repeated else single
