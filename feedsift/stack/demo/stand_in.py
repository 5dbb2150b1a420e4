"""A scripted moderator. It labels a campaign that the model misses, and narrates the result."""

import time
from collections.abc import Callable, Sequence

from feedsift.schema import LabelledPost, Post, Verdict

NAME = "demo-script"
WARM_UP_POSTS = 32  # before the campaign begins
MISSES_FOR_A_LABEL = 3
MOST_LABELS = 8
CATCHES_SHOWN = 6


class StandIn:
    """It knows which posts are the campaign's. All else that it says, it reads from verdicts."""

    def __init__(
        self,
        campaigns: Sequence[str],
        label: Callable[[LabelledPost], None],
        say: Callable[[str], None],
    ) -> None:
        self.campaign: str | None = None  # the template that the feed should mix in now
        self._untried = list(campaigns)
        self._label = label
        self._say = say
        self._seen = self._missed = self._labelled = self._caught = 0
        self._first_label_at = 0.0
        self._has_seen_answer = False

    @property
    def is_done(self) -> bool:
        return self._seen >= WARM_UP_POSTS and self.campaign is None

    def observe(self, post: Post, template: str, verdict: Verdict) -> None:
        self._seen += 1
        if self._seen == WARM_UP_POSTS:
            self._say("A new scam campaign begins. It reads like chat; its posts are marked *.")
            self._try_next()
        if template != self.campaign:
            return
        if verdict["by"] == "moderator" and not self._has_seen_answer:
            self._has_seen_answer = True
            self._say("That answer flags the campaign's later posts at once; the model learns too.")
        if verdict.get("model_action", verdict["action"]) != "flag":
            self._on_miss(post)
        elif self._labelled:
            self._on_catch(verdict)
        elif not self._missed:
            self._say("The model knows that kind already.")
            self._try_next()

    def _try_next(self) -> None:
        self.campaign = self._untried.pop(0) if self._untried else None

    def _on_miss(self, post: Post) -> None:
        self._missed += 1
        if self._missed % MISSES_FOR_A_LABEL:
            return
        if self._labelled == MOST_LABELS:
            self._say("The model has not learnt the campaign; `feedsift models list` says why.")
            self.campaign = None
            return
        self._label(LabelledPost(**post, labels={"scam": True, "spam": True}))
        self._labelled += 1
        self._first_label_at = self._first_label_at or time.monotonic()
        self._say(
            f"The model has missed {self._missed} of them. "
            "A script, standing in for a moderator, labels the last one a scam."
        )

    def _on_catch(self, verdict: Verdict) -> None:
        self._caught += 1
        if self._caught == 1:
            seconds = time.monotonic() - self._first_label_at
            self._say(
                f"Caught, {seconds:.0f} s after the first label and with no restart, "
                f"by the retrained model {verdict['model']}."
            )
        if self._caught == CATCHES_SHOWN:
            self._say("The campaign ends.")
            self.campaign = None
