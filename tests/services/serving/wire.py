"""Plain gRPC calls, without the client's checks and retries."""

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

from pathcoder.v1.gateway_pb2 import CodeReportRequest, CodeReportResponse
from scripts.processes import wait_until


def report(text, **fields):
    return CodeReportRequest(text=text, **fields).SerializeToString()


def unary(channel):
    return channel.unary_unary("/pathcoder.v1.Gateway/CodeReport", None, CodeReportResponse.FromString)


def stream(channel):
    return channel.stream_stream("/pathcoder.v1.Gateway/CodeReports", None, CodeReportResponse.FromString)


def await_calls(service, count):
    wait_until(lambda: service.metric("calls_in_flight") == count)


def is_serving(address, name=""):
    with grpc.insecure_channel(address) as channel:
        try:
            answer = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(service=name), timeout=10)
        except grpc.RpcError:
            return False
    return answer.status == health_pb2.HealthCheckResponse.SERVING
