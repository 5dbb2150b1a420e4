"""The Python API, which `feedsift.load` opens."""
