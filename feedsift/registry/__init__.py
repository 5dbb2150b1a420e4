"""Model versions and the policy: publishing them, and the swap in each process that serves."""
