"""Learning from labels: the trainer, its refit and gate, query strategies and simulation."""
