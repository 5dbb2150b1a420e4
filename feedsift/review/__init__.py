"""The review store: posts, campaigns, the pool, and the verdicts that answers give."""
