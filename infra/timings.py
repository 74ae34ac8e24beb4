"""What this process counts and times, for Prometheus. No label names a tenant, a person or a document."""

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector

REGISTRY = CollectorRegistry()
ProcessCollector(registry=REGISTRY)


def _seconds(name: str, description: str, *labels: str) -> Histogram:
    buckets = (0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 60)
    return Histogram(f"companymind_{name}_seconds", description, labels, buckets=buckets, registry=REGISTRY)


REQUESTS = _seconds("request", "HTTP requests, until the last byte was sent.", "method", "route", "status")
JOBS = _seconds("job", "Batches of background work.", "kind", "outcome")
TOOLS = _seconds("tool", "Tool calls by people, agents and MCP clients.", "tool")
QUERIES = _seconds("graph_query", "Queries to tenants' graphs.", "access")
MODEL_CALLS = _seconds("model_call", "Calls to language models.", "model", "outcome")
