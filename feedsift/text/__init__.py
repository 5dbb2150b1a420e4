"""The one reading of a post, which the model, the rules and campaigns all share."""

from feedsift.text.contacts import Contact, Reading, read
from feedsift.text.strings import fold, undisguise

__all__ = ["Contact", "Reading", "fold", "read", "undisguise"]
