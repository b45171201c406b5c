"""Code one report as another system would: with gRPC and the .proto files, and without the pathcoder package.

From the repository's root:

    pip install grpcio grpcio-tools
    mkdir -p stubs/pathcoder && touch stubs/pathcoder/__init__.py
    python -m grpc_tools.protoc -Iprotos --python_out=stubs --grpc_python_out=stubs protos/pathcoder/v1/*.proto
    PYTHONPATH=stubs python examples/ehr_client.py localhost:50051 examples/lung.txt
"""

import os
import sys
from pathlib import Path

import grpc

from pathcoder.v1 import gateway_pb2, gateway_pb2_grpc

address, path = sys.argv[1:]
request = gateway_pb2.CodeReportRequest(id="example-1", text=Path(path).read_bytes().decode())
metadata = [("x-request-id", "ehr-0001")]
if token := os.environ.get("PATHCODER_TOKEN"):
    metadata.append(("authorization", f"Bearer {token}"))
if authority := os.environ.get("PATHCODER_TLS_CA"):
    channel = grpc.secure_channel(address, grpc.ssl_channel_credentials(Path(authority).read_bytes()))
else:
    channel = grpc.insecure_channel(address)

with channel:
    try:
        response = gateway_pb2_grpc.GatewayStub(channel).CodeReport(request, timeout=10, metadata=metadata)
    except grpc.RpcError as error:
        # UNAVAILABLE and RESOURCE_EXHAUSTED are worth another try after a pause. No message quotes the report.
        sys.exit(f"{error.code().name}: {error.details()}")

print("needs review" if response.needs_review else "no review needed")
for tumor in response.tumors:
    for coding in (tumor.site, tumor.histology):
        best = coding.candidates[0]
        print(f"{best.code} {best.name} ({best.probability:.0%}), from {coding.evidence.text!r}")
