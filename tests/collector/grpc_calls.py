"""Calling a collector over gRPC, with no exporter in between."""

import re

import grpc


def grpc_url(server):
    """Of a `whichlayer serve` that was started with --grpc-port."""
    return re.search(r"over gRPC (?:is )?at (http://[\d.]+:\d+)", server.log.read_text())[1]


def grpc_export(url, signal, request, token=None, **options):
    [service] = signal.request.DESCRIPTOR.file.services_by_name.values()
    metadata = [("authorization", f"Bearer {token}")] if token else []
    no_proxy = [("grpc.enable_http_proxy", 0)]
    with grpc.insecure_channel(url.removeprefix("http://"), no_proxy) as channel:
        call = channel.unary_unary(f"/{service.full_name}/Export")
        return signal.response.FromString(call(request, timeout=30, metadata=metadata, **options))
