"""Servers, stand-ins and made-up posts that the tests and the benchmarks share."""
