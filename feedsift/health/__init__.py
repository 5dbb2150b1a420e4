"""Whether the parts run and keep up: presence, probes, metrics, logs and lag."""
