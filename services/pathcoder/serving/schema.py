"""A model service's one call, as its .proto file defines it."""

from importlib import import_module
from typing import Any, NamedTuple

from google.protobuf.message_factory import GetMessageClass

from pathcoder.serving.tasks import ModelKind


class Rpc(NamedTuple):
    service: str
    method: str
    request_type: Any
    response_type: Any


def rpc_of(kind: ModelKind) -> Rpc:
    (service,) = import_module(f"pathcoder.v1.{kind.name}_pb2").DESCRIPTOR.services_by_name.values()
    (method,) = service.methods
    return Rpc(service.full_name, method.name, GetMessageClass(method.input_type), GetMessageClass(method.output_type))
