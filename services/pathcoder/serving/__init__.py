"""Runs the flows: in this process, as gRPC services, or as their client."""
