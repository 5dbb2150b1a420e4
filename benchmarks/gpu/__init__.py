"""Checks the GPU path, and times it beside `transformers.pipeline` and sentence-transformers.

    python -m benchmarks.gpu [--device cpu]

It needs no network, Kafka or downloaded weights, and exits with 1 if a check fails.
"""
