"""The connections that the pool, labels, look-ups and the feeder share."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Self

from feedsift.errors import FeedsiftError, Unavailable
from feedsift.health.presence import Part, roster
from feedsift.labels.topic import LabelTopic
from feedsift.registry.versions import read_state
from feedsift.review.label_index import LabelIndex
from feedsift.review.store import Store, read_counters
from feedsift.settings import Settings
from feedsift.settings.policy import Policy
from feedsift.transport.broker import Broker
from feedsift.transport.control import Control

STORE_DETAIL = "store"  # in a trainer's presence


class Services:
    """Each connects on first use and raises `Unavailable`. Any thread may use them."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.store, self.broker = Store(settings), Broker(settings)
        self.control, self.label_topic = Control(self.broker), LabelTopic(self.broker)
        self.label_index = LabelIndex(settings, self.store, self.label_topic)

    def close(self) -> None:
        self.broker.close()
        self.store.close()

    def policy(self) -> Policy:
        """The applied policy, or else that of the settings."""
        return read_state(self.control.read()).policy_in_force(self.settings)

    def describe_store(self) -> dict[str, object]:
        with self.store.reading() as db:
            return {"location": self.store.location, "identity": str(read_counters(db)["identity"])}

    def other_store(self, parts: Iterable[Part]) -> str | None:
        """Where a trainer's store is, if it is not this one."""
        for theirs in filter(None, (part.details.get(STORE_DETAIL) for part in parts)):
            if theirs["location"] == self.store.location:
                continue
            # One database may have several names.
            if (
                not self.settings.database
                or theirs["identity"] != self.describe_store()["identity"]
            ):
                return str(theirs["location"])
        return None

    def require_trainers_store(self) -> None:
        """Only the trainer's store is filled. With Redis or the store down, this passes."""
        with suppress(Unavailable):
            if theirs := self.other_store(roster(self.settings)):
                raise FeedsiftError(
                    f"the trainer's review store is {theirs}, and this process would open "
                    f"{self.store.location}; give both the same FEEDSIFT_HOME on one machine, or "
                    "the same FEEDSIFT_DATABASE=postgresql://…"
                )


class Connected:
    """A base class for users of `Services`. Pass settings, or another's services to share them."""

    def __init__(self, source: Settings | Services) -> None:
        self.services = source if isinstance(source, Services) else Services(source)
        self.settings, self._store = self.services.settings, self.services.store

    def __enter__(self) -> Self:
        self.services.require_trainers_store()
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self.services.close()
