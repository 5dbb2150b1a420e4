"""The sample feed of `feedsift demo`, and the stand-in moderator who answers what it misses."""
