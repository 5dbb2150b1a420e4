"""Hypothesis strategies that start from a good sample, since pure noise fails the first check."""

from hypothesis import strategies as st

_EDGES = st.sampled_from([2**63, -(2**63) - 1, 1e308, "", "\0", "http://[", "9999-12-31T23:59:59"])
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8) | _EDGES,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=4,
)


@st.composite
def damaged(draw, sample):
    """Bytes or text, with a few stretches replaced by noise or by other stretches of itself."""
    noise = (st.binary if isinstance(sample, bytes) else st.text)(max_size=6)
    for _ in range(draw(st.integers(1, 3))):
        at, source = (draw(st.sampled_from(range(len(sample) + 1))) for _ in range(2))
        junk = draw(noise | st.just(sample[source : source + 12]))
        sample = sample[:at] + junk + sample[at + draw(st.integers(0, 9)) :]
    return sample


@st.composite
def altered(draw, sample):
    """A JSON value with one value inside it replaced or left out."""
    return _with(
        sample, draw(st.sampled_from(list(_paths(sample)))), draw(json_values | st.just(...))
    )


def _children(value):
    if isinstance(value, dict):
        return value
    return dict(enumerate(value)) if isinstance(value, list) else {}


def _paths(value):
    for key, child in _children(value).items():
        yield (key,)
        yield from ((key, *path) for path in _paths(child))


def _with(value, path, new):
    if not path:
        return new
    children = _children(value) | {path[0]: _with(value[path[0]], path[1:], new)}
    kept = {key: child for key, child in children.items() if child is not ...}
    return kept if isinstance(value, dict) else list(kept.values())
