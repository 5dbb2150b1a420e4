from feedsift.operations.version_labels import added_labels
from feedsift.registry.versions import Coverage, Version
from feedsift.review.answering import Labels
from feedsift.review.erasure import erase


def version(through, *set_aside):
    return Version("v", "base", 0, (), {}, labels=Coverage(0, through, set_aside))


def test_added_labels_are_those_that_one_version_covers_and_the_other_does_not(settings):
    with Labels(settings) as labels:
        for at in range(10):
            answer = {"id": f"p{at}", "text": f"post {'x' * at}", "labels": {"scam": True}}
            labels.give([answer], "ana" if at % 2 else "ben")
        labels.undo("p6", "admin")
        erase(settings, ["p7"])
        later, earlier = version(8, (4, 4)), version(2, (0, 0))

        def ids(earlier, **options):
            page = added_labels(labels.services, later, earlier, **options)
            rest = [] if page.before is None else ids(earlier, **options | {"before": page.before})
            return [label.id for label in page.labels] + rest

        assert ids(earlier) == ids(earlier, limit=1) == ["p8", "p5", "p3", "p0"]
        assert ids(earlier, moderator="ana", limit=1) == ["p5", "p3"]
        assert ids(None) == ["p8", "p5", "p3", "p2", "p1", "p0"]
        assert ids(later) == []
