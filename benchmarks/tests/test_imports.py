"""The benchmarks are too slow for the suite, so a moved name could break one unnoticed."""

import importlib
import pkgutil

import pytest

import benchmarks


@pytest.mark.parametrize("name", [each.name for each in pkgutil.iter_modules(benchmarks.__path__)])
def test_a_benchmark_imports_and_says_what_it_is_for(name):
    try:
        module = importlib.import_module(f"benchmarks.{name}")
    except ModuleNotFoundError as error:
        if error.name.partition(".")[0] in ("feedsift", "benchmarks", "harness", "recipe"):
            raise
        pytest.skip(f"`make bench` installs {error.name}")
    assert module.__doc__
